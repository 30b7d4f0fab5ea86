/*
 * Plain C with known problems, for the scenarios to build with several
 * compilers and flags. Each function's name says what it is fed.
 *
 * usage: kernels [SECONDS]     (for each function; 0.15 by default)
 */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "budget.h"

#define KERNEL static __attribute__((noinline))

enum {
	N = 2048
};

/* Not static, so that no compiler can know what they hold or drop the results. */
float healthy[N], tiny[N], invalid[N], huge[N], silence[N], out[N], gain = 0.9f, total;
double wide[N];
int32_t counts[N];

KERNEL void decaying_filter(void)
{
	static float state = 1;
	float y = state, feedback = gain;

	for (int i = 0; i < N; i++)
		out[i] = y = feedback * y + silence[i];
	state = y;
}

KERNEL void scalar_reduction(void)
{
	float sum = 0;

	for (int i = 0; i < N; i++)
		sum += healthy[i] * healthy[i];
	total = sum;
}

#define SCALE(name, input)                                       \
	KERNEL void name(void)                                   \
	{                                                        \
		float factor = gain + 1;                         \
                                                                 \
		for (int i = 0; i < N; i++)                      \
			out[i] = factor * input[i] + healthy[i]; \
	}

SCALE(scale_healthy, healthy)
SCALE(scale_denormal, tiny)
SCALE(scale_nan, invalid)
SCALE(scale_overflow, huge)

/* As floats, these integers would be denormals and NaNs. */
KERNEL void healthy_integers(void)
{
	for (int i = 0; i < N; i++)
		counts[i] = (counts[i] + i) % 8 - 4;
}

/* Masks, absolute values, conversions and an infinite bound. */
KERNEL void healthy_select(void)
{
	for (int i = 0; i < N; i++) {
		float x = fabsf(healthy[i] - (float)counts[i]);

		x = x < huge[0] * 2 ? x : 0;
		wide[i] = x > gain ? x : -1;
	}
}

int main(int argc, char **argv)
{
	static void (*const kernels[])(void) = { decaying_filter,  scalar_reduction, scale_healthy,
						 scale_denormal,   scale_nan,	     scale_overflow,
						 healthy_integers, healthy_select };
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 0.15;

	for (int i = 0; i < N; i++) {
		healthy[i] = 1 + (float)i / N;
		tiny[i] = 1e-41f;
		invalid[i] = NAN;
		huge[i] = 3e38f;
	}
	for (size_t i = 0; i < sizeof(kernels) / sizeof(*kernels); i++) {
		for_cpu_seconds(seconds) {
			for (int pass = 0; pass < 100; pass++)
				kernels[i]();
		}
	}
	return 0;
}
