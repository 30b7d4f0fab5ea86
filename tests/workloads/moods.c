/*
 * usage: moods [SECONDS]
 *
 * Two threads, for so much CPU time each, or until there is a file "stop". "calm" counts in
 * its lanes. So does "moody", except that it computes on NaNs while there is a file "nan".
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "budget.h"

#define REPEAT(insn) "1: .rept 8; " insn "; .endr; dec %0; jnz 1b; vzeroupper"

static double seconds = 1e6;

static __attribute__((noinline)) void count_up(float pass)
{
	long left = 200000;

	__asm__ volatile("vbroadcastss %1, %%ymm0; vxorps %%ymm1, %%ymm1, %%ymm1;" REPEAT(
				 "vmaxps %%ymm1, %%ymm0, %%ymm0")
			 : "+r"(left)
			 : "m"(pass)
			 : "xmm0", "xmm1", "cc");
}

static __attribute__((noinline)) void poison(void)
{
	const float one = 1, nan = __builtin_nanf("");
	long left = 200000;

	__asm__ volatile("vbroadcastss %1, %%ymm0; vbroadcastss %2, %%ymm1;" REPEAT(
				 "vmulps %%ymm1, %%ymm0, %%ymm0")
			 : "+r"(left)
			 : "m"(nan), "m"(one)
			 : "xmm0", "xmm1", "cc");
}

static void *work(void *is_moody)
{
	float pass = 0;

	prctl(PR_SET_NAME, is_moody ? "moody" : "calm");
	for_cpu_seconds(seconds) {
		if (!access("stop", F_OK))
			break;
		if (is_moody && !access("nan", F_OK))
			poison();
		else
			count_up(++pass);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1)
		seconds = strtod(argv[1], NULL);
	if (pthread_create(&thread, NULL, work, argv))
		return 1;
	work(NULL);
	pthread_join(thread, NULL);
	puts("moods has finished");
	return 0;
}
