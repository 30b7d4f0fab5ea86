/*
 * Numbers as text, for output where printf would take most of the time. Each
 * function returns the end of what it wrote, and adds no NUL.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "lib/base/util.h"

/* The room that any of these may need. */
enum {
	DIGITS_MAX = 32
};

extern const u64 digits_powers[20];  /* of ten */
extern const char digits_pairs[200]; /* "00" to "99" */

/* In decimal. 1233 / 4096 is log10(2), so the guess from the bits is at most one short. */
static inline unsigned int digits_count(u64 value)
{
	unsigned int guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + ((value | 1) >= digits_powers[guess]);
}

/* Exactly @count decimal digits, which must be enough. */
static inline char *digits_padded(char *out, u64 value, unsigned int count)
{
	char *at = out + count;

	for (; at - out >= 2; value /= 100)
		at = memcpy(at - 2, digits_pairs + value % 100 * 2, 2);
	if (at > out)
		*out = '0' + value;
	return out + count;
}

static inline char *digits_u64(char *out, u64 value)
{
	return digits_padded(out, value, digits_count(value));
}

/* Exactly 16 digits. */
static inline char *digits_hex64(char *out, u64 value)
{
	typedef u8 bytes_8 __attribute__((vector_size(8)));
	typedef u16 pairs_8 __attribute__((vector_size(16)));
	typedef s8 chars_16 __attribute__((vector_size(16)));
	/* Spread the nibbles over a byte each, then make characters of all at once. */
	pairs_8 bytes = __builtin_convertvector((bytes_8)htobe64(value), pairs_8);
	chars_16 digits = (chars_16)(bytes >> 4 | (bytes & 0xf) << 8);

	digits += '0' + ((digits > 9) & ('a' - '0' - 10));
	return mempcpy(out, &digits, sizeof(digits));
}

/* With no leading zeros. */
static inline char *digits_hex(char *out, u64 value)
{
	unsigned int zeros = __builtin_clzll(value | 1) / 4;

	digits_hex64(out, value << 4 * zeros);
	return out + 16 - zeros;
}

/* In the style of %g, with few digits but enough to read back as @value. Any NaN is "nan". */
char *digits_float(char *out, float value);
char *digits_double(char *out, double value);
