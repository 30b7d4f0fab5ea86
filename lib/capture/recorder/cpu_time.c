#include "lib/capture/recorder/cpu_time.h"

#include <math.h>

#include "lib/base/clock.h"

static u64 nanoseconds_used(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * NSEC_PER_USEC;
}

static u64 scheduler_tick(void)
{
	struct timespec tick = {};

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return tick.tv_nsec;
}

u64 cpu_time_to_cover(const struct capture *capture, const struct workload *workload,
		      u64 sampled_time)
{
	const struct event *clock = capture_first_clock(capture);
	u64 user = nanoseconds_used(workload->usage.ru_utime);
	u64 total = user + nanoseconds_used(workload->usage.ru_stime), doubt = 0, time = total;

	if (capture->target->kind != TARGET_COMMAND || !clock || clock->attr.perf.exclude_user)
		return 0;
	/* The kernel splits the time by its ticks, and calls a life that none has hit user time. */
	if (clock->attr.perf.exclude_kernel || !capture_has_perf_events(capture)) {
		time = user;
		doubt = max(capture->counters->processes, 1) * scheduler_tick() / 2;
		/* Even a life that is all fork and exit spends more than the rest in user mode. */
		doubt = min(doubt, time * 2 / 3);
	}
	/* Four standard deviations of whatever is counted by ticks. */
	if (doubt || capture->agent_signals == SIGNALS_OF_TIMERS)
		doubt += 2 * sqrt((double)total * scheduler_tick());
	return time > sampled_time && time - sampled_time < doubt ? 0 : time;
}
