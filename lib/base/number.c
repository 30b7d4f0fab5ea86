#include "lib/base/number.h"

#include <math.h>

/* Digits are written backwards from the middle, so that a copy of fixed size stays inside. */
enum {
	MAX_LENGTH = 24,
};

static const char digit_pairs[] = "00010203040506070809101112131415161718192021222324"
				  "25262728293031323334353637383940414243444546474849"
				  "50515253545556575859606162636465666768697071727374"
				  "75767778798081828384858687888990919293949596979899";

static char *prepend_decimal(char *at, u64 value)
{
	for (; value >= 100; value /= 100)
		at = memcpy(at - 2, digit_pairs + value % 100 * 2, 2);
	memcpy(at - 2, digit_pairs + value * 2, 2);
	return at - (value < 10 ? 1 : 2);
}

static char *prepend_fixed(char *at, u64 value, unsigned int decimals)
{
	for (; decimals; decimals--, value /= 10)
		*--at = '0' + value % 10;
	*--at = '.';
	return prepend_decimal(at, value);
}

static inline void add_aligned(struct buffer *buffer, const char *start, const char *end, int width)
{
	size_t length = end - start, total = max(length, (size_t)abs(width));
	char *out = buffer_reserve(buffer, total + MAX_LENGTH);

	if (!out)
		return;
	if (width > (int)length) {
		memset(out, ' ', total - length);
		out += total - length;
	}
	memcpy(out, start, MAX_LENGTH);
	if (-width > (int)length)
		memset(out + length, ' ', total - length);
	buffer->size += total;
}

void buffer_add_unsigned(struct buffer *buffer, u64 value, int width)
{
	char text[2 * MAX_LENGTH], *end = text + MAX_LENGTH;

	add_aligned(buffer, prepend_decimal(end, value), end, width);
}

void buffer_add_signed(struct buffer *buffer, s64 value, int width)
{
	char text[2 * MAX_LENGTH], *end = text + MAX_LENGTH;
	char *start = prepend_decimal(end, value < 0 ? -(u64)value : (u64)value);

	if (value < 0)
		*--start = '-';
	add_aligned(buffer, start, end, width);
}

void buffer_add_hex(struct buffer *buffer, u64 value, int width)
{
	char text[2 * MAX_LENGTH], *end = text + MAX_LENGTH, *start = end;

	do
		*--start = "0123456789abcdef"[value % 16];
	while (value /= 16);
	add_aligned(buffer, start, end, width);
}

void buffer_add_fixed(struct buffer *buffer, u64 value, unsigned int decimals, int width)
{
	char text[2 * MAX_LENGTH], *end = text + MAX_LENGTH;

	add_aligned(buffer, prepend_fixed(end, value, decimals), end, width);
}

void buffer_add_percent(struct buffer *buffer, double percent, int width)
{
	char text[2 * MAX_LENGTH], *end = text + MAX_LENGTH;

	end[-1] = '%';
	add_aligned(buffer, prepend_fixed(end - 1, llrint(percent * 100), 2), end, width);
}
