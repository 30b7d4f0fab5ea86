/*
 * Sending SIGSTOP discards a SIGCONT that is pending anywhere in the process, so a sample could
 * cost the program one. But each SIGCONT stops every seized thread with a notice before that
 * thread runs on, which is in time to keep its events quiet or to make up for one that was not.
 */
#pragma once

#include "lib/capture/ptrace/tracee.h"

/* At that notice. Returns whether the program may want the signal, and so the thread is muted. */
bool sigcont_protect(struct tracee *tracee);

/* Whether one that came @age nanoseconds ago is still pending in @pid, and worth the muting. */
bool sigcont_is_awaited(pid_t pid, u64 age);

/* A muted thread is sampled, but not stopped, so its samples have no vector state. */
void tracee_set_muted(struct tracee *tracee, bool muted);
