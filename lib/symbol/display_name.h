/* Names from files, made fit to show. These return NULL without memory. */
#pragma once

#include "lib/base/arena.h"

enum {
	NAME_MAX_LENGTH = 65536 /* longer names are cut */
};

/* A name as its file has it: any bytes, with no NUL after them. */
struct raw_name {
	const char *text;
	size_t length;
};

const char *name_printable(struct arena *arena, struct raw_name name);

/* The same, with a C++ or Rust name demangled as perf does it: no parameters and no hash. */
const char *name_demangled(struct arena *arena, struct raw_name name);

struct raw_name raw_name_of(const char *string);
