/*
 * The tracer stops threads with SIGSTOP, the one harmless signal that they
 * cannot block. Were the monitor killed with one on its way, the process would
 * stay stopped. This has the kernel itself send SIGCONT then, which cancels it.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

struct deadman {
	int ends[2]; /* of a pipe: when one is closed, the other signals its owner */
};

#define DEADMAN_UNARMED ((struct deadman){ { -1, -1 } })

static inline bool deadman_is_armed(const struct deadman *deadman)
{
	return deadman->ends[0] >= 0;
}

__must_check struct error *deadman_arm(struct deadman *deadman, pid_t pid);
void deadman_disarm(struct deadman *deadman);

/*
 * Renumbers an event's descriptor if needed, so that a dying monitor closes it
 * before the pipe, and no SIGSTOP can follow the SIGCONT.
 */
__must_check struct error *deadman_cover(const struct deadman *deadman, int *fd);

/* Has activity on @fd send @signal to a thread (F_OWNER_TID) or a process (F_OWNER_PID). */
__must_check struct error *signal_on_activity(int fd, int signal, int owner_type, pid_t owner);
