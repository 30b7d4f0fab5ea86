/*
 * A growable run of bytes. All zeros is an empty buffer.
 *
 * Running out of memory is sticky: append freely, and ask buffer_error() once
 * before the bytes are used.
 */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/error.h"

struct buffer {
	char *data;
	size_t size;
	size_t capacity;
	bool failed;
};

void buffer_deinit(struct buffer *buffer);
#define __cleanup_buffer __cleanup(buffer_deinit)

bool buffer_grow(struct buffer *buffer, size_t more);

/* Room for @more bytes at the end, or NULL. The caller adds what it wrote to ->size. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (more >= buffer->capacity - buffer->size && !buffer_grow(buffer, more))
		return NULL;
	return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	char *end = size ? buffer_reserve(buffer, size) : NULL;

	if (end) {
		memcpy(end, bytes, size);
		buffer->size += size;
	}
}

static inline void buffer_add_repeated(struct buffer *buffer, char byte, size_t count)
{
	char *end = buffer_reserve(buffer, count);

	if (end) {
		memset(end, byte, count);
		buffer->size += count;
	}
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
	buffer_add(buffer, &c, 1);
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
	buffer_add(buffer, string, strlen(string));
}

static inline void buffer_add_u32(struct buffer *buffer, u32 value)
{
	buffer_add(buffer, &value, sizeof(value));
}

static inline void buffer_add_u64(struct buffer *buffer, u64 value)
{
	buffer_add(buffer, &value, sizeof(value));
}

__printf(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
__printf(2, 0) void buffer_vprintf(struct buffer *buffer, const char *format, va_list args);

/* The contents as a C string, until the next change. */
const char *buffer_string(struct buffer *buffer);

/* Hands the contents over as a string to free(), and leaves @buffer empty. */
__must_check struct error *buffer_to_string(struct buffer *buffer, char **ret);

static inline struct error *buffer_error(const struct buffer *buffer)
{
	return buffer->failed ? &error_no_memory : NULL;
}
