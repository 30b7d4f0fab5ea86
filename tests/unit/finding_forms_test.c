/* Notes and savings, as text and as JSON. */
#include "lib/analysis/findings/fail_on.h"
#include "lib/render/finding_prose.h"
#include "lib/render/json/findings_json.h"
#include "lib/render/text/findings_text.h"
#include "tests/unit/unit.h"

static struct finding finding_of(enum finding_kind kind, bool is_note)
{
	return (struct finding){
		.kind = kind,
		.is_note = is_note,
		.event = "cpu-clock",
		.sym = "dot",
		.dso = "app",
		.srcline = "",
		.instruction = "",
		.detail = "",
		.remedy = is_note ? "" : "Vectorize it.",
		.command = "xperf annotate",
		.amount = 860000000,
		.percent = 80,
	};
}

static struct finding saving_of(u64 amount, bool is_time)
{
	struct finding finding = finding_of(FINDING_SCALAR, false);

	finding.saving = (struct saving){ "Measured.", amount, 38.1, is_time };
	return finding;
}

static void assert_saving(struct finding finding, const char *expected)
{
	__cleanup_buffer struct buffer text = {};

	finding_describe_saving(&text, &finding);
	assert_string_equal(buffer_string(&text), expected);
}

TEST(a_saving_is_said_in_time_share_and_speed)
{
	assert_saving(saving_of(410000000, true),
		      "May save: 0.41 s, 38% of the profile (1.9 times as fast here). Measured.");
	assert_saving(saving_of(410000000, false),
		      "May save: 38% of the profile (1.9 times as fast here). Measured.");
	assert_saving(saving_of(30000000, true), "Costs next to nothing on this CPU. Measured.");
}

TEST(notes_follow_the_findings_and_are_none)
{
	struct finding items[] = { saving_of(410000000, true), finding_of(FINDING_NAN, true) };
	struct findings both = { .items = items, .nr = 2 }, note = { .items = items + 1, .nr = 1 };
	__cleanup_buffer struct buffer text = {};
	const struct style style = {};
	const char *at;

	findings_render(&text, &style, &both);
	assert_non_null(at = strstr(buffer_string(&text), "# Findings\n\nscalar"));
	assert_non_null(at = strstr(at, "\n  May save: "));
	assert_non_null(at = strstr(at, "\n  Remedy: "));
	assert_non_null(at = strstr(at, "\n\n# Notes\n\nnan"));
	assert_null(strstr(at, "Remedy"));

	text.size = 0;
	findings_render(&text, &style, &note);
	assert_non_null(strstr(buffer_string(&text), "# Findings: none\n\n# Notes\n"));
}

static const char *json_at(struct json_object *object, const char *pointer)
{
	struct json_object *found;

	return json_pointer_get(object, pointer, &found) ? NULL : json_object_get_string(found);
}

TEST(json_keeps_notes_apart)
{
	struct finding items[] = { saving_of(430000000, true), saving_of(0, false),
				   finding_of(FINDING_NAN, true) };
	__cleanup_json struct json_object *object = json_object_new_object();

	findings_set_json(object, &(struct findings){ .items = items, .nr = ARRAY_SIZE(items) });
	assert_float_equal(strtod(json_at(object, "/findings/0/saving/seconds"), NULL), 0.43, 1e-6);
	assert_float_equal(strtod(json_at(object, "/findings/0/saving/speedup"), NULL), 2, 1e-6);
	assert_string_equal(json_at(object, "/findings/1/saving/basis"), "Measured.");
	assert_null(json_at(object, "/findings/1/saving/seconds"));
	assert_null(json_at(object, "/findings/2"));
	assert_string_equal(json_at(object, "/notes/0/kind"), "nan");
	assert_null(json_at(object, "/notes/0/saving"));
}

TEST(a_note_fails_only_by_name)
{
	struct finding note = finding_of(FINDING_FP_MODE, true);
	const struct findings findings = { .items = &note, .nr = 1 };
	struct fail_on rules = {};
	double percent;

	assert_ok(fail_on_parse(&rules, "any"));
	assert_false(fail_on_applies(&rules, &findings, FINDING_FP_MODE, &percent));
	assert_ok(fail_on_parse(&rules, "fp-mode"));
	assert_true(fail_on_applies(&rules, &findings, FINDING_FP_MODE, &percent));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_saving_is_said_in_time_share_and_speed),
		cmocka_unit_test(notes_follow_the_findings_and_are_none),
		cmocka_unit_test(json_keeps_notes_apart),
		cmocka_unit_test(a_note_fails_only_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
