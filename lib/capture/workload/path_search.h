/* Finding a program as execvp() does. Async-signal-safe: the agent uses it after vfork(). */
#pragma once

#include <linux/limits.h>

/* @search is the value of PATH, or NULL. Returns 0, or the errno that exec would give. */
int path_search(const char *name, const char *search, char ret[PATH_MAX]);
