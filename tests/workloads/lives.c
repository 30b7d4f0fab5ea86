/*
 * Short lives, and lives that switch often. Each of the first three modes works for about
 * MICROSECONDS at a time, in turns in short_work() in a new task and in own_work() in the first.
 * It prints the milliseconds of CPU time that the two took.
 *
 * usage: lives threads|forks|programs COUNT MICROSECONDS
 *        lives process-pair|thread-pair COUNT	hand a byte to and fro
 *        lives pool COUNT			so many threads work now and then, until killed
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "budget.h"

#define DEFINE_WORK(name)                                                         \
	static __attribute__((noinline)) long name(long passes)                   \
	{                                                                         \
		long start = thread_nanoseconds();                                \
                                                                                  \
		for (; passes > 0; passes--)                                      \
			__asm__ volatile("imul %%eax, %%eax # " #name ::: "eax"); \
		return thread_nanoseconds() - start;                              \
	}

static long count, passes_per_life;
static int results[2], there[2], back[2];

DEFINE_WORK(short_work)
DEFINE_WORK(own_work)
DEFINE_WORK(other_work)

static void *live(void *unused)
{
	long spent = short_work(passes_per_life);

	if (write(results[1], &spent, sizeof(spent)) < 0)
		exit(1);
	return unused;
}

static void run_life(const char *mode, char *program)
{
	char passes[32], fd[16];
	pthread_t thread;

	if (!strcmp(mode, "threads")) {
		pthread_create(&thread, NULL, live, NULL);
		pthread_join(thread, NULL);
	} else if (fork()) {
		wait(NULL);
	} else if (!strcmp(mode, "forks")) {
		_exit(!!live(NULL));
	} else {
		snprintf(passes, sizeof(passes), "%ld", passes_per_life);
		snprintf(fd, sizeof(fd), "%d", results[1]);
		execl(program, program, "life", passes, fd, NULL);
		abort();
	}
}

/* By the fastest of a few tries: the host may stall one. */
static long passes_per_millisecond(void)
{
	long most = 0;

	for (int i = 0; i < 4; i++) {
		long passes = 500000L * 1000000 / other_work(500000);

		if (passes > most)
			most = passes;
	}
	return most;
}

static void take_turns(char **argv)
{
	long own = 0, others = 0, spent;

	passes_per_life = passes_per_millisecond() * atol(argv[3]) / 1000;
	for (long i = 0; i < count; i++) {
		run_life(argv[1], argv[0]);
		if (read(results[0], &spent, sizeof(spent)) != sizeof(spent))
			exit(1);
		others += spent;
		own += own_work(passes_per_life);
	}
	printf("%ld %ld\n", others / 1000000, own / 1000000);
}

static void *answer(void *asks)
{
	char byte = 0;

	for (long i = 0; i < count; i++) {
		if (asks ? write(there[1], &byte, 1) < 1 || read(back[0], &byte, 1) < 1 :
			   read(there[0], &byte, 1) < 1 || write(back[1], &byte, 1) < 1)
			exit(1);
		for (volatile int pass = 0; pass < 3000; pass++)
			;
	}
	return NULL;
}

static void *work_now_and_then(void *unused)
{
	for (;;) {
		usleep(100000);
		other_work(300000);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 3 || pipe(results) || pipe(there) || pipe(back))
		return 2;
	count = atol(argv[2]);
	if (!strcmp(argv[1], "process-pair")) {
		answer(fork() ? &count : NULL);
		wait(NULL);
	} else if (!strcmp(argv[1], "thread-pair")) {
		pthread_create(&thread, NULL, answer, NULL);
		answer(&count);
		pthread_join(thread, NULL);
	} else if (!strcmp(argv[1], "pool")) {
		while (--count)
			pthread_create(&thread, NULL, work_now_and_then, NULL);
		work_now_and_then(NULL);
	} else if (argc < 4) {
		return 2;
	} else if (!strcmp(argv[1], "life")) {
		passes_per_life = count;
		results[1] = atoi(argv[3]);
		live(NULL);
	} else {
		take_turns(argv);
	}
	return 0;
}
