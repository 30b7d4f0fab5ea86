/* Text that comes from users, programs and files. */
#pragma once

#include "lib/base/buffer.h"

/* The length of the valid, printable UTF-8 character that starts @text, or 0. */
size_t text_printable_char(const char *text);

/*
 * Appends @text with each control character and each byte that is not UTF-8
 * written as \xNN, which makes it safe for a terminal and valid for JSON.
 */
void buffer_add_printable(struct buffer *buffer, const char *text);

/* The terminal columns that buffer_add_printable() fills with @text. */
size_t text_columns(const char *text);

/* buffer_add_printable() in at least @width columns: to the right, or to the left if negative. */
void buffer_add_padded(struct buffer *buffer, const char *text, int width);

/* Printable @text in exactly @width columns: padded on the right, or cut before a "~". */
void buffer_add_fitted(struct buffer *buffer, const char *text, size_t width);

/* Not strncmp(), which a sanitizer in the program would intercept under the agent. */
static inline bool text_starts_with(const char *text, const char *start)
{
	while (*start && *text == *start)
		text++, start++;
	return !*start;
}

/* Cuts the white space from both ends, in place. */
char *text_trim(char *text);

/* The next non-empty item of a comma-separated list, trimmed, or NULL. Consumes *@list. */
char *text_next_item(char **list);

/* Whether @word is one of @words, which spaces separate; with @by_prefix, whether it starts one. */
bool text_has_word(const char *words, const char *word, bool by_prefix);

/* A whole decimal or 0x number, with no sign. */
bool text_to_u64(const char *text, u64 *ret);

/* A decimal number from 0 to 100, with or without a % after it. */
bool text_to_percent(const char *text, double *ret);

/* Takes a decimal number off *@text, exactly, in billionths. */
bool text_take_billionths(const char **text, u64 *ret);

/* A number with B, K, M or G after it, or KB, KiB and so on, which are all powers of two. */
bool text_to_size(const char *text, u64 *ret);

/* A number with s, ms, us or ns after it, in nanoseconds. */
bool text_to_duration(const char *text, u64 *ret);

/* The same, or a bare number of seconds. */
bool text_to_seconds(const char *text, u64 *ret);
