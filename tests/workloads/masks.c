/* Masks that leave AVX-512 vectors nearly empty, and masks that only look like it. */
#include <immintrin.h>

#include "loop_cases.h"

#define AVX512 __attribute__((target("avx512f,avx512bw")))

enum {
	N = 1024
};

/* Not static, so that no compiler can know what they hold or drop the results. */
_Alignas(64) float x[N], y[N];
__mmask16 three = 7;
size_t few = 5;
int differs;

KERNEL AVX512 void short_rows(void)
{
	const __mmask16 row = three;

	for (int i = 0; i < N; i += 16)
		_mm512_mask_storeu_ps(y + i, row, _mm512_maskz_loadu_ps(row, x + i) * 2);
}

KERNEL AVX512 void short_rows_mended(void)
{
	for (int i = 0; i < N; i += 16)
		_mm_store_ps(y + i, _mm_load_ps(x + i) * 2);
}

KERNEL AVX512 void rare_condition(void)
{
	for (int i = 0; i < N; i += 16) {
		const __m512 value = _mm512_load_ps(x + i);
		const __mmask16 large = _mm512_cmp_ps_mask(value, _mm512_set1_ps(14), _CMP_GT_OQ);

		_mm512_store_ps(y + i, _mm512_mask_sqrt_ps(value, large, value));
	}
}

KERNEL AVX512 void wrap_around(void)
{
	const __m512 limit = _mm512_set1_ps(14);

	for (int i = 0; i < N; i += 16) {
		const __m512 value = _mm512_load_ps(x + i);
		const __mmask16 large = _mm512_cmp_ps_mask(value, limit, _CMP_GT_OQ);

		_mm512_store_ps(y + i, _mm512_mask_sub_ps(value, large, value, limit));
	}
}

KERNEL void short_strings(void)
{
	for (int i = 0; i < N; i += 16) {
		memset(y + i, 1, few);
		differs += memcmp(x + i, y, few);
	}
}

int main(int argc, char **argv)
{
	static const struct loop_case cases[] = { PAIR(short_rows), SINGLE(rare_condition),
						  SINGLE(wrap_around), SINGLE(short_strings) };

	for (int i = 0; i < N; i++)
		x[i] = (float)(i % 16);
	return run_cases(cases, sizeof(cases) / sizeof(*cases), argc, argv);
}
