/*
 * The JIT functions of one process whose code the recorder saved. They come while
 * samples are being resolved, but each before any sample of its time or later.
 */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/symbol/jit.h"

DEFINE_INTEGER_MAP(granule_map, const struct captured_link *);

/* All zeros is empty. */
struct captured_code {
	struct granule_map granules; /* the functions in each part of memory, the newest first */
	const struct jit_function *newest;
	size_t room; /* after its code */
	struct arena arena;
};

void captured_code_deinit(struct captured_code *captured);

/* Copies @code. If it @continues the function before, the two become one. */
__must_check struct error *captured_code_add(struct captured_code *captured, u64 address,
					     struct byte_span code, u64 time, bool continues);

/* From @time on, nothing is known of where @function was. */
__must_check struct error *captured_code_drop(struct captured_code *captured,
					      const struct jit_function *function, u64 time);

struct jit_match captured_code_find(const struct captured_code *captured, u64 address, u64 time);
