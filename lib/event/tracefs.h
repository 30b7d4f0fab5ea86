/* The running kernel's tracepoints. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/names.h"
#include "lib/event/event.h"

/* Appends "subsystem/name" for each tracepoint that the globs match, in any letter case. */
__must_check struct error *tracefs_match(const char *subsystem, const char *name,
					 struct names *matches);

/* @tracepoint is "subsystem/name". */
__must_check struct error *tracefs_id(const char *tracepoint, u64 *ret);

/*
 * Appends perf's "tracing data": the formats of the tracepoints among @events,
 * and what else it takes to print them. Nothing if there are none.
 */
__must_check struct error *tracefs_describe(const struct event_list *events, struct buffer *out);
