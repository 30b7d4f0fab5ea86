/* The program of xperf-tutorial(7): a convolution reverb, one dot product for each sample. */
#include <stdio.h>

enum {
	TAPS = 8192,
	SAMPLES = 4 * 48000
};

static float response[TAPS], input[SAMPLES + TAPS];

__attribute__((noinline)) float dot(const float *a, const float *b, long n)
{
#ifndef BLOCK
	float sum = 0;

	for (long i = 0; i < n; i++)
		sum += a[i] * b[i];
#else
	float sum = 0, partial[BLOCK] = { 0 };

	for (long i = 0; i < n; i += BLOCK)
		for (int k = 0; k < BLOCK; k++)
			partial[k] += a[i + k] * b[i + k];
	for (int k = 0; k < BLOCK; k++)
		sum += partial[k];
#endif
	return sum;
}

int main(void)
{
	float peak = 0;

	/* Small whole numbers, which are easy to read in the lanes. */
	for (int tap = 0; tap < TAPS; tap++)
		response[tap] = 1 + tap % 3;
	for (int t = 0; t < SAMPLES + TAPS; t++)
		input[t] = 1 + t % 8;
	for (int t = 0; t < SAMPLES; t++) {
		float output = dot(response, input + t, TAPS);

		if (output > peak)
			peak = output;
	}
	printf("peak %g\n", peak);
	return 0;
}
