/* What a JIT compiler has told profilers: a perf map, a jitdump, or both. All zeros is nothing. */
#pragma once

#include "lib/perf/sample.h"
#include "lib/symbol/symbol_table.h"

#define JIT_MAX_FILE_SIZE (UINT64_C(16) << 30)

/* It points into the file that it came from. */
struct jit_function {
	struct raw_symbol symbol;
	u64 time;	       /* when it came to its address; 0 in a perf map */
	struct byte_span code; /* the rest is empty in a perf map */
	struct byte_span lines;
	u64 lines_start; /* what they call the function's first byte */
};

struct jit_code {
	VECTOR(struct jit_function) functions;
	struct ranges ranges; /* the values index functions */
	u64 clock_lead;	      /* of the samples' times over a jitdump's */
};

struct jit_match {
	const struct jit_function *function; /* NULL if none was ever there */
	u64 since;			     /* the first and last time for which this holds */
	u64 until;
};

void jit_code_deinit(struct jit_code *jit);

/* These keep what is whole of a damaged file, and return an error too. */
__must_check struct error *jit_code_add_perf_map(struct jit_code *jit, struct byte_span text);
__must_check struct error *jit_code_add_jitdump(struct jit_code *jit, struct byte_span bytes);

/* Call after adding, before a lookup. */
__must_check struct error *jit_code_finish(struct jit_code *jit);

struct jit_match jit_code_find(const struct jit_code *jit, u64 address, u64 time);

/* The source file at @address, or NULL. */
const char *jit_function_line(const struct jit_function *function, u64 address, u32 *ret_line);
