#include "lib/base/number.h"

#include <math.h>

#include "lib/base/digits.h"

/* Room for a number that will be given to align(). */
static inline char *reserve(struct buffer *buffer, int width)
{
	return buffer_reserve(buffer, 1 + DIGITS_MAX + abs(width));
}

/* Adds what was written up to @end to the buffer, with its padding. */
static inline void align(struct buffer *buffer, char *end, int width)
{
	char *start = buffer->data + buffer->size;
	int length = end - start, padding = max(abs(width) - length, 0);

	if (padding && width > 0)
		memmove(start + padding, start, length);
	if (padding)
		memset(width > 0 ? start : end, ' ', padding);
	buffer->size += length + padding;
}

static char *digits_fixed(char *out, u64 value, unsigned int decimals)
{
	char *end = digits_u64(out, value);
	int zeros = (int)decimals + 1 - (int)(end - out);

	if (zeros > 0) {
		memmove(out + zeros, out, end - out);
		memset(out, '0', zeros);
		end += zeros;
	}
	memmove(end - decimals + 1, end - decimals, decimals);
	*(end - decimals) = '.';
	return end + 1;
}

void buffer_add_unsigned(struct buffer *buffer, u64 value, int width)
{
	char *out = reserve(buffer, width);

	if (out)
		align(buffer, digits_u64(out, value), width);
}

void buffer_add_signed(struct buffer *buffer, s64 value, int width)
{
	char *out = reserve(buffer, width);

	if (!out)
		return;
	if (value < 0)
		*out++ = '-';
	align(buffer, digits_u64(out, value < 0 ? -(u64)value : (u64)value), width);
}

void buffer_add_hex(struct buffer *buffer, u64 value, int width)
{
	char *out = reserve(buffer, width);

	if (out)
		align(buffer, digits_hex(out, value), width);
}

void buffer_add_fixed(struct buffer *buffer, u64 value, unsigned int decimals, int width)
{
	char *out = reserve(buffer, width);

	if (out)
		align(buffer, digits_fixed(out, value, decimals), width);
}

void buffer_add_percent(struct buffer *buffer, double percent, int width)
{
	char *out = reserve(buffer, width);

	if (out)
		align(buffer, mempcpy(digits_fixed(out, llrint(percent * 100), 2), "%", 1), width);
}
