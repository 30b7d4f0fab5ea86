/*
 * What this kernel and PMU can do, found by opening events: a version or an
 * attr size proves nothing. Each attempt is logged for -v.
 */
#pragma once

#include "lib/event/event.h"
#include "lib/event/reg_choice.h"

struct probe {
	int cpu; /* one to sample as -a does; -1 to sample a thread */
	bool may_see_kernel;
	int errnum; /* of the last attempt */
};

/* Fails if this user cannot even open cpu-clock; the error has the cause, and no advice. */
__must_check struct error *probe_init(struct probe *probe, bool whole_cpus);

/*
 * Opens all of @events at once, in their groups: hardware events with @hardware_regs, the rest
 * with @other_regs. Each attr keeps the registers and, for :P, the precision that opened.
 * Returns the first event that does not open, or NULL.
 */
struct event *probe_events(struct probe *probe, struct event_list *events,
			   const struct reg_choice *hardware_regs,
			   const struct reg_choice *other_regs);

/* Whether the attr of @event opens just as it is. */
bool probe_attr(struct probe *probe, const struct event *event);

/* The precise_ip at which @event opens alone with @regs, or -1. */
int probe_event(struct probe *probe, const struct event *event, const struct reg_choice *regs);

/* The same, as if @event had :P. */
int probe_max_precise(struct probe *probe, const struct event *event,
		      const struct reg_choice *regs);

/* The number in /proc/sys/kernel/@name, or @otherwise. */
long kernel_setting(const char *name, long otherwise);
