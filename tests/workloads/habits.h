/* A workload of named habits. Each prints only what is the same in every run. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "budget.h"

struct habit {
	const char *name;
	void (*run)(void);
};

static char **arguments;

/* Long enough to be sampled, in user mode. */
static inline void burn(int milliseconds)
{
	for_cpu_seconds(milliseconds / 1000.0)
		for (volatile int i = 0; i < 20000; i++)
			;
}

#define HABIT(name)         \
	{                   \
#name, name \
	}

/* Runs the habit that the first argument names; with none, lists them. */
static inline int run_habit(const struct habit *habits, char **argv)
{
	arguments = argv;
	setvbuf(stdout, NULL, _IONBF, 0);
	for (; habits->name; habits++) {
		if (!argv[1]) {
			puts(habits->name);
		} else if (!strcmp(argv[1], habits->name)) {
			habits->run();
			return 0;
		}
	}
	return argv[1] ? 2 : 0;
}
