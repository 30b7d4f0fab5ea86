/* A traced thread's stack: where it ends, and which of its pages are in use. */
#pragma once

#include "lib/capture/ptrace/tracee.h"

/* Adds the stack words to the sampler's snapshot. The thread is stopped. */
void tracee_scan_stack(struct tracee *tracee, struct tracee_sampler *sampler);
