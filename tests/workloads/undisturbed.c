/*
 * Exits 0 only if being profiled changed nothing that a program relies on:
 * no interrupted wait, no short read, no stray or lost signal, no changed
 * floating-point mode. Prints what it counted.
 *
 * usage: undisturbed [ROUNDS]
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <xmmintrin.h>

enum {
	ROUNDS = 1000,
	FLUSH_TO_ZERO = 0x8000
};

static const int own_signals[] = { SIGURG, SIGPROF, SIGTRAP, SIGWINCH, SIGIO, SIGUSR1 };
#define NR_OWN_SIGNALS (sizeof(own_signals) / sizeof(own_signals[0]))
static volatile sig_atomic_t received;

static void count_signal(int signal)
{
	(void)signal;
	received++;
}

/* SIGCHLD is ignored by default, so a child's end must not cut a wait short. */
static int interrupted_by_child(int epoll)
{
	struct epoll_event event;
	int interrupted;

	if (!fork()) {
		usleep(20000);
		_exit(0);
	}
	interrupted = epoll_wait(epoll, &event, 1, 100) < 0 && errno == EINTR;
	wait(NULL);
	return interrupted;
}

int main(int argc, char **argv)
{
	const int rounds = argc > 1 ? atoi(argv[1]) : ROUNDS;
	static char buffer[1 << 20];
	int zero = open("/dev/zero", O_RDONLY), epoll = epoll_create1(0);
	int interrupted = 0, short_reads = 0, mode_changes = 0;
	struct epoll_event event;

	for (size_t i = 0; i < NR_OWN_SIGNALS; i++)
		sigaction(own_signals[i], &(struct sigaction){ .sa_handler = count_signal }, NULL);
	_mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO);

	for (int round = 0; round < rounds; round++) {
		struct timespec brief = { 0, 20000 };

		for (volatile int i = 0; i < 500000; i++)
			;
		short_reads += read(zero, buffer, sizeof(buffer)) != sizeof(buffer);
		interrupted += epoll_wait(epoll, &event, 1, round % 4 == 0) < 0 && errno == EINTR;
		interrupted += ppoll(NULL, 0, &brief, NULL) < 0 && errno == EINTR;
		interrupted += nanosleep(&brief, NULL) < 0 && errno == EINTR;
		mode_changes += !(_mm_getcsr() & FLUSH_TO_ZERO);
		raise(own_signals[round % NR_OWN_SIGNALS]);
	}
	interrupted += interrupted_by_child(epoll);
	printf("interrupted=%d short_reads=%d mode_changes=%d signals=%d/%d\n", interrupted,
	       short_reads, mode_changes, received, rounds);
	return interrupted || short_reads || mode_changes || received != rounds;
}
