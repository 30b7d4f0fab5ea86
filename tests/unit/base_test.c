#include <errno.h>

#include "lib/base/cursor.h"
#include "lib/base/hash_map.h"
#include "lib/base/text.h"
#include "lib/base/vector.h"
#include "tests/unit/unit.h"

DEFINE_INTEGER_MAP(number_map, u64);

TEST(hash_map_agrees_with_an_array)
{
	struct number_map map = {};
	u64 expected[500] = {};
	unsigned int seed = 1;

	for (u64 step = 1; step < 50000; step++) {
		u64 key = rand_r(&seed) % ARRAY_SIZE(expected);
		const u64 *found = number_map_find(&map, key);

		assert_int_equal(found ? *found : 0, expected[key]);
		expected[key] = rand_r(&seed) % 3 ? step : 0;
		if (expected[key])
			*number_map_get(&map, key) = step;
		else
			number_map_remove(&map, key);
	}
	hash_map_for_each(entry, &map)
		assert_int_equal(entry->value, expected[entry->key]);
	number_map_deinit(&map);
}

TEST(vector_keeps_its_items_as_it_grows)
{
	VECTOR(int) numbers = {};
	int next = 0;

	for (int i = 0; i < 1000; i++)
		assert_ok(vector_append(&numbers, i));
	vector_for_each(number, &numbers)
		assert_int_equal(*number, next++);
	assert_int_equal(next, 1000);
	vector_deinit(&numbers);
}

TEST(extending_a_vector_adds_zeros_and_never_shrinks_it)
{
	VECTOR(int) numbers = {};

	assert_ok(vector_append(&numbers, 7));
	assert_ok(vector_append(&numbers, 8));
	numbers.nr = 1;
	assert_ok(vector_extend(&numbers, 100));
	assert_ok(vector_extend(&numbers, 3));
	assert_int_equal(numbers.nr, 100);
	for (size_t i = 0; i < numbers.nr; i++)
		assert_int_equal(numbers.items[i], i ? 0 : 7);
	vector_deinit(&numbers);
}

TEST(cursor_overrun_is_sticky)
{
	struct cursor in = cursor_over("\1\0\0\0abc", 7);

	assert_int_equal(cursor_u32(&in), 1);
	assert_null(cursor_array(&in, BIT(63), 2));
	assert_int_equal(cursor_u16(&in), 0);
	assert_true(in.overrun);
}

TEST(control_characters_and_bad_utf8_are_escaped)
{
	__cleanup_buffer struct buffer out = {};

	buffer_add_printable(&out, "a\033[2J \xc3\xa9\xc2\x9b\xff\n");
	assert_string_equal(buffer_string(&out), "a\\x1b[2J \xc3\xa9\\xc2\\x9b\\xff\\x0a");
}

TEST(errors_gain_context_and_advice)
{
	assert_error(
		error_advise(error_wrap(error_system(ENOENT, "open '%s'", "f"), "start"), "retry"),
		"start: open 'f': No such file or directory; retry");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hash_map_agrees_with_an_array),
		cmocka_unit_test(vector_keeps_its_items_as_it_grows),
		cmocka_unit_test(extending_a_vector_adds_zeros_and_never_shrinks_it),
		cmocka_unit_test(cursor_overrun_is_sticky),
		cmocka_unit_test(control_characters_and_bad_utf8_are_escaped),
		cmocka_unit_test(errors_gain_context_and_advice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
