/* A bank of echoes that fade for ever. In silence they sink into denormals, and stay there. */
#include <stdio.h>

enum {
	ECHOES = 64,
	SAMPLE_RATE = 48000,
	SECONDS = 600
};

static float echoes[ECHOES];

static __attribute__((noinline)) void fade(float input)
{
	for (int i = 0; i < ECHOES; i++)
		echoes[i] = echoes[i] * 0.99f + input;
}

int main(void)
{
	for (int i = 0; i < ECHOES; i++)
		echoes[i] = i + 1;
	for (long sample = 0; sample < (long)SAMPLE_RATE * SECONDS; sample++)
		fade(sample < SAMPLE_RATE ? 0.5f : 0);
	printf("the last echo is %g\n", echoes[0]);
	return 0;
}
