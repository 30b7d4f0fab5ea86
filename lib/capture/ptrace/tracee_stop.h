/* Why a traced thread has stopped, and whether that is inside a system call. */
#pragma once

#include <signal.h>

#include "lib/capture/ptrace/tracee.h"

enum stop_kind {
	STOP_SAMPLE,
	STOP_SIGNAL,
	STOP_GROUP,
	STOP_INTERRUPT, /* also a new thread's first, and the notice of a SIGCONT */
	STOP_SYSCALL,
	STOP_FORK,
	STOP_EXEC,
};

/* @status is waitid()'s. */
enum stop_kind classify_stop(pid_t tid, int status);

/* Only a descriptor's activity sends SIGSTOP with a POLL_ code. */
static inline bool is_samples_signal(const siginfo_t *info)
{
	return info->si_signo == SIGSTOP && info->si_code >= POLL_IN && info->si_code <= POLL_HUP;
}

/* For STOP_SYSCALL. */
void tracee_follow_syscall(struct tracee *tracee);
