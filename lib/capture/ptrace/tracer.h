/*
 * lib/capture/ptrace: sampling a thread by stopping it.
 *
 * The ptrace path. It runs in the monitor, and detaches by that process's exit,
 * which unlike PTRACE_DETACH has no need to stop, and so disturb, a thread.
 */
#pragma once

#include "lib/capture/capture.h"

struct tracer;

struct tracer_hooks {
	/* @pid is stopped at the end of an exec. Returns whether to go on tracing it. */
	bool (*did_exec)(pid_t pid, void *context);
	/* @pid is stopped, and is the first thread of a process that the tracer has not seen. */
	void (*did_fork)(pid_t pid, void *context);
	void *context;
};

__must_check struct error *tracer_create(struct capture *capture, int poller,
					 const struct tracer_hooks *hooks, struct tracer **ret);
void tracer_destroy(struct tracer *tracer);

/* Samples every thread of process @id, or with -t that thread, and whatever they start. */
__must_check struct error *tracer_attach(struct tracer *tracer, pid_t id);

/* Traces thread @tid until it, or the child that it is about to start, has run a program. */
__must_check struct error *tracer_borrow(struct tracer *tracer, pid_t pid, pid_t tid);

/* Lets it go, for it ran none after all. */
void tracer_return(struct tracer *tracer, pid_t tid);

bool tracer_samples(const struct tracer *tracer, pid_t pid);

/* For POLL_STOPS. False if it left some for another call. */
bool tracer_handle_stops(struct tracer *tracer);

/* For POLL_TRACEE_RING. */
void tracer_drain(struct tracer *tracer, pid_t tid);

/* Does what is due, and returns when to call again. */
u64 tracer_tick(struct tracer *tracer, u64 now);

/* See event_set_update(). */
void tracer_update_events(struct tracer *tracer);

/* Closes the events. The monitor may exit once no signal of theirs is left. */
void tracer_finish(struct tracer *tracer);
bool tracer_is_quiet(struct tracer *tracer);
