#include "cmd/progress.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/command.h"

enum {
	TICKS_PER_SECOND = 5
};

/* It has a thread of its own, since the time may all go into loading one large binary. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool running;
static bool on_screen;
static _Atomic u64 bytes_done, bytes_total;

static void draw(unsigned int seconds)
{
	u64 done = bytes_done, total = bytes_total;

	if (done >= total && total)
		fprintf(stderr, "\rxperf: finishing, %u s\033[K", seconds);
	else if (total)
		fprintf(stderr, "\rxperf: reading, %d%%, %u s\033[K", (int)(100.0 * done / total),
			seconds);
	else
		fprintf(stderr, "\rxperf: reading, %" PRIu64 " MB, %u s\033[K", done / 1000000,
			seconds);
	on_screen = true;
}

static void *tick(void *unused __maybe_unused)
{
	bool goes_on = true;

	for (unsigned int ticks = 1; goes_on; ticks++) {
		usleep(1000000 / TICKS_PER_SECOND);
		pthread_mutex_lock(&lock);
		goes_on = running;
		if (running && ticks >= TICKS_PER_SECOND)
			draw(ticks / TICKS_PER_SECOND);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

bool progress_start(void)
{
	static bool started;
	sigset_t all, usual;
	pthread_t thread;

	if (started)
		return true;
	if (verbosity < 0 || !isatty(STDERR_FILENO) || !strcmp(getenv("TERM") ?: "", "dumb"))
		return false;
	running = true;
	/* It may outlast the reading by a tick, and must not take a signal that is waited for. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &usual);
	started = !pthread_create(&thread, NULL, tick, NULL);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (started) {
		pthread_detach(thread);
		atexit(progress_end);
	}
	return started;
}

void progress_update(u64 done, u64 total)
{
	bytes_done = done;
	bytes_total = total;
}

static void wipe(bool for_good)
{
	pthread_mutex_lock(&lock);
	if (on_screen)
		fputs("\r\033[K", stderr);
	on_screen = false;
	running &= !for_good;
	pthread_mutex_unlock(&lock);
}

void progress_wipe(void)
{
	wipe(false);
}

void progress_end(void)
{
	wipe(true);
}
