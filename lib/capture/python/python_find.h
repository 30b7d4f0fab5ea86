/* Finds the interpreter in a running process, through its files. */
#pragma once

#include <fnmatch.h>
#include <string.h>
#include <sys/types.h>

#include "lib/capture/python/layout.h"

/* It may be in the program itself; or in a library, or a program that ld.so runs, of such a path.
 */
static inline bool path_may_be_python(const char *path)
{
	return !fnmatch("?(lib)python*", basename(path), FNM_EXTMATCH);
}

struct python_runtime python_find(pid_t pid);
