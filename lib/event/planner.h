/* What plan_init() works with. plan.c chooses the path, plan_events.c prepares the events. */
#pragma once

#include "lib/event/plan.h"
#include "lib/event/probe.h"

struct planner {
	const struct plan_request *request;
	struct plan *plan;
	struct probe probe;
	u64 frequency; /* for events that have no rate of their own */

	struct reg_choice named; /* by the user */
	/* For each block, whether xperf is to choose: no option, or one without a list. */
	bool fill_intr;
	bool fill_user;
	/* For an event that gets no vector state. */
	struct reg_choice basic;
};

/*
 * Gives the parsed events their rate, sample_type and modes, and refuses those
 * that the user's permissions or the PMU's model rule out.
 */
__must_check struct error *planner_configure_events(struct planner *planner);

/* Makes @text the plan's events, unless the user named some. */
__must_check struct error *planner_default_to(struct planner *planner, const char *text);

/* Refuses an event that does not open with the basic registers, which all then have. */
__must_check struct error *planner_open_basic(struct planner *planner);

/* Why the user-space paths cannot serve a request, and what would change that. */
struct obstacle {
	struct buffer cause; /* empty if they can */
	const char *remedy;
};

static inline void obstacle_deinit(struct obstacle *obstacle)
{
	buffer_deinit(&obstacle->cause);
}

#define __cleanup_obstacle __cleanup(obstacle_deinit)

static inline bool event_is_only_in_kernel(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr.perf;

	return attr->exclude_user || (attr->type == PERF_TYPE_BREAKPOINT && (s64)attr->bp_addr < 0);
}

/* Whether the user-space paths could add vector state to its samples. */
static inline bool event_suits_user_path(const struct event *event)
{
	return !event->tracepoint && !event_is_only_in_kernel(event) &&
	       !(event_is_hardware(event) && event->attr.perf.precise_ip);
}

void planner_find_obstacle(const struct planner *planner, struct obstacle *ret);

/* Refuses options that contradict each other on any machine. */
__must_check struct error *plan_request_check(const struct plan_request *request);

/* Refuses the first named register that is not in @available, for what this CPU lacks. */
__must_check struct error *planner_check_cpu(const struct planner *planner,
					     const struct reg_set *available);

/* For named registers, once the kernel has refused them for @event. */
__error_constructor struct error *
planner_refuse_regs(struct planner *planner, const struct event *event, struct obstacle *obstacle);
