/* What the libFuzzer targets share. Each NAME_fuzz.c is one; tests/fuzz/run seeds and runs it. */
#pragma once

#include "lib/base/buffer.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* For what must hold whatever the input is. */
#define require(condition)                                                              \
	do {                                                                            \
		if (!(condition)) {                                                     \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
			abort();                                                        \
		}                                                                       \
	} while (0)

/* Consumes @err. */
static inline bool succeeds(struct error *err)
{
	bool ok = !err;

	error_destroy(err);
	return ok;
}

/* Nothing in @text but tabs and newlines may steer a terminal. */
static inline void require_printable(const struct buffer *text)
{
	for (size_t i = 0; i < text->size; i++)
		require((u8)text->data[i] >= ' ' || text->data[i] == '\t' || text->data[i] == '\n');
}
