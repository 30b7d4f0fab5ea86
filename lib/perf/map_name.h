/* What the name in an MMAP record says of its memory. */
#pragma once

#include <string.h>

#include "lib/base/util.h"

/* Whether code in it is a JIT's. So it is in a memfd, unless that has a build id. */
static inline bool map_is_anonymous(const char *name, bool has_build_id)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[anon",  "[heap]",    "[stack" };

	array_for_each(prefix, prefixes) {
		if (!strncmp(name, *prefix, strlen(*prefix)))
			return true;
	}
	return !has_build_id && !strncmp(name, "/memfd:", 7) && strncmp(name, "/memfd:xperf-", 13);
}
