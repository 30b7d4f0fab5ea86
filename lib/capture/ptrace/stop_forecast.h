/*
 * A sixth to a third of what a stop costs the thread is the time that the
 * tracer's CPU takes to wake up. When one thread stops by the clock, the tracer
 * can tell when it will next, and be awake by then.
 */
#pragma once

#include <sched.h>

#include "lib/base/clock.h"

enum {
	FORECAST_LEAD = 45 * NSEC_PER_USEC,
	FORECAST_PATIENCE = 25 * NSEC_PER_USEC,
};

struct stop_forecast {
	pid_t tid; /* that stopped last */
	int cpu;   /* where it ran */
	u64 resumed;
	u64 expected; /* 0: there is no telling */
};

static inline void forecast_note_stop(struct stop_forecast *forecast, pid_t tid, int cpu,
				      u64 resumed, u64 period)
{
	/* Several threads keep the tracer awake, and one that sleeps cannot be foreseen. */
	bool is_regular = tid == forecast->tid &&
			  resumed - forecast->resumed < period + period / 2 + FORECAST_LEAD;

	*forecast = (struct stop_forecast){ tid, cpu, resumed,
					    is_regular && cpu != sched_getcpu() ? resumed + period :
										  0 };
}

static inline u64 forecast_wake_time(const struct stop_forecast *forecast)
{
	return forecast->expected ? forecast->expected - FORECAST_LEAD : NO_DEADLINE;
}

/* Whether to go on polling for the stop. Never on the thread's own CPU. */
static inline bool forecast_is_due(struct stop_forecast *forecast)
{
	u64 now = clock_now();

	if (now < forecast_wake_time(forecast))
		return false;
	if (now > forecast->expected + FORECAST_PATIENCE || forecast->cpu == sched_getcpu())
		forecast->expected = 0;
	return forecast->expected;
}
