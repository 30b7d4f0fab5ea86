/* Changes to a 64-bit process that is stopped after an exec, before its first instruction. */
#pragma once

#include <sys/types.h>

#include "lib/base/util.h"

/* Appends @entries, each with its NUL, to its environment. On failure nothing has changed. */
bool tracee_extend_environment(pid_t pid, const char *entries, size_t size);

/*
 * Has it exec the same program again once it runs. After a detach, that gives
 * it the privileges that the kernel withheld because it was traced.
 */
bool tracee_exec_again(pid_t pid);
