/*
 * An inherited clock always starts with a whole period (see short_life.h). So a
 * young thread gets a clock of its own as well, which counts in its place for the
 * first samples. While it has one, neither it nor the threads that it starts get
 * the kernel's cheap context switch.
 */
#pragma once

#include "lib/capture/thread_events.h"

struct young_clock {
	pid_t pid;
	pid_t tid;
	struct thread_events events;
};

struct young_clocks {
	struct capture *capture;
	int poller;
	VECTOR(struct young_clock); /* the oldest first */
};

/* Does nothing if thread @tid has one, or cannot get one. */
void young_clock_start(struct young_clocks *clocks, pid_t pid, pid_t tid, enum open_flags flags);

/* For POLL_YOUNG_CLOCK. */
void young_clock_drain(struct young_clocks *clocks, pid_t tid, bool has_exited);

/* Ends those of process @pid. */
void young_clocks_end(struct young_clocks *clocks, pid_t pid);
void young_clocks_deinit(struct young_clocks *clocks);
