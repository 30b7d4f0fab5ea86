/*
 * Lets a loop run for so much of its thread's CPU time.
 *
 * A guest's kernel charges a thread for the time in which the host had stalled it, and no
 * sample can fall into that. So one pass counts for at most twice the pass before it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* In nanoseconds. */
struct budget {
	int64_t left, pass_start, pass_limit;
};

static inline int64_t thread_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline bool budget_lasts(struct budget *budget)
{
	int64_t now = thread_nanoseconds(), pass = now - budget->pass_start;

	if (pass > budget->pass_limit)
		pass = budget->pass_limit;
	budget->left -= pass;
	budget->pass_start = now;
	budget->pass_limit = 2 * pass + 1000000;
	return budget->left > 0;
}

#define for_cpu_seconds(seconds) \
	for (struct budget budget = { .left = (int64_t)((seconds)*1e9) }; budget_lasts(&budget);)
