/*
 * The tracer stops threads with SIGSTOP, the one harmless signal that they
 * cannot block. Were the monitor killed with one on its way, the process would
 * stay stopped. This has the kernel itself send SIGCONT then, which cancels it.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

struct sigcont_guard {
	int ends[2]; /* of a pipe: when one is closed, the other signals its owner */
};

#define SIGCONT_GUARD_UNARMED ((struct sigcont_guard){ { -1, -1 } })

static inline bool sigcont_guard_is_armed(const struct sigcont_guard *guard)
{
	return guard->ends[0] >= 0;
}

__must_check struct error *sigcont_guard_arm(struct sigcont_guard *guard, pid_t pid);
void sigcont_guard_disarm(struct sigcont_guard *guard);

/*
 * Renumbers an event's descriptor if needed, so that a dying monitor closes it
 * before the pipe, and no SIGSTOP can follow the SIGCONT.
 */
__must_check struct error *sigcont_guard_cover(const struct sigcont_guard *guard, int *fd);

/* Has activity on @fd send @signal to a thread (F_OWNER_TID) or a process (F_OWNER_PID). */
__must_check struct error *signal_on_activity(int fd, int signal, int owner_type, pid_t owner);
