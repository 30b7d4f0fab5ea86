/*
 * Loops that make, pass on or drop NaNs, infinities and denormals. values.bats has the right
 * answer for each. They are in assembly, so that no compiler changes where a value goes.
 *
 * usage: odd_values NAME...     (0.15 s each)
 */
#include <immintrin.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "budget.h"

enum {
	N = 1024
};

static float ones[N], rare_zero[N], rare_huge[N], negative[N], mask[N], far[N], tiny[N], vast[N],
	out[N];

/* Runs body for each eight floats of a, which are at (%1,%0). YMM1 holds ones. */
#define LOOP(name, a, body)                                                                   \
	static __attribute__((noinline)) void name(void)                                      \
	{                                                                                     \
		long at = 0;                                                                  \
		__asm__ volatile("vmovups (%3), %%ymm1; vxorps %%ymm4, %%ymm4, %%ymm4\n"      \
				 "1:" body "\nadd $32, %0; cmp $4096, %0; jne 1b; vzeroupper" \
				 : "+r"(at)                                                   \
				 : "r"(a), "r"(out), "r"(ones)                                \
				 : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "memory", "cc");   \
	}
#define DIVIDE "vmovups (%1,%0), %%ymm2; vdivps %%ymm2, %%ymm1, %%ymm3;"
#define STORE "vmovups %%ymm3, (%2,%0);"

LOOP(rare_division, rare_zero, DIVIDE STORE)
LOOP(rare_half, rare_huge, "vmovups (%1,%0), %%ymm2; .rept 8; vcvtps2ph $0, %%ymm2, (%2,%0); .endr")
LOOP(silent_root, negative, ".rept 8; vrsqrtps (%1,%0), %%ymm3; .endr;" STORE)
LOOP(guarded_division, rare_zero,
     DIVIDE "vcmpneqps %%ymm4, %%ymm2, %%ymm2; vandps %%ymm2, %%ymm3, %%ymm3;" STORE)
LOOP(inverted_twice, rare_zero, DIVIDE "vdivps %%ymm3, %%ymm1, %%ymm3;" STORE)
LOOP(masked_scores, mask, "vaddps (%1,%0), %%ymm1, %%ymm3;" STORE)
LOOP(distances, far, "vaddps (%1,%0), %%ymm1, %%ymm3;" STORE)
LOOP(skipped_nans, ones,
     "vpcmpeqd %%ymm2, %%ymm2, %%ymm2; .rept 8; vmaxps %%ymm1, %%ymm2, %%ymm3; .endr;" STORE)
LOOP(silent_overflow, vast,
     "vmovups (%1,%0), %%ymm3; vmulps %{rn-sae%}, %%zmm3, %%zmm3, %%zmm3;" STORE)
LOOP(tiny_estimate, tiny, "vrcpps (%1,%0), %%ymm3; vminps %%ymm1, %%ymm3, %%ymm3;" STORE)
LOOP(tiny_product, tiny, "vmulps (%1,%0), %%ymm1, %%ymm3;" STORE)

static __attribute__((noinline)) void x87_float(void)
{
	for (int i = 0; i < N; i++)
		__asm__ volatile("flds %1; fmuls %1; fadds %1; fstps %0"
				 : "=m"(out[i])
				 : "m"(tiny[i])
				 : "st");
}

static __attribute__((noinline)) void x87_long(void)
{
	static const long double least = 1e-4940L;

	__asm__ volatile("fld1; fldt %0; .rept 256; fmul %%st(1), %%st; .endr; fstp %%st; fstp %%st"
			 :
			 : "m"(least)
			 : "st", "st(1)");
}

static __attribute__((noinline)) void x87_healthy(void)
{
	for (int i = 0; i < N; i++)
		__asm__ volatile("flds %1; fmuls %1; fstps %0"
				 : "=m"(out[i])
				 : "m"(ones[i])
				 : "st");
}

static void run(void (*loop)(void))
{
	for_cpu_seconds(0.15) {
		for (int pass = 0; pass < 20; pass++)
			loop();
	}
}

static void *run_products(void *unused)
{
	run(tiny_product);
	return unused;
}

static void late_flush(void)
{
	pthread_t worker;

	pthread_create(&worker, NULL, run_products, NULL);
	_mm_setcsr(_mm_getcsr() | 0x8040);
	run_products(NULL);
	pthread_join(worker, NULL);
}

static void *print_mode(void *unused)
{
	printf("%x\n", _mm_getcsr() & 0x8040);
	return unused;
}

static void print_modes(void)
{
	pthread_t thread;

	print_mode(NULL);
	pthread_create(&thread, NULL, print_mode, NULL);
	pthread_join(thread, NULL);
}

static void reset_mode(void)
{
	_mm_setcsr(0x1f80);
}

/* Stands for a library's routine, which all its callers share. */
static __attribute__((noinline)) void shared_division(void)
{
	__asm__ volatile("vmovups %0, %%ymm2; vdivps %%ymm2, %%ymm2, %%ymm3; vzeroupper"
			 :
			 : "m"(*(float(*)[8])rare_zero)
			 : "xmm2", "xmm3");
}

#define CALLER(name, times)                              \
	static __attribute__((noinline)) void name(void) \
	{                                                \
		for (volatile int i = 0; i < times; i++) \
			shared_division();               \
	}

CALLER(noisy_caller, 200)
CALLER(rare_caller, 1)

static __attribute__((noinline)) void ieeeck_(void)
{
	__asm__ volatile("vxorps %%xmm2, %%xmm2, %%xmm2; vdivss %%xmm2, %%xmm2, %%xmm3"
			 :
			 :
			 : "xmm2", "xmm3");
}

#define TIMED(name)               \
	{                         \
#name, name, true \
	}
#define ONCE(name)                 \
	{                          \
#name, name, false \
	}

static const struct {
	const char *name;
	void (*call)(void);
	bool is_timed;
} cases[] = {
	TIMED(rare_division),  TIMED(rare_half),       TIMED(silent_root), TIMED(guarded_division),
	TIMED(inverted_twice), TIMED(masked_scores),   TIMED(distances),   TIMED(tiny_estimate),
	TIMED(tiny_product),   TIMED(x87_float),       TIMED(x87_long),	   TIMED(x87_healthy),
	TIMED(skipped_nans),   TIMED(silent_overflow), ONCE(late_flush),   ONCE(print_modes),
	ONCE(reset_mode),      ONCE(noisy_caller),     ONCE(rare_caller),  ONCE(ieeeck_),
};

int main(int argc, char **argv)
{
	for (int i = 0; i < N; i++) {
		ones[i] = 1;
		rare_zero[i] = i % 128 == 3 ? 0 : 2;
		rare_huge[i] = i % 128 == 5 ? 1e5f : 2;
		negative[i] = i % 8 == 1 ? -1 : 1;
		mask[i] = -INFINITY;
		far[i] = INFINITY;
		tiny[i] = 1e-41f;
		vast[i] = 1e30f;
	}
	for (int arg = 1; arg < argc; arg++) {
		size_t i = 0;

		while (i < sizeof(cases) / sizeof(*cases) && strcmp(argv[arg], cases[i].name))
			i++;
		if (i == sizeof(cases) / sizeof(*cases)) {
			fprintf(stderr, "odd_values: unknown case '%s'\n", argv[arg]);
			return 1;
		}
		if (cases[i].is_timed)
			run(cases[i].call);
		else
			cases[i].call();
	}
	return 0;
}
