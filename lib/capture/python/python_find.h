/* Finds the interpreter in a running process, through its files. */
#pragma once

#include <string.h>
#include <sys/types.h>

#include "lib/capture/python/layout.h"

/* It may be in the program itself, or in a library with such a path. */
static inline bool path_is_libpython(const char *path)
{
	return !strncmp(basename(path), "libpython", strlen("libpython"));
}

struct python_runtime python_find(pid_t pid);
