/*
 * A signal must never be pending in a system call, so the events that signal see
 * only user mode, and a second, silent clock samples the kernel. Its interrupts
 * cost as much as the first one's. While the workload keeps out of the kernel, a
 * sparse clock with a longer period stands in for it.
 */
#pragma once

#include "lib/capture/event_set.h"

/* What the rings have shown since the last decision. */
struct kernel_clock {
	u64 kernel_time;
	u64 user_time;
};

/* Whether the recording has a sparse clock. */
bool kernel_clock_can_be_sparse(const struct capture *capture);

/* Swaps the two among @events if the times call for it. */
void kernel_clock_adapt(struct kernel_clock *clock, const struct capture *capture,
			struct event_set *events);
