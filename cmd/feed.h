/* top's recorder: a child that does what xperf record does, and whose newest samples are kept. */
#pragma once

#include "cmd/sampling.h"
#include "lib/capture/live/recent.h"
#include "lib/capture/live/side_terminal.h"

struct feed {
	pid_t recorder; /* 0 before it has started, and once it has ended */
	int status;	/* then, as a shell has it */
	int records;	/* readable when there is something to take; -1 at first */
	struct recent recent;
	struct side_terminal side;
	const char *command; /* or NULL */
};

void feed_deinit(struct feed *feed);

/* Call before there is another thread. With @needs_screen, the child gets a terminal of its own. */
__must_check struct error *feed_start(struct feed *feed, struct sampling *sampling, char **command,
				      char **own_argv, bool needs_screen);

/* Never waits. */
__must_check struct error *feed_take(struct feed *feed);

/* Appends those of a recorder with a terminal of its own, a line each, unless @out has them. */
void feed_add_warnings(struct buffer *out);

/*
 * Ends the recorder and its command by @signal, and waits for them; then prints what they have
 * printed aside. With @job_has_it, the signal has reached this process's whole group. A @signal
 * of 0 lets a command finish.
 */
void feed_stop(struct feed *feed, int signal, bool job_has_it);
