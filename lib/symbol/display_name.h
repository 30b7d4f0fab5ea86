/* Names from files, made fit to show. These return NULL without memory. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/buffer.h"

#define NAME_ELLIPSIS "..."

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

/*
 * Appends @name; if it is of C++ or Rust, in at most @max_size bytes, with NAME_ELLIPSIS for
 * what is left out. 0 is no limit.
 */
void name_add_short(struct buffer *out, const char *name, size_t max_size);

/* The length of a token at @text whose brackets or comma are none, as in "operator<"; or 0. */
size_t name_operator_length(const char *text);
