/*
 * A filter whose state decays among denormals when its input is silent: on the
 * command line "silent", or as rank 1 of an Open MPI job. Runs for 0.3 s.
 */
#include <stdlib.h>
#include <string.h>

#include "budget.h"

typedef float floats __attribute__((vector_size(32)));

static floats state[256];

static __attribute__((noinline, target("avx"))) void filter(float input)
{
	for (int pass = 0; pass < 1000; pass++) {
		for (int i = 0; i < 256; i++)
			state[i] = state[i] * 0.99f + input;
		__asm__ volatile("" : : "r"(state) : "memory");
	}
}

int main(int argc, char **argv)
{
	const char *rank = getenv("OMPI_COMM_WORLD_RANK");
	int silent = (argc > 1 && !strcmp(argv[1], "silent")) || (rank && !strcmp(rank, "1"));

	/* A finding shows its first sample, so the state is below 1e-40 from the start. */
	filter(silent ? 1e-43f : 1);
	for_cpu_seconds(0.3)
		filter(!silent);
	return 0;
}
