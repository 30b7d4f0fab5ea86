/*
 * A few instructions in a traced process that make a system call, add its count to an earlier
 * one, and go back as if from that earlier call. They stay right when the tracer has gone.
 */
#pragma once

#include "arch/host.h"

/* Its address in the process of stopped thread @tid, or 0 if there is no room for it. */
u64 stub_install(pid_t tid);
