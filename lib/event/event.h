/* The events of a recording, from perf's -e syntax. */
#pragma once

#include "lib/event/cpu_list.h"
#include "lib/perf/attr.h"

struct pmu;
struct pmu_list;

enum {
	MAX_PRECISE_IP = 3
};

struct event {
	char *name; /* as report shows it */
	struct event_attr attr;
	size_t leader;	      /* the index of its group's first event; its own outside a group */
	struct cpu_list cpus; /* where its PMU counts; empty for everywhere */

	const struct pmu *pmu; /* NULL for the kernel's own kinds, and where there is no core PMU */
	char *tracepoint;      /* "subsystem/name", or NULL */
	bool renamed;	       /* by the term name=, so the name takes no modifiers */
	bool has_modifiers;    /* the name ends in some */
	bool modes_named;      /* by u, k or h */
	bool max_precise;      /* :P, so precise_ip is whatever opens */
};

struct event_list {
	VECTOR(struct event);
};

void event_list_deinit(struct event_list *list);
#define __cleanup_event_list __cleanup(event_list_deinit)

/*
 * Appends the events that one -e names. They point into @pmus. A sample period
 * or frequency is set only where a term gives one.
 */
__must_check struct error *event_list_parse(struct event_list *list, struct pmu_list *pmus,
					    const char *text);

/* How many events the group that starts at index @leader has. */
size_t event_list_group_size(const struct event_list *list, size_t leader);

/* Adds @letters to the modifiers that end the name. */
__must_check struct error *event_name_add_modifiers(struct event *event, const char *letters);

/* Whether a PMU counts it, and not the kernel's own code. */
static inline bool event_is_hardware(const struct event *event)
{
	u32 type = event->attr.perf.type;

	return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
	       type != PERF_TYPE_BREAKPOINT;
}

/* Whether the user named a precision that only the PMU can give. */
static inline bool event_needs_precision(const struct event *event)
{
	return event_is_hardware(event) && event->attr.perf.precise_ip && !event->max_precise;
}
