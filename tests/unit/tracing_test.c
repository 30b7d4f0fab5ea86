#include "lib/data/tracing.h"

#include "lib/base/log.h"
#include "lib/event/pmu.h"
#include "lib/event/tracefs.h"
#include "tests/unit/unit.h"

#define FORMAT(id, print)                                                        \
	"name: e\nID: " #id "\nformat:\n"                                        \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n" \
	"\tfield:u16 count;\toffset:2;\tsize:2;\tsigned:0;\n"                    \
	"\tfield:u8 nil;\toffset:3;\tsize:1;\tsigned:0;\n"                       \
	"\tfield:char comm[4];\toffset:4;\tsize:4;\tsigned:0;\n"                 \
	"\tfield:void * function;\toffset:8;\tsize:8;\tsigned:0;\n\nprint fmt: " print "\n"

/* libtraceevent leaks a little on formats that it does not understand. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent";
}

static int nr_warnings;

static void count_warnings(enum log_level level, const char *message __maybe_unused)
{
	nr_warnings += level == LOG_LEVEL_WARNING;
}

static struct tracing *load(const struct buffer *data)
{
	struct tracing *tracing = NULL;

	nr_warnings = 0;
	log_set_handler(count_warnings);
	assert_ok(tracing_create(data, &tracing));
	return tracing;
}

static void build(struct buffer *data, const char *first, const char *second)
{
	static const char head[] = "\027\010Dtracing0.6\0\0\10\0\20\0\0"
				   "header_page\0\0\0\0\0\0\0\0\0header_event\0\0\0\0\0\0\0\0\0"
				   "\0\0\0\0\1\0\0\0test\0\2\0\0\0";

	buffer_add(data, head, sizeof(head) - 1);
	buffer_add_u64(data, strlen(first));
	buffer_add_string(data, first);
	buffer_add_u64(data, strlen(second));
	buffer_add_string(data, second);
	buffer_add_repeated(data, 0, 16);
}

static const char *name_any(const void *context __maybe_unused, u64 *address)
{
	*address &= ~0xff;
	return "tick";
}

static bool prints(struct tracing *tracing, u8 id, size_t size, const char *expected)
{
	const u8 payload[16] = { id, 0, 42, 0, 'a', 033, 'b', 0, 0x10, 0x20 };
	__cleanup_buffer struct buffer text = {};

	tracing_format(tracing, id, (struct byte_span){ payload, size },
		       (struct function_namer){ name_any, NULL }, &text);
	return !strcmp(buffer_string(&text), expected);
}

#define assert_prints(...) assert_true(prints(__VA_ARGS__))

TEST(payloads_print_by_their_format)
{
	__cleanup_buffer struct buffer data = {};
	struct tracing *tracing;

	build(&data, FORMAT(7, "\"n=%u comm=%s\", REC->count, REC->comm"),
	      FORMAT(8, "\"%pS\", REC->function"));
	tracing = load(&data);
	assert_int_equal(nr_warnings, 0);
	assert_prints(tracing, 7, 16, "n=42 comm=a\\x1bb");
	assert_prints(tracing, 8, 16, "tick+0x10");
	assert_prints(tracing, 7, 12, "[the payload does not fit its format]");
	assert_prints(tracing, 9, 16, "");
	tracing_destroy(tracing);
}

TEST(a_format_that_kills_the_library_is_left_out)
{
	__cleanup_buffer struct buffer data = {};
	struct tracing *tracing;

	build(&data, FORMAT(7, "\"%u\", REC->count"), FORMAT(8, "\"%u\", sizeof("));
	tracing = load(&data);
	assert_prints(tracing, 7, 16, "42");
	/* Later versions of the library survive it. */
	if (nr_warnings)
		assert_prints(tracing, 8, 16, "");
	tracing_destroy(tracing);
}

TEST(a_division_by_zero_shows_the_fields_and_warns_once)
{
	__cleanup_buffer struct buffer data = {};
	struct tracing *tracing;

	build(&data, FORMAT(7, "\"%u\", 84 / REC->nil"), FORMAT(8, "\"%u\", 84 % REC->nil"));
	tracing = load(&data);
	for (int round = 0; round < 2; round++) {
		for (u8 id = 7; id <= 8; id++)
			assert_prints(
				tracing, id, 16,
				"[division by zero] count=42 nil=0 comm=ARRAY[61, 1b, 62, 00] function=0x2010");
	}
	assert_int_equal(nr_warnings, 2);
	tracing_destroy(tracing);
}

TEST(other_divisions_are_done)
{
	__cleanup_buffer struct buffer data = {};
	struct tracing *tracing;

	/* The first divides by zero in the trial; the second has no signed result. */
	build(&data, FORMAT(7, "\"%u\", 196 / REC->comm[2]"),
	      FORMAT(8, "\"%d\", 0x8000000000000000 / 0xffffffffffffffff"));
	tracing = load(&data);
	assert_prints(tracing, 7, 16, "2");
	assert_prints(tracing, 8, 16, "0");
	assert_int_equal(nr_warnings, 0);
	tracing_destroy(tracing);
}

TEST(lengths_and_indexes_stay_near_the_payload)
{
	__cleanup_buffer struct buffer data = {};
	struct tracing *tracing;

	build(&data, FORMAT(7, "\"%s\", __print_hex(REC->comm, REC->function * 65536 + 2)"),
	      FORMAT(8, "\"%s %u\", __print_array(REC->comm, REC->function * 65536 + 1, 1), "
			"REC->comm[1073741826]"));
	tracing = load(&data);
	assert_int_equal(nr_warnings, 0);
	assert_prints(tracing, 7, 16, "61 1b");
	/* The versions of libtraceevent print arrays differently. */
	assert_true(prints(tracing, 8, 16, "97 98") || prints(tracing, 8, 16, "{0x61} 98"));
	tracing_destroy(tracing);
}

TEST(data_cut_short_is_a_warning)
{
	__cleanup_buffer struct buffer data = {};
	size_t size;

	build(&data, FORMAT(7, "\"a\""), FORMAT(8, "\"b\""));
	size = data.size - sizeof(u64);
	for (data.size = 0; data.size < size; data.size += 23) {
		tracing_destroy(load(&data));
		assert_int_equal(nr_warnings, 1);
	}
}

TEST(every_format_of_this_kernel_loads)
{
	__cleanup_event_list struct event_list events = {};
	__cleanup_pmu_list struct pmu_list pmus = {};
	__cleanup_buffer struct buffer data = {};
	struct error *err = event_list_parse(&events, &pmus, "*:*");

	if (err) {
		error_destroy(err);
		pmu_list_deinit(&pmus);
		skip();
	}
	assert_ok(tracefs_describe(&events, &data));
	tracing_destroy(load(&data));
	assert_int_equal(nr_warnings, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(payloads_print_by_their_format),
		cmocka_unit_test(a_format_that_kills_the_library_is_left_out),
		cmocka_unit_test(a_division_by_zero_shows_the_fields_and_warns_once),
		cmocka_unit_test(other_divisions_are_done),
		cmocka_unit_test(lengths_and_indexes_stay_near_the_payload),
		cmocka_unit_test(data_cut_short_is_a_warning),
		cmocka_unit_test(every_format_of_this_kernel_loads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
