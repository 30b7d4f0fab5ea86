/*
 * Plain C, for the scenarios to build with one set of options after another. A compiler can
 * vectorize the functions that start with "open", and none of those that start with "closed".
 * The others need more than the usual options.
 */
#include <math.h>

#include "loop_cases.h"

enum {
	N = 1024,
	BLOCK = 32,
};

struct node {
	struct node *next;
	long weight;
};

/* Not static, so that no compiler can know what they hold or drop the results. */
_Alignas(64) float x[N], y[N], z[N], total, gain = 0.5f;
_Alignas(64) double wide[N], wide_sums[N], wide_total;
_Alignas(64) int32_t counts[N], bins[256];
_Alignas(64) uint8_t bytes[N], other_bytes[N];
struct node nodes[N];
_Alignas(64) _Complex double spectrum[N], phases[N];
uint8_t *byte_row = other_bytes;
long sum, wide_stride = sizeof(double);
int length = N;

KERNEL void open_scale(void)
{
	const float factor = gain;

	for (int i = 0, nr = length; i < nr; i++)
		z[i] = factor * x[i] + y[i];
}

KERNEL void open_dot(void)
{
	float dot = 0;

#ifdef PARTIAL_SUMS
	float partial[BLOCK] = {};

	for (int i = 0, nr = length; i < nr; i += BLOCK) {
		for (int k = 0; k < BLOCK; k++)
			partial[k] += x[i + k] * y[i + k];
	}
	for (int k = 0; k < BLOCK; k++)
		dot += partial[k];
#else
	for (int i = 0, nr = length; i < nr; i++)
		dot += x[i] * y[i];
#endif
	total = dot;
}

KERNEL void open_distances(void)
{
	double all = 0;

	for (int i = 0, nr = length; i < nr; i++)
		all += 1 / sqrt(wide[i] * wide[i] + 0.5);
	wide_total = all;
}

KERNEL void open_sine(void)
{
	for (int i = 0, nr = length; i < nr; i++)
		z[i] = sinf(x[i]) * y[i] + x[i];
}

KERNEL void open_difference(void)
{
	int all = 0;

	for (int i = 0, nr = length; i < nr; i++)
		all += abs(bytes[i] - other_bytes[i]);
	sum = all;
}

KERNEL void open_count(void)
{
	int above = 0;

	for (int i = 0, nr = length; i < nr; i++)
		above += counts[i] > 100;
	sum = above;
}

KERNEL void open_maximum(void)
{
	int most = 0;

	for (int i = 0, nr = length; i < nr; i++)
		most = counts[i] > most ? counts[i] : most;
	sum = most;
}

/* Without its loop vectorizer, gcc still packs each complex number in a vector. */
KERNEL void paired_butterflies(void)
{
	for (int i = 0, nr = length; i < nr; i += 2) {
		wide_sums[i] = wide_sums[i] * 0.5 + wide[i];
		wide_sums[i + 1] = wide_sums[i + 1] * 0.5 + wide[i + 1];
	}
}

KERNEL void stubborn_products(void)
{
	for (int i = 0, nr = length; i < nr; i++)
		spectrum[i] *= phases[i];
}

KERNEL void stubborn_index(void)
{
	int least = 1 << 30, at = 0;

	for (int i = 0, nr = length; i < nr; i++) {
		if (counts[i] < least) {
			least = counts[i];
			at = i;
		}
	}
	sum = at;
}

/* Each store of a byte may change the pointer. */
KERNEL void stubborn_bytes(void)
{
	for (int i = 0; i < length; i++)
		byte_row[i] += 3;
}

/* As numpy's, for any stride. */
KERNEL void stubborn_sum(void)
{
	const char *at = (const char *)wide;
	const long step = wide_stride;
	double a = 0, b = 0, c = 0, d = 0;

	for (int i = 0, nr = length; i < nr; i += 4, at += 4 * step) {
		a += *(const double *)at;
		b += *(const double *)(at + step);
		c += *(const double *)(at + 2 * step);
		d += *(const double *)(at + 3 * step);
	}
	wide_total = (a + b) + (c + d);
}

KERNEL void closed_filter(void)
{
	float state = total;

	for (int i = 0, nr = length; i < nr; i++)
		z[i] = state = 0.5f * state + x[i];
}

KERNEL void closed_running_sum(void)
{
	uint32_t so_far = 0;

	for (int i = 0, nr = length; i < nr; i++)
		((uint32_t *)z)[i] = so_far += counts[i];
}

KERNEL void closed_hash(void)
{
	uint32_t hash = 0;

	for (int i = 0, nr = length; i < nr; i++)
		hash = hash * 33 + bytes[i];
	sum = hash;
}

KERNEL void closed_words(void)
{
	bool in_word = false;
	long words = 0;

	for (int i = 0, nr = length; i < nr; i++) {
		if (bytes[i] == ' ') {
			in_word = false;
		} else if (bytes[i] > 'a' && !in_word) {
			in_word = true;
			words++;
		}
	}
	sum = words;
}

KERNEL void closed_histogram(void)
{
	for (int i = 0, nr = length; i < nr; i++)
		bins[bytes[i]] ^= 1;
}

KERNEL void closed_keep_some(void)
{
	int kept = 0;

	for (int i = 0, nr = length; i < nr; i++) {
		if (bytes[i] & 1)
			z[kept++] = x[i];
	}
	sum = kept;
}

KERNEL void closed_search(void)
{
	int i = 0;

	while (i < length && counts[i] >= 0)
		i++;
	sum = i;
}

KERNEL void closed_chase(void)
{
	long all = 0;

	for (const struct node *node = nodes; node; node = node->next)
		all += node->weight;
	sum = all;
}

int main(int argc, char **argv)
{
	static const struct loop_case cases[] = {
		SINGLE(open_scale),	    SINGLE(open_dot),	       SINGLE(open_distances),
		SINGLE(open_sine),	    SINGLE(open_difference),   SINGLE(open_count),
		SINGLE(open_maximum),	    SINGLE(closed_filter),     SINGLE(closed_running_sum),
		SINGLE(closed_hash),	    SINGLE(closed_words),      SINGLE(closed_histogram),
		SINGLE(closed_keep_some),   SINGLE(closed_search),     SINGLE(closed_chase),
		SINGLE(paired_butterflies), SINGLE(stubborn_products), SINGLE(stubborn_index),
		SINGLE(stubborn_bytes),	    SINGLE(stubborn_sum),
	};

	for (int i = 0; i < N; i++) {
		wide[i] = x[i] = y[i] = 1 + (float)i / N;
		counts[i] = i * 37 % 200;
		bytes[i] = i % 7 ? 'a' + i % 26 : ' ';
		nodes[i].next = i + 1 < N ? &nodes[i + 1] : NULL;
	}
	return run_cases(cases, sizeof(cases) / sizeof(*cases), argc, argv);
}
