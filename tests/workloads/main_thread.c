/*
 * Prints how many of a thousand alarms another thread than the main one handled, or came with a
 * wrong si_code. One of the two threads computes, and the other waits.
 *
 * usage: main_thread waits|computes
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t handled, astray;
static int main_waits;

static void handle(int signal, siginfo_t *info, __attribute__((unused)) void *context)
{
	astray += gettid() != getpid() || info->si_code != SI_KERNEL || info->si_signo != signal;
	handled = 1;
}

static void *run_other(void *unused)
{
	for (;;) {
		if (!main_waits)
			pause();
	}
	return unused;
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = handle, .sa_flags = SA_SIGINFO };
	unsigned int seed = 1;
	pthread_t other;

	main_waits = argc > 1 && !strcmp(argv[1], "waits");
	sigaction(SIGALRM, &action, NULL);
	pthread_create(&other, NULL, run_other, NULL);
	usleep(20000);
	for (int i = 0; i < 1000; i++) {
		handled = 0;
		ualarm(300 + rand_r(&seed) % 200, 0);
		while (!handled) {
			if (main_waits)
				poll(NULL, 0, 5);
		}
	}
	printf("%d\n", astray);
	return 0;
}
