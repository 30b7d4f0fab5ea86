/*
 * Numbers as text, several times faster than printf(). As there, a positive
 * @width pads with spaces on the left and a negative one on the right.
 */
#pragma once

#include "lib/base/buffer.h"

void buffer_add_unsigned(struct buffer *buffer, u64 value, int width);
void buffer_add_signed(struct buffer *buffer, s64 value, int width);

/* Lower case, without 0x. */
void buffer_add_hex(struct buffer *buffer, u64 value, int width);

/* @value / 10^@decimals, with exactly that many decimals: 1 to 19. */
void buffer_add_fixed(struct buffer *buffer, u64 value, unsigned int decimals, int width);

/* With no more decimals than it needs. */
void buffer_add_seconds(struct buffer *buffer, u64 nanoseconds);

/* "12.34%", rounded to nearest. @width includes the sign. */
void buffer_add_percent(struct buffer *buffer, double percent, int width);

static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * part / whole : 0;
}
