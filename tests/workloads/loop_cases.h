/*
 * Runs the functions of a workload one after another.
 *
 * usage: WORKLOAD [SECONDS [GLOB]]     each function that matches, for so long
 *        WORKLOAD time [GLOB]          prints the nanoseconds of one call of each
 */
#pragma once

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "budget.h"

/* gcc would also merge functions that have the same code. */
#ifdef __clang__
#define KERNEL static __attribute__((noinline))
#else
#define KERNEL static __attribute__((noipa))
#endif

struct loop_case {
	const char *name;
	void (*run)(void);
};

#define SINGLE(name)        \
	{                   \
#name, name \
	}
#define PAIR(name) SINGLE(name), SINGLE(name##_mended)

enum {
	CALLS = 200,
	ROUNDS = 1000,
};

static void call_often(const struct loop_case *each)
{
	for (int i = 0; i < CALLS; i++)
		each->run();
}

/* A guest's clock of CPU time may stand still for a while. */
static int64_t wall_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* The best of many, since a neighbour on the core only ever slows it down. */
static double best_time(const struct loop_case *each)
{
	int64_t best = INT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		int64_t time = -wall_nanoseconds();

		call_often(each);
		time += wall_nanoseconds();
		best = time < best ? time : best;
	}
	return (double)best / CALLS;
}

static int run_cases(const struct loop_case *cases, size_t nr, int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "0.1", *glob = argc > 2 ? argv[2] : "*";
	int nr_run = 0;

	for (const struct loop_case *each = cases; each < cases + nr; each++) {
		if (fnmatch(glob, each->name, FNM_EXTMATCH))
			continue;
		nr_run++;
		if (!strcmp(how, "time"))
			printf("%s %.1f\n", each->name, best_time(each));
		for_cpu_seconds(strtod(how, NULL)) {
			call_often(each);
		}
	}
	return !nr_run;
}
