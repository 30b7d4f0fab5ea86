/* Times in nanoseconds. Records, snapshots and deadlines all use CLOCK_MONOTONIC. */
#pragma once

#include <time.h>

#include "lib/base/util.h"

/* 0 if there is no such clock. */
static inline u64 clock_read(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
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
