/*
 * A traced thread is woken by what an untraced one sleeps through: a signal that it ignores, any
 * SIGCONT, and the tracer's own interrupts. Some calls then fail with EINTR, return short, or
 * start their timeout afresh. This takes such a call up again, and follows it to its end.
 */
#pragma once

#include "lib/capture/ptrace/tracee_timeout.h"

enum restart_state {
	RESTART_NONE,
	RESTART_RESUMING, /* on its way back into the call, and has run nothing else */
	RESTART_RESUMED,  /* in the call again, which the tracer may have to end or add up */
};

struct syscall_restart {
	enum restart_state state;
	struct traced_call call; /* as it ends if a signal that counts comes now */
	bool continues_transfer;
	struct call_timeout timeout;
	u64 deadline; /* or 0 */
	u64 entered;  /* when the thread's latest call began, or 0 if the tracer did not see it */
	u32 calls_to_follow;
};

/* Whether the thread has to stop at system calls. */
static inline bool restart_follows_calls(const struct syscall_restart *restart)
{
	return restart->state != RESTART_NONE || restart->calls_to_follow;
}

/* When to interrupt the thread, so that its call times out; or 0. */
static inline u64 restart_deadline(const struct syscall_restart *restart)
{
	return restart->state == RESTART_RESUMED ? restart->deadline : 0;
}

/* The thread goes on without stops at system calls. */
static inline void restart_lose_track(struct syscall_restart *restart)
{
	restart->state = RESTART_NONE;
	restart->entered = 0;
	restart->calls_to_follow = 0;
}

/* For a stop on the way to user mode. @signal is its cause, or 0 for one that only tracing has. */
void restart_at_stop(struct syscall_restart *restart, pid_t pid, pid_t tid, int signal);

/* For the stops at a system call. Pass -EINTR for a @result that is not known. */
void restart_at_entry(struct syscall_restart *restart);
void restart_at_exit(struct syscall_restart *restart, pid_t pid, pid_t tid, long result);
