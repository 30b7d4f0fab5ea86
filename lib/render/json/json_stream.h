/*
 * JSON that is written as it is made, for a line for each sample. json-c would first build a tree
 * of each, which takes ten times as long as the line itself.
 *
 * Every @key is a plain name; or NULL, for an element of an array.
 */
#pragma once

#include "lib/base/number.h"

/* Appends what must come before a value. */
static inline void stream_key(struct buffer *out, const char *key)
{
	const char last = out->size ? out->data[out->size - 1] : '\n';

	if (last != '{' && last != '[' && last != '\n')
		buffer_add_char(out, ',');
	if (!key)
		return;
	buffer_add_char(out, '"');
	buffer_add_string(out, key);
	buffer_add(out, "\":", 2);
}

/* @text is JSON already, or the bracket that starts some. */
static inline void stream_raw(struct buffer *out, const char *key, const char *text)
{
	stream_key(out, key);
	buffer_add_string(out, text);
}

static inline void stream_bool(struct buffer *out, const char *key, bool value)
{
	stream_raw(out, key, value ? "true" : "false");
}

static inline void stream_u64(struct buffer *out, const char *key, u64 value)
{
	stream_key(out, key);
	buffer_add_unsigned(out, value, 0);
}

static inline void stream_s64(struct buffer *out, const char *key, s64 value)
{
	stream_key(out, key);
	buffer_add_signed(out, value, 0);
}

/* As json_address() and json_text() have them. */
void stream_address(struct buffer *out, const char *key, u64 address);
void stream_text(struct buffer *out, const char *key, const char *text);
