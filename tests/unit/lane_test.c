#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "arch/lane.h"
#include "lib/base/digits.h"
#include "tests/unit/unit.h"

static const char *text(u64 bits, enum lane_type type)
{
	static char buffer[DIGITS_MAX + 1];

	*lane_format(buffer, bits, type) = '\0';
	return buffer;
}

static u64 next_random(u64 *seed)
{
	*seed ^= *seed << 13;
	*seed ^= *seed >> 7;
	*seed ^= *seed << 17;
	return *seed;
}

TEST(known_values)
{
	static const struct {
		u64 bits;
		enum lane_type type;
		enum lane_class class;
		const char *text;
	} cases[] = {
		{ 0x3ff8000000000000, LANE_F64, LANE_NORMAL, "1.5" },
		{ 0x8000000000000000, LANE_F64, LANE_ZERO, "-0" },
		{ 0xfff8000000000000, LANE_F64, LANE_NAN, "nan" },
		{ 0xfff0000000000000, LANE_F64, LANE_INF, "-inf" },
		{ 1, LANE_F64, LANE_DENORMAL, "4.9e-324" },
		{ 0x0010000000000000, LANE_F64, LANE_NORMAL, "2.2250738585072014e-308" },
		{ 0x7fefffffffffffff, LANE_F64, LANE_NORMAL, "1.7976931348623157e+308" },
		{ 0x3fb999999999999a, LANE_F64, LANE_NORMAL, "0.1" },
		{ 0x3dcccccd, LANE_F32, LANE_NORMAL, "0.1" },
		{ 0x38d1b717, LANE_F32, LANE_NORMAL, "0.0001" },
		{ 0x3727c5ac, LANE_F32, LANE_NORMAL, "1e-05" },
		{ 0x7149f2ca, LANE_F32, LANE_NORMAL, "1e+30" },
		{ 0x49742400, LANE_F32, LANE_NORMAL, "1000000" },
		{ 0x00001be0, LANE_F32, LANE_DENORMAL, "1e-41" },
		{ 0x007fffff, LANE_F32, LANE_DENORMAL, "1.1754942e-38" },
		{ 0x7f800001, LANE_F32, LANE_NAN, "nan" },
		{ 0x7bff, LANE_F16, LANE_NORMAL, "65504" },
		{ 0x8001, LANE_F16, LANE_DENORMAL, "-5.9604645e-08" },
		{ 0x7c00, LANE_F16, LANE_INF, "inf" },
		{ 0xbfc0, LANE_BF16, LANE_NORMAL, "-1.5" },
		{ 0x7fc0, LANE_BF16, LANE_NAN, "nan" },
		{ 0x80, LANE_I8, LANE_NORMAL, "-128" },
		{ 0xffff, LANE_U16, LANE_NORMAL, "65535" },
		{ 0xffffffff, LANE_I32, LANE_NORMAL, "-1" },
		{ 0x8000000000000000, LANE_I64, LANE_NORMAL, "-9223372036854775808" },
		{ UINT64_MAX, LANE_U64, LANE_NORMAL, "18446744073709551615" },
		{ 0, LANE_U32, LANE_ZERO, "0" },
	};

	array_for_each(lane, cases) {
		assert_string_equal(text(lane->bits, lane->type), lane->text);
		assert_int_equal(lane_classify(lane->bits, lane->type), lane->class);
	}
}

static void check_reads_back(u64 bits, enum lane_type type)
{
	const char *number = text(bits, type);
	double read = type == LANE_F64 ? strtod(number, NULL) : strtof(number, NULL);

	if (lane_classify(bits, type) != LANE_NAN && read != lane_value(bits, type))
		fail_msg("%s 0x%" PRIx64 " became %s", lane_type_name(type), bits, number);
}

TEST(floats_read_back)
{
	u64 seed = 1;

	for (u64 bits = 0; bits <= UINT16_MAX; bits++) {
		u64 random = next_random(&seed);

		check_reads_back(bits, LANE_F16);
		check_reads_back(bits, LANE_BF16);
		check_reads_back((u32)random, LANE_F32);
		check_reads_back(random, LANE_F64);
		check_reads_back(random >> (random & 63), LANE_F64);
	}
	/* At a power of two, the gaps to the two neighbours differ. */
	for (u64 exponent = 1; exponent < 2048; exponent++) {
		for (int step = -1; step <= 1; step++) {
			check_reads_back((exponent << 52) + step, LANE_F64);
			check_reads_back((u32)((exponent << 23) + step), LANE_F32);
		}
	}
}

TEST(hex_agrees_with_printf)
{
	char ours[DIGITS_MAX + 1], theirs[DIGITS_MAX];
	u64 seed = 2;

	for (unsigned int i = 0; i < 1000; i++) {
		u64 value = next_random(&seed) >> i % 64;

		*digits_hex(ours, value) = '\0';
		snprintf(theirs, sizeof(theirs), "%" PRIx64, value);
		assert_string_equal(ours, theirs);
		*digits_hex64(ours, value) = '\0';
		snprintf(theirs, sizeof(theirs), "%016" PRIx64, value);
		assert_string_equal(ours, theirs);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_values),
		cmocka_unit_test(floats_read_back),
		cmocka_unit_test(hex_agrees_with_printf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
