#include "lib/base/number.h"

#include <math.h>

#include "lib/base/digits.h"

/* Adds the padding, and returns where the @length characters go; NULL without memory. */
static inline char *add_field(struct buffer *buffer, int length, int width)
{
	int size = max(length, abs(width));
	char *out = buffer_reserve(buffer, size + DIGITS_MAX);

	if (!out)
		return NULL;
	/* A constant size needs no call, and nearly always does. */
	memset(out, ' ', DIGITS_MAX);
	if (size > DIGITS_MAX)
		memset(out, ' ', size);
	buffer->size += size;
	return width > 0 ? out + size - length : out;
}

void buffer_add_unsigned(struct buffer *buffer, u64 value, int width)
{
	int count = digits_count(value);
	char *out = add_field(buffer, count, width);

	if (out)
		digits_padded(out, value, count);
}

void buffer_add_signed(struct buffer *buffer, s64 value, int width)
{
	u64 magnitude = value < 0 ? -(u64)value : (u64)value;
	int count = digits_count(magnitude);
	char *out = add_field(buffer, (value < 0) + count, width);

	if (!out)
		return;
	if (value < 0)
		*out++ = '-';
	digits_padded(out, magnitude, count);
}

void buffer_add_hex(struct buffer *buffer, u64 value, int width)
{
	int count = 16 - __builtin_clzll(value | 1) / 4;
	char *out = add_field(buffer, count, width);

	/* digits_hex() writes 16 characters, which may cover padding on the right. */
	if (out)
		memset(digits_hex(out, value), ' ', 16);
}

/* Leaves @extra characters at the end to the caller, and returns where they go. */
static char *add_fixed(struct buffer *buffer, u64 value, unsigned int decimals, int extra,
		       int width)
{
	u64 whole = value / digits_powers[decimals];
	int count = digits_count(whole);
	char *out = add_field(buffer, count + 1 + decimals + extra, width);

	if (!out)
		return NULL;
	out = digits_padded(out, whole, count);
	*out++ = '.';
	return digits_padded(out, value % digits_powers[decimals], decimals);
}

void buffer_add_fixed(struct buffer *buffer, u64 value, unsigned int decimals, int width)
{
	add_fixed(buffer, value, decimals, 0, width);
}

void buffer_add_percent(struct buffer *buffer, double percent, int width)
{
	char *end = add_fixed(buffer, llrint(percent * 100), 2, 1, width);

	if (end)
		*end = '%';
}

void buffer_add_seconds(struct buffer *buffer, u64 nanoseconds)
{
	buffer_add_fixed(buffer, nanoseconds, 9, 0);
	while (!buffer->failed && buffer->data[buffer->size - 1] == '0')
		buffer->size--;
	buffer->size -= !buffer->failed && buffer->data[buffer->size - 1] == '.';
}
