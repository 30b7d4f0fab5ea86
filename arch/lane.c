#include "arch/lane.h"

#include <math.h>
#include <string.h>

#include "lib/base/digits.h"

const char *lane_class_name(enum lane_class class)
{
	static const char *const names[] = { "normal", "zero", "denormal", "inf", "nan" };

	return names[class];
}

static double half_value(u16 bits)
{
	int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
	double magnitude;

	if (exponent == 0x1f)
		magnitude = fraction ? NAN : INFINITY;
	else if (exponent)
		magnitude = ldexp(0x400 + fraction, exponent - 25);
	else
		magnitude = ldexp(fraction, -24);
	return bits >> 15 ? -magnitude : magnitude;
}

double lane_value(u64 bits, enum lane_type type)
{
	union {
		u32 bits;
		float value;
	} single = { type == LANE_BF16 ? bits << 16 : bits };
	union {
		u64 bits;
		double value;
	} wide = { bits };

	switch (type) {
	case LANE_F16:
		return half_value(bits);
	case LANE_BF16:
	case LANE_F32:
		return single.value;
	case LANE_F64:
		return wide.value;
	default:
		return lane_formats[type].is_signed ? (double)lane_signed(bits, type) :
						      (double)bits;
	}
}

char *lane_format_hex(char *out, u64 bits, enum lane_type type)
{
	char digits[DIGITS_MAX], *end = digits_hex64(digits, bits);

	return mempcpy(out, end - 2 * lane_size(type), 2 * lane_size(type));
}

char *lane_format(char *out, u64 bits, enum lane_type type)
{
	if (type == LANE_F64)
		return digits_double(out, lane_value(bits, type));
	/* With a float's digits, 16-bit types read back whether a script rounds or truncates. */
	if (lane_is_float(type))
		return digits_float(out, lane_value(bits, type));
	if (lane_formats[type].is_signed && bits & lane_sign_bit(type)) {
		*out++ = '-';
		bits = -(u64)lane_signed(bits, type);
	}
	return digits_u64(out, bits);
}
