/* The program of xperf-tutorial(7): a convolution reverb, one dot product for each sample. */
#include <stdio.h>

enum {
	TAPS = 8192,
	SAMPLES = 4 * 48000
};

static float response[TAPS], input[SAMPLES + TAPS];

__attribute__((noinline)) float dot(const float *a, const float *b, long n)
{
	float sum = 0;

	for (long i = 0; i < n; i++)
		sum += a[i] * b[i];
	return sum;
}

int main(void)
{
	float peak = 0;

	for (int tap = 0; tap < TAPS; tap++)
		response[tap] = (float)(tap / 512 + 1) / 16;
	for (int t = 0; t < SAMPLES + TAPS; t++)
		input[t] = (float)(t % 6 * (t % 4) + 1) / 16;
	for (int t = 0; t < SAMPLES; t++) {
		float output = dot(response, input + t, TAPS);

		if (output > peak)
			peak = output;
	}
	printf("peak %.1f\n", peak);
	return 0;
}
