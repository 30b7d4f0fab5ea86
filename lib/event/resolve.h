/* One event's name and terms, without modifiers, into attrs. The inner half of parse.c. */
#pragma once

#include "lib/event/event.h"

/* "cycles/period=1000/u" has the name "cycles" and the terms "period=1000". */
struct event_text {
	const char *typed; /* all of it, for messages */
	const char *name;
	const char *terms; /* NULL without slashes */
};

/* Appends one event, or one for each core PMU or matching tracepoint. */
__must_check struct error *event_resolve(struct event_list *list, struct pmu_list *pmus,
					 const struct event_text *text);

/* Applies a comma-separated list of terms: perf's own, and those of the event's PMU. */
__must_check struct error *event_apply_terms(struct event *event, const char *terms);

/* Whether @term, which has no value, is one that event_apply_terms() knows for @pmu. */
bool pmu_knows_term(const struct pmu *pmu, const char *term);

/* "mem:ADDRESS[/LENGTH][:ACCESS]" without its "mem:". */
__must_check struct error *breakpoint_encode(const char *text, struct perf_event_attr *ret);

static inline struct error *unknown_modifiers(const char *letters, const char *typed)
{
	return error_new(
		ERROR_USAGE,
		"unknown modifier '%s' in '%s'; the modifiers are u, k, h, G, H, p, pp, ppp and P",
		letters, typed);
}
