/*
 * The kernel gives a signal for the process to its main thread, if that can take it. Under
 * tracing another may get it instead: because the main thread is stopped for a sample, or
 * because the other looks for signals as it leaves a stop. This passes it on.
 */
#pragma once

#include "lib/capture/ptrace/tracee.h"

/* At the stop for a signal. Returns whether it has been sent on, and is not for this thread. */
bool tracee_forward_signal(const struct tracee *tracee);
