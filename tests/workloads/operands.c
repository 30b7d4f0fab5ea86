/*
 * Loops whose operands are known. A timer's sample lands after a slow instruction, so each one that
 * the tests look at follows a square root, and then itself.
 *
 * usage: operands avx2 | avx512
 */
#include <math.h>
#include <string.h>

static __attribute__((noinline)) void blend_rows(const float *divisors, float *out, long rounds)
{
	static const float values[8] = { 1, 2, 3, 4, 5, 6, INFINITY, NAN };
	static const int mask[8] = { -1, 0, -1, 0, -1, 0, -1, 0 };

	__asm__ volatile(
		"vmovups %3, %%ymm0; vmovups %4, %%ymm2; vmovups (%1), %%ymm3\n"
		"1: .rept 4; vsqrtps %%ymm3, %%ymm3; .rept 2; vdivps (%1), %%ymm0, %%ymm1; .endr; .endr\n"
		".rept 4; vsqrtps %%ymm3, %%ymm3; .rept 2; vmaskmovps %%ymm1, %%ymm2, (%2); .endr; .endr\n"
		"dec %0; jnz 1b; vzeroupper"
		: "+r"(rounds)
		: "D"(divisors), "S"(out), "m"(values), "m"(mask)
		: "xmm0", "xmm1", "xmm2", "xmm3", "memory", "cc");
}

static __attribute__((noinline, target("avx512f"))) void masked_sums(long rounds)
{
	__asm__ volatile(
		"kmovw %1, %%k1; vpxor %%xmm0, %%xmm0, %%xmm0; vmovapd %%zmm0, %%zmm3\n"
		"1: .rept 8; vsqrtpd %%zmm3, %%zmm3; vaddpd %%zmm3, %%zmm0, %%zmm1%{%%k1%}; .endr\n"
		".rept 8; vsqrtpd %%zmm3, %%zmm3; vcompresspd %%zmm3, %%zmm1%{%%k1%}; .endr\n"
		"dec %0; jnz 1b; vzeroupper"
		: "+r"(rounds)
		: "r"(7)
		: "xmm0", "xmm1", "xmm3", "k1", "cc");
}

int main(int argc, char **argv)
{
	static const float divisors[8] = { 3, 3, 3, 3, 3, 3, 3, 3 };
	static float out[8];

	if (!strcmp(argv[argc - 1], "avx512"))
		masked_sums(3000000);
	else
		blend_rows(divisors, out, 3000000);
	return 0;
}
