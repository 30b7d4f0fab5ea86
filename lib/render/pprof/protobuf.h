/* The two wire types of Protocol Buffers that a pprof profile needs. */
#pragma once

#include "lib/base/buffer.h"

static inline void protobuf_varint(struct buffer *out, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_add_char(out, (char)(value | 0x80));
	buffer_add_char(out, (char)value);
}

static inline void protobuf_number(struct buffer *out, unsigned int field, u64 value)
{
	protobuf_varint(out, field << 3);
	protobuf_varint(out, value);
}

static inline void protobuf_bytes(struct buffer *out, unsigned int field, const void *bytes,
				  size_t size)
{
	protobuf_varint(out, field << 3 | 2);
	protobuf_varint(out, size);
	buffer_add(out, bytes, size);
}

/* Appends @inner, a message or packed numbers, and empties it. */
static inline void protobuf_nest(struct buffer *out, unsigned int field, struct buffer *inner)
{
	protobuf_bytes(out, field, inner->data, inner->size);
	out->failed |= inner->failed;
	inner->size = 0;
}
