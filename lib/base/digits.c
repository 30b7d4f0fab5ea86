#include "lib/base/digits.h"

#include <float.h>
#include <math.h>
#include <pthread.h>

const u64 digits_powers[20] = { 1,
				10,
				100,
				1000,
				10000,
				100000,
				1000000,
				10000000,
				100000000,
				1000000000,
				UINT64_C(10000000000),
				UINT64_C(100000000000),
				UINT64_C(1000000000000),
				UINT64_C(10000000000000),
				UINT64_C(100000000000000),
				UINT64_C(1000000000000000),
				UINT64_C(10000000000000000),
				UINT64_C(100000000000000000),
				UINT64_C(1000000000000000000),
				UINT64_C(10000000000000000000) };

const char digits_pairs[200] = "00010203040506070809101112131415161718192021222324"
			       "25262728293031323334353637383940414243444546474849"
			       "50515253545556575859606162636465666768697071727374"
			       "75767778798081828384858687888990919293949596979899";

/* digits * 10^exponent */
struct decimal {
	u64 digits;
	int exponent;
};

_Static_assert(LDBL_MANT_DIG >= 64, "scaling a double needs spare bits");

enum {
	SCALED_DIGITS = 17,
	MIN_POWER = -292,
	MAX_POWER = 342,
};

static long double powers_of_ten[MAX_POWER - MIN_POWER + 1];

static void compute_powers(void)
{
	for (int power = MIN_POWER; power <= MAX_POWER; power++)
		powers_of_ten[power - MIN_POWER] = powl(10, power);
}

/*
 * The C library has no shortest form, and trying precisions with printf and
 * strtod is 20 times slower than this: scale the number to 18 digits, then drop
 * digits while one of the shorter numbers lies strictly between the midpoints
 * to its neighbours. Two digits always stay, since 5e-324 for 4.9e-324 misleads.
 */
static struct decimal shorten(double value, int precision, int min_exponent)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int exponent;
	bool closer_below = frexp(value, &exponent) == 0.5 && exponent > min_exponent;
	int power = SCALED_DIGITS - (int)floor((exponent - 1) * (M_LN2 / M_LN10));
	long double scaled, reach;
	u64 low, high, unit = 1, digits;

	pthread_once(&once, compute_powers);
	scaled = value * powers_of_ten[power - MIN_POWER];
	reach = ldexpl(powers_of_ten[power - MIN_POWER],
		       max(exponent, min_exponent) - precision - 1);
	/* The scaling errs by less than 1. */
	low = (u64)(scaled - (closer_below ? reach / 2 : reach)) + 2;
	high = (u64)(scaled + reach) - 1;
	for (digits = scaled; digits >= 100 && (low + 9) / 10 <= high / 10; digits /= 10) {
		low = (low + 9) / 10;
		high /= 10;
		unit *= 10;
		power--;
	}
	digits = ((u64)scaled + unit / 2) / unit;
	digits = min(max(digits, low), high);
	for (; digits % 10 == 0; digits /= 10)
		power--;
	return (struct decimal){ digits, -power };
}

static char *add_with_point(char *out, const char *digits, int count, int before_point)
{
	out = mempcpy(out, digits, before_point);
	if (count > before_point)
		*out++ = '.';
	return mempcpy(out, digits + before_point, count - before_point);
}

static char *add_decimal(char *out, struct decimal number)
{
	char digits[DIGITS_MAX];
	int count = digits_u64(digits, number.digits) - digits;
	int magnitude = number.exponent + count - 1;

	if (magnitude >= 0 && magnitude < count)
		return add_with_point(out, digits, count, magnitude + 1);
	if (magnitude >= -4 && magnitude < 0)
		return mempcpy(mempcpy(out, "0.000", 1 - magnitude), digits, count);
	out = add_with_point(out, digits, count, 1);
	out = mempcpy(out, magnitude < 0 ? "e-0" : "e+0",
		      magnitude > -10 && magnitude < 10 ? 3 : 2);
	return digits_u64(out, magnitude < 0 ? -magnitude : magnitude);
}

static char *add_real(char *out, double value, int precision, int min_exponent)
{
	if (isnan(value))
		return mempcpy(out, "nan", 3);
	if (signbit(value))
		*out++ = '-';
	value = fabs(value);
	if (isinf(value))
		return mempcpy(out, "inf", 3);
	if (value <= UINT32_MAX && value == (u32)value)
		return digits_u64(out, (u32)value);
	return add_decimal(out, shorten(value, precision, min_exponent));
}

char *digits_float(char *out, float value)
{
	return add_real(out, value, FLT_MANT_DIG, FLT_MIN_EXP);
}

char *digits_double(char *out, double value)
{
	return add_real(out, value, DBL_MANT_DIG, DBL_MIN_EXP);
}
