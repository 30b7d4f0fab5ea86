#include <inttypes.h>
#include <math.h>

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/json/json.h"
#include "lib/render/text/paragraph.h"
#include "tests/unit/unit.h"

TEST(numbers_agree_with_printf)
{
	__cleanup_buffer struct buffer ours = {}, theirs = {};
	unsigned int seed = 1;

	for (int i = 0; i < 20000; i++) {
		u64 bits = (u64)rand_r(&seed) << 33 ^ (u64)rand_r(&seed) << 8 ^ rand_r(&seed);
		u64 value = i ? bits >> rand_r(&seed) % 64 : BIT(63);
		int width = rand_r(&seed) % 61 - 30;

		ours.size = theirs.size = 0;
		buffer_add_unsigned(&ours, value, width);
		buffer_add_signed(&ours, value, width);
		buffer_add_hex(&ours, value, width);
		buffer_add_fixed(&ours, value, 6, 0);
		buffer_printf(&theirs, "%*" PRIu64 "%*" PRId64 "%*" PRIx64 "%" PRIu64 ".%06" PRIu64,
			      width, value, width, (s64)value, width, value, value / 1000000,
			      value % 1000000);
		assert_string_equal(buffer_string(&ours), buffer_string(&theirs));
	}
}

TEST(percentages_round_to_nearest)
{
	__cleanup_buffer struct buffer text = {};

	buffer_add_percent(&text, percent_of(2, 3), 8);
	buffer_add_percent(&text, 99.999, 8);
	buffer_add_percent(&text, percent_of(0, 0), 8);
	assert_string_equal(buffer_string(&text), "  66.67% 100.00%   0.00%");
}

TEST(padding_counts_columns)
{
	__cleanup_buffer struct buffer text = {};

	buffer_add_padded(&text, "日本e\xcc\x81", -7);
	buffer_add_padded(&text, "\033\xff", 9);
	assert_string_equal(buffer_string(&text), "日本e\xcc\x81   \\x1b\\xff");
}

TEST(text_is_fitted_by_columns)
{
	__cleanup_buffer struct buffer text = {};

	buffer_add_fitted(&text, "日本語", 4);
	buffer_add_fitted(&text, "日本語", 6);
	buffer_add_fitted(&text, "ab", 3);
	buffer_add_fitted(&text, "ab", 1);
	buffer_add_fitted(&text, "ab", 0);
	assert_string_equal(buffer_string(&text), "日~ 日本語ab ~");
}

TEST(a_number_is_never_wrapped_from_its_unit)
{
	static const char *const pairs[] = { "0.000 s", "32 KiB", "(15 times", "1.9 s" };
	__cleanup_buffer struct buffer text = {}, lines = {};

	for (unsigned int columns = 16; columns < 90; columns++) {
		lines.size = 0;
		buffer_add_string(
			&text,
			"Seen in ymm1 first at 0.000 s. Past 32 KiB it may save 1.9 s (15 times as fast).");
		paragraph_add(&lines, &(struct style){ .columns = columns }, &text);
		array_for_each(pair, pairs)
			assert_non_null(strstr(buffer_string(&lines), *pair));
		for (const char *line = buffer_string(&lines); *line; line = strchr(line, '\n') + 1)
			assert_in_range(strcspn(line, "\n"), 3, columns);
	}
}

TEST(json_stays_valid)
{
	__cleanup_json struct json_object *object = json_object_new_object();
	__cleanup_buffer struct buffer text = {};

	json_set_text(object, "a", "/\"\n\xc3");
	json_set_real(object, "b", NAN);
	json_set_real(object, "c", 100.0 / 3);
	buffer_add_json(&text, object, JSON_C_TO_STRING_PLAIN);
	assert_string_equal(buffer_string(&text),
			    "{\"a\":\"/\\\"\\\\x0a\\\\xc3\",\"b\":null,\"c\":33.3333333}\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_agree_with_printf),
		cmocka_unit_test(percentages_round_to_nearest),
		cmocka_unit_test(padding_counts_columns),
		cmocka_unit_test(text_is_fitted_by_columns),
		cmocka_unit_test(a_number_is_never_wrapped_from_its_unit),
		cmocka_unit_test(json_stays_valid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
