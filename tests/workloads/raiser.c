/*
 * Raises floating-point exceptions at known places, and prints what a program could notice of a
 * trap: each result and the sticky flags.
 *
 * usage: raiser [PASSES of the hot loop] [own]
 */
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile float zero, one = 1, huge = 1e30f, tiny = 1e-41f, sink;

#define SITE(name, expression)                         \
	static __attribute__((noipa)) float name(void) \
	{                                              \
		return expression;                     \
	}

#ifdef __clang__
#define noipa noinline
#endif

SITE(raise_invalid, zero / zero)
SITE(raise_divzero, one / zero)
SITE(raise_overflow, (huge * huge))
SITE(raise_denormal, tiny + one)
SITE(raise_in_hot_loop, (zero * zero) / zero)
SITE(raise_after_hot_loop, (zero + zero) / zero)
SITE(raise_in_thread, (zero * one) / zero)

static void show(float result)
{
	int flags = fetestexcept(FE_ALL_EXCEPT);

	printf("%a %x\n", result, flags);
}

static void *blocking_thread(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	show(raise_in_thread());
	return unused;
}

static void leave(int signal)
{
	_exit(signal);
}

int main(int argc, char **argv)
{
	long passes = argc > 1 ? atol(argv[1]) : 0;
	pthread_t thread;

	if (argc > 2) {
		signal(SIGFPE, leave);
		feenableexcept(FE_INVALID);
	}
	show(raise_divzero());
	show(raise_overflow());
	show(raise_denormal());
	show(raise_invalid());
	pthread_create(&thread, NULL, blocking_thread, NULL);
	pthread_join(thread, NULL);
	for (long i = 0; i < passes; i++)
		sink = raise_in_hot_loop();
	/* A sample comes in this time, and with it the traps come back. */
	for (long i = 0; i < passes / 4; i++)
		sink = one;
	show(raise_after_hot_loop());
	return 0;
}
