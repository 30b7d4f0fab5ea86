/* Events of one thread's alone, whose ring the monitor empties into the relay. */
#pragma once

#include "lib/capture/event_set.h"

/* A traced thread may take its next sample before the last one has been drained. */
enum {
	MIN_RING_SAMPLES = 2
};

/* A clock on its way from a random first period to the true one. All are counts of that clock. */
struct clock_phase {
	u64 period; /* what it is set to; 0 once that is the true one */
	u64 due;    /* of the next sample */
	u64 delay;  /* how long it took to set the period: its ticks may come so much later */
};

/* All zeros is closed. */
struct thread_events {
	struct event_set set; /* in user mode only */
	struct ring ring;
	struct clock_phase phase;
	u32 samples; /* that were passed on */
	int cpu;     /* these two of the last, if that was a clock's */
	u64 ip;
};

/* They start disabled, with a ring for @nr_samples, or the least if locked memory is short. */
__must_check struct error *thread_events_open(struct thread_events *events, struct capture *capture,
					      pid_t tid, enum open_flags flags,
					      unsigned int nr_samples);

/* Call soon after each sample while the phase has a period. */
void thread_events_drain(struct thread_events *events, struct capture *capture);

void thread_events_close(struct thread_events *events, struct capture *capture);

/* Whether the sample at @count is one that a clock of @true_period would have taken. */
bool clock_phase_keeps(struct clock_phase *phase, u64 count, u64 true_period);
