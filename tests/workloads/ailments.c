/*
 * Loops with one known vector problem each, and healthy loops that look ill to
 * a tool that reads registers without decoding the instruction.
 * findings.bats has the right finding for each.
 *
 * usage: ailments [NAME]     (all of them by default, 0.3 s each)
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "budget.h"

#define X8(v)                          \
	{                              \
		v, v, v, v, v, v, v, v \
	}
static const float one[8] = X8(1.0f), tiny[8] = X8(1e-41f), huge[8] = X8(1e30f), zero[8];
static const float not_a_number[8] = X8(__builtin_nanf(""));
static const int32_t small_ints[8] = {
	1, 2, 3, 4, -1, -2, -3, -4
}; /* as f32: denormals and NaNs */
static const int32_t first_lane[8] = { -1 };

/* Loads a and b into YMM0 and YMM1, runs setup once, then repeats body. */
#define LOOP(name, a, b, setup, body)                                                 \
	static __attribute__((noinline)) void name(void)                              \
	{                                                                             \
		long passes = 100000;                                                 \
		__asm__ volatile("vmovups (%1), %%ymm0; vmovups (%2), %%ymm1\n" setup \
				 "\n1: .rept 16\n" body "\n.endr\n"                   \
				 "dec %0; jnz 1b; vzeroupper"                         \
				 : "+r"(passes)                                       \
				 : "r"(a), "r"(b), "r"(not_a_number), "r"(tiny)       \
				 : "xmm0", "xmm1", "xmm2", "xmm3", "memory", "cc");   \
	}

LOOP(denormal_register, tiny, one, "", "vmulps %%ymm1, %%ymm0, %%ymm0")
LOOP(denormal_memory, one, huge, "", "vfmadd231ps (%4), %%ymm1, %%ymm0")
LOOP(nan_spreading, zero, one, "vdivps %%ymm0, %%ymm0, %%ymm0", "vaddps %%ymm1, %%ymm0, %%ymm0")
LOOP(scalar_only, one, one, "", "vmulss %%xmm1, %%xmm0, %%xmm0")
LOOP(narrow_sse, one, one, "vzeroupper", "mulps %%xmm1, %%xmm0")
/* A CPU may call upper halves of zeros clean, so YMM2 keeps one that the loop never touches. */
LOOP(dirty_upper, one, one, "vmovups (%1), %%ymm2", "mulps %%xmm1, %%xmm0")
LOOP(mostly_masked, one, first_lane, "", "vmaskmovps (%1), %%ymm1, %%ymm2")
LOOP(healthy_float, one, one, "", "vmulps %%ymm1, %%ymm0, %%ymm0")
LOOP(healthy_integers, small_ints, small_ints, "", "vpmaxsd %%ymm1, %%ymm0, %%ymm0")
LOOP(healthy_stale, one, one, "vmovups (%3), %%ymm2; vmovups (%4), %%ymm3",
     "vmulps %%ymm1, %%ymm0, %%ymm0")
LOOP(healthy_bitmask, one, one, "vcmpeqps %%ymm1, %%ymm1, %%ymm1", "vandps %%ymm1, %%ymm0, %%ymm0")

#define CASE(name)          \
	{                   \
#name, name \
	}
static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(denormal_register), CASE(denormal_memory), CASE(nan_spreading),   CASE(scalar_only),
	CASE(narrow_sse),	 CASE(dirty_upper),	CASE(mostly_masked),   CASE(healthy_float),
	CASE(healthy_integers),	 CASE(healthy_stale),	CASE(healthy_bitmask),
};

int main(int argc, char **argv)
{
	int ran = 0;

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (argc > 1 && strcmp(argv[1], cases[i].name))
			continue;
		for_cpu_seconds(0.3)
			cases[i].run();
		ran++;
	}
	if (!ran)
		fprintf(stderr, "ailments: unknown case '%s'\n", argv[1]);
	return !ran;
}
