/*
 * usage: variants WAY WIDTH
 *
 * Has a dot product for 128 and for 256 bits. Prints how often it could run that of WIDTH, which
 * is chosen in one of these ways:
 *
 *   pointer, branch, table   by a flag; each way has a pair of its own
 *   size                     by the length of the data, which is short for 128
 *   unrelated                not at all: the wider function does another job
 *   misnamed                 by a flag, but the wider one is so only in name
 *   deliberate               by a flag, but both are built for AVX2, and neither is named for it
 *   gathering                by a flag, but the wider one gathers
 *   exotic                   by a flag, but the wider one is for Xeon Phi
 */
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "budget.h"

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

#define COUNT 2048

typedef float f32x4 __attribute__((vector_size(16)));
typedef float f32x8 __attribute__((vector_size(32)));
typedef float kernel_fn(int count);

float a[COUNT] __attribute__((aligned(32))), b[COUNT] __attribute__((aligned(32)));
static volatile float sink;
static volatile int is_wide, length = COUNT;

#define KERNEL(name, isa, vector, step)                                             \
	APART __attribute__((target(isa))) static float name(int count)             \
	{                                                                           \
		const vector *x = (const vector *)a, *y = (const vector *)b;        \
		vector sum = {};                                                    \
                                                                                    \
		for (size_t i = 0; i < count * sizeof(float) / sizeof(vector); i++) \
			step;                                                       \
		return sum[0] + sum[3];                                             \
	}

#define DOT (sum += x[i] * y[i])
#define PAIR(name)                              \
	KERNEL(name##_sse2, "sse2", f32x4, DOT) \
	KERNEL(name##_avx2, "avx2", f32x8, DOT)

PAIR(pointed)
PAIR(branched)
PAIR(listed)
PAIR(sized)
KERNEL(lone_sse2, "sse2", f32x4, DOT)
KERNEL(other_avx2, "avx2", f32x8, DOT)
KERNEL(misnamed_sse2, "sse2", f32x4, DOT)
KERNEL(misnamed_avx2, "avx2", f32x4, DOT)
KERNEL(snug, "avx2", f32x4, DOT)
KERNEL(roomy, "avx2", f32x8, DOT)
KERNEL(gathering_sse2, "sse2", f32x4, DOT)
KERNEL(gathering_avx2, "avx2", f32x8,
       sum += x[i] * _mm256_i32gather_ps(a, _mm256_cvtps_epi32(y[i]), sizeof(float)))
KERNEL(exotic_sse2, "sse2", f32x4, DOT)
KERNEL(exotic_avx2, "avx2", f32x8, ({
	       DOT;
	       __asm__ volatile(
		       ".byte 0x62, 0xf2, 0x7d, 0x48, 0xc8, 0xc0"); /* vexp2ps zmm0, zmm0 */
       }))

static kernel_fn *volatile chosen;

APART static float by_pointer(int count)
{
	chosen = is_wide ? pointed_avx2 : pointed_sse2;
	return chosen(count);
}

APART static float by_branch(int count)
{
	if (is_wide)
		return branched_avx2(count);
	return branched_sse2(count);
}

APART static float by_size(int count)
{
	if (count > COUNT / 2)
		return sized_avx2(count);
	return sized_sse2(count);
}

APART static float after_other(int count)
{
	if (is_wide)
		sink = other_avx2(count);
	return lone_sse2(count);
}

APART static float by_misnamed(int count)
{
	if (is_wide)
		return misnamed_avx2(count);
	return misnamed_sse2(count);
}

APART static float by_exotic(int count)
{
	if (is_wide)
		return exotic_avx2(count);
	return exotic_sse2(count);
}

kernel_fn *table[] = { listed_sse2, listed_avx2 };

static float run(const char *way)
{
	if (!strcmp(way, "pointer"))
		return by_pointer(length);
	if (!strcmp(way, "branch"))
		return by_branch(length);
	if (!strcmp(way, "table"))
		return table[is_wide](length);
	if (!strcmp(way, "size"))
		return by_size(is_wide ? length : length / 2);
	if (!strcmp(way, "unrelated"))
		return after_other(length);
	if (!strcmp(way, "misnamed"))
		return by_misnamed(length);
	if (!strcmp(way, "deliberate"))
		return (is_wide ? roomy : snug)(length);
	if (!strcmp(way, "gathering"))
		return (is_wide ? gathering_avx2 : gathering_sse2)(length);
	if (!strcmp(way, "exotic"))
		return by_exotic(length);
	exit(2);
}

int main(int argc, char **argv)
{
	long rounds = 0;

	if (argc != 3) {
		fputs("usage: variants WAY WIDTH\n", stderr);
		return 2;
	}
	is_wide = !strcmp(argv[2], "256");
	for_cpu_seconds(0.06) {
		for (int i = 0; i < 200; i++)
			sink = run(argv[1]);
		rounds++;
	}
	printf("%ld\n", rounds);
	return 0;
}
