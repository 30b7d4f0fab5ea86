/* A descriptor that lacks a part would never fire, or would print nothing. */
#include "lib/analysis/findings/kind_table.h"
#include "tests/unit/unit.h"

TEST(each_kind_has_its_text)
{
	for_each_bit(kind, ALL_FINDING_KINDS) {
		const struct kind_descriptor *descriptor = finding_kinds[kind];

		assert_non_null(descriptor->seen);
		assert_true(descriptor->remedy || descriptor->advise || descriptor->judge);
	}
}

TEST(each_kind_has_one_way_to_be_found)
{
	for_each_bit(kind, ALL_FINDING_KINDS) {
		const struct kind_descriptor *descriptor = finding_kinds[kind];
		const struct kind_tracker *tracker = descriptor->tracker;
		const bool by_threshold = descriptor->threshold.of_function > 0;

		assert_int_equal(
			by_threshold + !!descriptor->judge + !!descriptor->conclude + !!tracker, 1);
		if (by_threshold)
			assert_true(descriptor->detect && descriptor->threshold.of_event > 0);
		if (by_threshold || descriptor->judge)
			assert_int_equal(descriptor->scope, SCOPE_FUNCTION);
		if (tracker)
			assert_true(tracker->state_size && tracker->add && tracker->merge &&
				    tracker->conclude && tracker->deinit);
	}
}

/* The page makes a class of each name. */
TEST(each_name_is_a_word_of_its_own)
{
	for_each_bit(kind, ALL_FINDING_KINDS) {
		const char *name = finding_kind_name(kind);
		enum finding_kind parsed;

		assert_int_equal(strspn(name, "abcdefghijklmnopqrstuvwxyz-"), strlen(name));
		assert_string_not_equal(name, "any");
		assert_ok(finding_kind_parse(name, &parsed));
		assert_int_equal(parsed, kind);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_has_its_text),
		cmocka_unit_test(each_kind_has_one_way_to_be_found),
		cmocka_unit_test(each_name_is_a_word_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
