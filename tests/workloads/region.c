/*
 * Works in outside(), inside() and outside() again, each for a tenth of a second. Given the two
 * FIFOs of record --control, it marks inside(), which a thread and a child share from the start.
 *
 * usage: region [CTL ACK]
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "budget.h"

static int commands = -1, answers = -1;
static volatile double zero, sink;

/* Each makes a NaN first. */
#define DEFINE_WORK(name)                                     \
	static __attribute__((noinline)) void name(void)      \
	{                                                     \
		sink = zero / zero;                           \
		for_cpu_seconds(0.1) {                        \
			for (int i = 0; i < 1000000; i++)     \
				__asm__ volatile("# " #name); \
		}                                             \
	}

DEFINE_WORK(outside)
DEFINE_WORK(inside)
DEFINE_WORK(in_thread)
DEFINE_WORK(in_child)

static void tell(const char *command)
{
	char answer[5];

	if (commands >= 0 &&
	    (write(commands, command, strlen(command)) < 0 ||
	     read(answers, answer, sizeof(answer)) != sizeof(answer) || strcmp(answer, "ack\n")))
		exit(1);
}

static int gate[2];

static void wait_at_gate(void)
{
	char byte;

	if (read(gate[0], &byte, 1) != 1)
		exit(1);
}

static void *run_thread(void *unused)
{
	wait_at_gate();
	in_thread();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc == 3) {
		commands = open(argv[1], O_RDWR);
		answers = open(argv[2], O_RDONLY);
	}
	if (pipe(gate))
		return 1;
	if (!fork()) {
		wait_at_gate();
		in_child();
		return 0;
	}
	pthread_create(&thread, NULL, run_thread, NULL);
	outside();
	tell("enable\n");
	if (write(gate[1], "go", 2) != 2)
		return 1;
	inside();
	pthread_join(thread, NULL);
	wait(NULL);
	tell("disable\n");
	outside();
	return 0;
}
