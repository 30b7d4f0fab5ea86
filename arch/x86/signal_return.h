/*
 * A call such as nanosleep() goes on after a stop by way of restart_syscall(), and
 * sigreturn() makes the kernel forget what that would restart. So a handler that
 * lands just before a restart_syscall() has to return by itself.
 */
#pragma once

#include <ucontext.h>

#include "lib/base/util.h"

/* The size of the XSAVE image in a signal frame. */
size_t signal_frame_xsave_size(const ucontext_t *context);

/* Resumes @context if sigreturn() would lose its restart, else returns. Block all signals first. */
void signal_return_if_restarting(const ucontext_t *context);
