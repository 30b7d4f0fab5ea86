/* The hardware, cache and software events that every kernel knows, by perf's names. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/perf/attr.h"

/* On a hybrid CPU, the upper half of a hardware or cache event's config is its PMU's type. */
enum {
	GENERIC_PMU_SHIFT = 32
};

/* Sets the type and config of @ret if @name, in any letter case, is one of these. */
bool generic_event_encode(const char *name, struct perf_event_attr *ret);

/* Whether @attr is the event @name, on whichever PMU. */
bool generic_event_is(const struct perf_event_attr *attr, const char *name);

/* Appends the usual name of @attr; false if it is no generic event. */
bool generic_event_name(const struct perf_event_attr *attr, struct buffer *out);

/* @alias is another name for it, or NULL. */
typedef void generic_event_fn(const char *name, const char *alias,
			      const struct perf_event_attr *attr, void *context);

void generic_event_for_each(generic_event_fn *visit, void *context);
