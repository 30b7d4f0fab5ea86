/* What an executable's file says about the capture paths that would do it no harm. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "lib/base/util.h"

struct program {
	/* Each is NULL, or says why not, to follow "it". */
	const char *no_agent;
	const char *no_tracer;
	bool gains_privilege;		  /* which it would not get under ptrace */
	char first_library[NAME_MAX + 1]; /* one that insists on being loaded first, or "" */
};

/* Looks at @path, or at its interpreter if it is a script, as process @pid would find that. */
void exe_inspect(const char *path, pid_t pid, struct program *ret);

/* Takes the libraries of an LD_PRELOAD into account. */
void program_add_preload(struct program *program, const char *libraries);
