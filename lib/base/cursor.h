/*
 * Bounds-checked reading of binary input. An overrun is sticky: reads yield 0
 * or NULL from then on, so parse on and test ->overrun once.
 */
#pragma once

#include <string.h>

#include "lib/base/util.h"

struct cursor {
	const u8 *at;
	const u8 *end;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = (const u8 *)bytes + size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline const void *cursor_bytes(struct cursor *cursor, u64 size)
{
	const u8 *start = cursor->at;

	if (size > cursor_left(cursor)) {
		cursor->at = cursor->end;
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += size;
	return start;
}

static inline const void *cursor_array(struct cursor *cursor, u64 count, u64 item_size)
{
	u64 size;

	return cursor_bytes(cursor,
			    __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline u16 cursor_u16(struct cursor *cursor)
{
	const unaligned_u16 *value = cursor_bytes(cursor, sizeof(*value));

	return value ? *value : 0;
}

static inline u32 cursor_u32(struct cursor *cursor)
{
	const unaligned_u32 *value = cursor_bytes(cursor, sizeof(*value));

	return value ? *value : 0;
}

static inline u64 cursor_u64(struct cursor *cursor)
{
	const unaligned_u64 *value = cursor_bytes(cursor, sizeof(*value));

	return value ? *value : 0;
}

/* A string with its NUL; "" if the input ends first. */
static inline const char *cursor_string(struct cursor *cursor)
{
	return cursor_bytes(cursor, strnlen((const char *)cursor->at, cursor_left(cursor)) + 1) ?:
												  "";
}
