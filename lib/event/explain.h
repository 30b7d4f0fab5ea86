/* What an event becomes, field by field. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/event/event.h"

struct pmu_model;

/* Refuses, as record would, what the model of the events' PMU rules out. */
__must_check struct error *explain_events(const struct event_list *events, struct buffer *out);

/* The PMU itself: its CPUs, fields, events and constraints. */
void explain_model(const struct pmu_model *model, struct buffer *out);

/* One line of an explanation: a label, indented by @depth, and text in a column. */
__printf(4, 5) void explain_line(struct buffer *out, int depth, const char *label,
				 const char *format, ...);
