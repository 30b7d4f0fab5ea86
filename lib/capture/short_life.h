/*
 * A clock that starts with a whole period never samples a life shorter than that,
 * and loses half a period of every other. One that starts at a random phase gives
 * each life, on average, the samples that it is due.
 */
#pragma once

#include "lib/base/clock.h"

enum {
	/* A thread that has had so many samples has little to lose: half a period is 3%. */
	YOUNG_SAMPLES = 16,
	/* A first period repeats until the monitor gets a CPU. A shorter one starves the thread. */
	SHORTEST_PERIOD = 100 * NSEC_PER_USEC,
};

/* From 1 to @period. Seeds that count up, or times, give periods that are spread evenly. */
static inline u64 random_first_period(u64 period, u64 seed)
{
	u64 fraction = seed * UINT64_C(0x9e3779b97f4a7c15);

	return ((unsigned __int128)fraction * period >> 64) + 1;
}
