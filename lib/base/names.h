/* A list that owns its strings. All zeros is an empty one. */
#pragma once

#include "lib/base/cleanup.h"
#include "lib/base/vector.h"

struct names {
	VECTOR(char *);
};

void names_deinit(struct names *names);
#define __cleanup_names __cleanup(names_deinit)

__must_check __printf(2, 3) struct error *names_add(struct names *names, const char *format, ...);

/* Fills @names with a directory's visible entries, sorted; none if there is no such directory. */
__must_check __printf(2, 3) struct error *names_in_directory(struct names *names,
							     const char *path_format, ...);
