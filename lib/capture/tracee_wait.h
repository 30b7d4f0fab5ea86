/*
 * A traced thread is woken even by a signal that it ignores, and a few waits,
 * epoll_wait() among them, then fail with EINTR. This takes them up again.
 */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "lib/base/util.h"

struct restarted_wait {
	/*
	 * When its timeout ends at the latest, or 0 if no timed wait has been restarted. The kernel
	 * starts the timeout afresh each time, so the tracer has to follow the call and end it.
	 */
	u64 deadline;
};

/* For a stop that would not have woken the thread untraced. @signal is the cause, or 0. */
void wait_restart_if_woken(struct restarted_wait *wait, pid_t tid, int signal);

/* For a stop at the end of a system call. */
void wait_left_call(struct restarted_wait *wait, pid_t tid);
