/* Times in nanoseconds. Records, snapshots and deadlines all use CLOCK_MONOTONIC. */
#pragma once

#include <time.h>

#include "lib/base/util.h"

static inline u64 nanoseconds_of(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* 0 if there is no such clock. */
static inline u64 clock_read(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : nanoseconds_of(now);
}

static inline u64 clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_of(u64 nanoseconds)
{
	return (struct timespec){ nanoseconds / NSEC_PER_SEC, nanoseconds % NSEC_PER_SEC };
}

#define NO_DEADLINE UINT64_MAX
