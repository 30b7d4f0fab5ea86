/*
 * Loops that are slow or wrong for one reason each, which starts their names. Each has a twin,
 * NAME_mended, that follows the remedy. Build with -O3 -march=x86-64-v3.
 */
#include <immintrin.h>

#include "loop_cases.h"

#define AVX2 __attribute__((target("avx2,fma")))

enum {
	N = 1024,
	ROWS = 128,
	TILE_ROWS = 6,
	DEPTH = 64,
};

/* Not static, so that no compiler can know what they hold or drop the results. */
_Alignas(64) float x[N + 64], y[N + 64], z[N + 64], faint[N], fields[3 * N], total, scale = 3.7f;
_Alignas(64) double wide_x[N + 64], wide_y[N + 64], wide_scale = 3.7;
_Alignas(64) int32_t in_order[N], thirds[N], quotients[N], shuffled[N], counts[N + 64];
_Alignas(64) uint8_t pixels[N];
_Alignas(64) int8_t weights[N], small_weights[N];
_Alignas(64) int16_t levels[N];
int length = N, skew = 3, no_skew, seven = 7, all_rows = ROWS * 7, sixteen = 16;
__m256i sums;

/* Each case is a function of some arguments, so that its twin may share it. */
#define INLINE static inline __attribute__((always_inline)) AVX2
#define CASE(name, call)            \
	KERNEL AVX2 void name(void) \
	{                           \
		call;               \
	}

INLINE void add_one(double *to, const double *from)
{
#pragma GCC unroll 4
	for (int i = 0, nr = length; i < nr; i += 4)
		_mm256_storeu_pd(to + i, _mm256_load_pd(from + i) + 1);
}

CASE(misaligned_stores, add_one(wide_y + skew, wide_x))
CASE(misaligned_stores_mended, add_one(wide_y + no_skew, wide_x))

INLINE void add_one_to_rows(int pitch)
{
	for (int row = 0; row < seven; row++) {
#pragma GCC unroll 16
		for (int i = 0; i < 64; i += 4)
			_mm256_storeu_pd(wide_y + row * pitch + i,
					 _mm256_load_pd(wide_x + i) + row);
	}
}

CASE(misaligned_rows, add_one_to_rows(64 + skew))
CASE(misaligned_rows_mended, add_one_to_rows(64 + no_skew))

INLINE __m256i load_counts(const int32_t *from)
{
	return _mm256_loadu_si256((const __m256i *)from);
}

INLINE void sum_up(const int32_t *from)
{
	__m256i a = {}, b = {}, c = {}, d = {};

	for (int i = 0, nr = length; i < nr; i += 32) {
		a = _mm256_add_epi32(a, load_counts(from + i));
		b = _mm256_add_epi32(b, load_counts(from + i + 8));
		c = _mm256_add_epi32(c, load_counts(from + i + 16));
		d = _mm256_add_epi32(d, load_counts(from + i + 24));
	}
	sums = a | b | c | d;
}

CASE(misaligned_loads, sum_up(counts + skew))
CASE(misaligned_loads_mended, sum_up(counts + no_skew))

#define EACH(statement)               \
	for (int i = 0; i < N; i++) { \
		statement;            \
	}

CASE(divide_by_one_value, const double by = wide_scale; EACH(wide_y[i] = wide_x[i] / by))
CASE(divide_by_one_value_mended, const double by = 1 / wide_scale; EACH(wide_y[i] = wide_x[i] * by))

CASE(divide_of_integers, const unsigned int by = sixteen; EACH(quotients[i] = thirds[i] / by))
CASE(divide_of_integers_mended, EACH(quotients[i] = thirds[i] / 16u))

CASE(divide_by_many, EACH(z[i] = x[i] / y[i]))

KERNEL AVX2 void divide_by_many_mended(void)
{
	for (int i = 0, nr = length; i < nr; i += 8) {
		const __m256 by = _mm256_load_ps(y + i), guess = _mm256_rcp_ps(by);

		_mm256_store_ps(z + i, _mm256_load_ps(x + i) * guess * (2 - by * guess));
	}
}

INLINE void pick(const float *from, const int32_t *indices)
{
	for (int i = 0, nr = length; i < nr; i += 8)
		_mm256_store_ps(z + i, _mm256_i32gather_ps(from, load_counts(indices + i), 4));
}

INLINE void pick_runs(void)
{
	for (int i = 0, nr = length; i < nr; i += 8)
		_mm256_store_ps(z + i, _mm256_loadu_ps(x + in_order[i]));
}

CASE(gather_consecutive, pick(x, in_order))
CASE(gather_consecutive_mended, pick_runs())
CASE(gather_strided, pick(fields, thirds))
CASE(gather_strided_mended, pick_runs())
CASE(gather_irregular, pick(x, shuffled))
CASE(gather_irregular_mended, EACH(((volatile float *)z)[i] = x[shuffled[i]]))

CASE(convert_for_constants, EACH(z[i] = (float)(x[i] * 0.7 + y[i] * 0.2 - 0.1)))
CASE(convert_for_constants_mended, EACH(z[i] = x[i] * 0.7f + y[i] * 0.2f - 0.1f))

INLINE void sum_squares(int chains)
{
	__m256d partial[8] = {};

	for (int i = 0, nr = length; i < nr; i += 4 * chains) {
#pragma GCC unroll 8
		for (int k = 0; k < chains; k++) {
			const __m256d value = _mm256_load_pd(wide_x + i + 4 * k);

			partial[k] = _mm256_fmadd_pd(value, value, partial[k]);
		}
	}
#pragma GCC unroll 8
	for (int k = 1; k < chains; k++)
		partial[0] += partial[k];
	sums = (__m256i)partial[0];
}

CASE(latency_of_a_sum, sum_squares(1))
CASE(latency_of_a_sum_mended, sum_squares(8))

INLINE void multiply_tile(int first, int columns)
{
	__m256 tile[TILE_ROWS][4] = {};

	for (int k = 0; k < DEPTH; k++) {
#pragma GCC unroll 24
		for (int n = 0; n < TILE_ROWS * columns; n++) {
			const int row = n / columns, column = n % columns;

			tile[row][column] = _mm256_fmadd_ps(
				_mm256_set1_ps(x[k * TILE_ROWS + row]),
				_mm256_load_ps(fields + k * 32 + (first + column) * 8),
				tile[row][column]);
		}
	}
#pragma GCC unroll 24
	for (int n = 0; n < TILE_ROWS * columns; n++)
		_mm256_store_ps(z + first * 64 + n * 8, tile[n / columns][n % columns]);
}

CASE(spill_of_a_tile, multiply_tile(0, 4))
CASE(spill_of_a_tile_mended, multiply_tile(0, 2); multiply_tile(2, 2))

INLINE void echo_by_vectors(int32_t *signal, int delay)
{
	for (int i = 16, nr = length; i < nr; i += 8)
		_mm256_store_si256((__m256i *)(signal + i), load_counts(signal + i - delay) ^ sums);
}

CASE(store_forward_of_an_echo, echo_by_vectors(counts, sixteen - 4))

KERNEL AVX2 void store_forward_of_an_echo_mended(void)
{
	const __m256i key = sums;
	__m256i older = load_counts(counts), old = load_counts(counts + 8);

	for (int i = 16, nr = length; i < nr; i += 8) {
		const __m256i next = _mm256_permute2x128_si256(older, old, 0x21) ^ key;

		_mm256_store_si256((__m256i *)(counts + i), next);
		older = old;
		old = next;
	}
}

KERNEL AVX2 void store_forward_of_a_buffer(void)
{
	for (int i = 0, nr = length; i < nr; i += 4) {
		float buffer[4];

#pragma GCC unroll 4
		for (int k = 0; k < 4; k++)
			((volatile float *)buffer)[k] = x[shuffled[i + k]];
		__asm__("" : "+m"(buffer));
		_mm_store_ps(z + i, _mm_loadu_ps(buffer));
	}
}

KERNEL AVX2 void store_forward_of_a_buffer_mended(void)
{
	for (int i = 0, nr = length; i < nr; i += 4)
		_mm_store_ps(z + i, _mm_setr_ps(x[shuffled[i]], x[shuffled[i + 1]],
						x[shuffled[i + 2]], x[shuffled[i + 3]]));
}

INLINE void blend_rows(int nr, int size)
{
	for (int row = 0; row < nr; row++) {
		for (int i = row * size; i < (row + 1) * size; i++)
			z[i] = x[i] * 0.25f + y[i];
	}
}

CASE(short_trip_of_rows, blend_rows(ROWS, seven))
CASE(short_trip_of_rows_mended, blend_rows(1, all_rows))

INLINE void dot_bytes(const int8_t *factors)
{
	__m256i sum = {};

	for (int i = 0, nr = length; i < nr; i += 32) {
		const __m256i pairs =
			_mm256_maddubs_epi16(_mm256_load_si256((__m256i *)(pixels + i)),
					     _mm256_load_si256((__m256i *)(factors + i)));

		sum = _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
	}
	sums = sum;
}

CASE(saturate_in_pairs, dot_bytes(weights))
CASE(saturate_in_pairs_mended, dot_bytes(small_weights))

INLINE void sum_in_words(short gain)
{
	__m256i sum = {};

	for (int i = 0, nr = length; i < nr; i += 16)
		sum = _mm256_adds_epi16(
			sum, _mm256_mullo_epi16(_mm256_load_si256((__m256i *)(levels + i)),
						_mm256_set1_epi16(gain)));
	sums = sum;
}

CASE(saturate_in_a_sum, sum_in_words((short)(15 * seven)))
CASE(saturate_in_a_sum_mended, sum_in_words((short)(seven / 7)))

/* Its twin is itself, under record --fp-mode. */
CASE(denormal_decay, EACH(z[i] = faint[i] * 0.5f))

/* The rest look like one of the above, and are healthy. */

KERNEL AVX2 void healthy_clamp(void)
{
	for (int i = 0, nr = length; i < nr; i += 32) {
		const __m256i bright =
			_mm256_maddubs_epi16(_mm256_load_si256((__m256i *)(pixels + i)),
					     _mm256_load_si256((__m256i *)(weights + i)));

		_mm256_store_si256((__m256i *)(levels + i), _mm256_packus_epi16(bright, bright));
	}
}

KERNEL AVX2 void healthy_stencil(void)
{
	for (int i = 0, nr = length; i < nr; i += 8)
		_mm256_store_ps(z + i, _mm256_loadu_ps(x + i) + _mm256_loadu_ps(x + i + 1) +
					       _mm256_loadu_ps(x + i + 2));
}

KERNEL AVX2 void healthy_block(void)
{
	for (int row = 0; row < sixteen; row++) {
		__m128i *to = (__m128i *)(pixels + row * 64);

		*to = _mm_avg_epu8(*to, _mm_loadu_si128((__m128i *)(weights + row * 48 + 1)));
	}
}

/* Each row is one vector, so an unrolled loop leaves all of it to its remainder. */
KERNEL AVX2 void healthy_unrolled_block(void)
{
	const int width = sixteen;

	for (int row = 0; row < 16; row++) {
#pragma GCC unroll 4
		for (int i = row * 64; i < row * 64 + width; i += 16) {
			__m128i *to = (__m128i *)(pixels + i);

			*to = _mm_avg_epu8(*to, *(__m128i *)(weights + i));
		}
	}
}

static void fill(void)
{
	for (int i = 0; i < N; i++) {
		wide_x[i] = x[i] = y[i] = fields[i] = 1 + (float)i / N;
		faint[i] = 1e-40f;
		in_order[i] = i;
		thirds[i] = 3 * i;
		shuffled[i] = i * i * 7 % N;
		pixels[i] = 255 - i % 50;
		weights[i] = (int8_t)(120 - i % 200);
		small_weights[i] = (int8_t)(weights[i] / 2);
		levels[i] = (int16_t)(i % 200);
	}
}

int main(int argc, char **argv)
{
	static const struct loop_case cases[] = {
		PAIR(misaligned_stores),	PAIR(misaligned_loads),
		PAIR(misaligned_rows),		PAIR(divide_by_one_value),
		PAIR(divide_by_many),		PAIR(divide_of_integers),
		PAIR(gather_consecutive),	PAIR(gather_strided),
		PAIR(gather_irregular),		PAIR(convert_for_constants),
		PAIR(latency_of_a_sum),		PAIR(spill_of_a_tile),
		PAIR(store_forward_of_an_echo), PAIR(store_forward_of_a_buffer),
		PAIR(short_trip_of_rows),	PAIR(saturate_in_pairs),
		PAIR(saturate_in_a_sum),	SINGLE(denormal_decay),
		SINGLE(healthy_clamp),		SINGLE(healthy_stencil),
		SINGLE(healthy_block),		SINGLE(healthy_unrolled_block),
	};

	fill();
	return run_cases(cases, sizeof(cases) / sizeof(*cases), argc, argv);
}
