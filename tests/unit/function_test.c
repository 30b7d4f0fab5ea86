/* The bounds of functions from their instructions, and their names made short. */
#include <stdlib.h>

#include "arch/arch.h"
#include "arch/function_sweep.h"
#include "lib/symbol/captured_code.h"
#include "lib/symbol/display_name.h"
#include "tests/unit/assemble.h"
#include "tests/unit/unit.h"

static struct machine_code code_of(struct byte_span bytes)
{
	return (struct machine_code){ arch_x86.insns, bytes, false };
}

/* @expected lists the offsets of all functions, as "0-3 16-20". */
static void assert_functions(struct byte_span bytes, const char *expected)
{
	const struct machine_code code = code_of(bytes);
	__cleanup_buffer struct buffer found = {};

	for (struct code_extent function = function_sweep(&code, 0); function.start < function.end;
	     function = function_sweep(&code, function.end))
		buffer_printf(&found, "%s%zu-%zu", found.size ? " " : "", function.start,
			      function.end);
	assert_string_equal(buffer_string(&found), expected);
}

TEST(a_function_ends_where_no_branch_leads_on)
{
	assert_functions(ASSEMBLE("push rax; ret; push rbx; ret"), "0-2 2-4");
	assert_functions(ASSEMBLE("jz 1f; ret; nop; 1: ret; nop; nop; push rax; ret"), "0-5 7-9");
	assert_functions(ASSEMBLE("jmp 2f; 1: push rax; 2: jnz 1b; ret"), "0-6");
	assert_functions(ASSEMBLE("1: push rax; jmp 1b; int3; ret"), "0-3 4-5");
	assert_functions(ASSEMBLE("1: jmp 1b+1000; ret"), "0-5 5-6");
	assert_functions(ASSEMBLE("jz 1f; ret; 1: ud2; ret"), "0-5 5-6");
}

TEST(a_jump_table_reaches_as_far_as_any_fill)
{
	assert_functions(ASSEMBLE("jmp rax; push rax; ret; push rbx; ret; int3; ret"), "0-6 7-8");
}

TEST(fill_belongs_to_no_function)
{
	assert_functions(ASSEMBLE(".fill 3; push rbp; ret; .fill 5; push rbp; ret"), "3-5 10-12");
	assert_functions(ASSEMBLE("jz 1f; ret; .fill 16, 1, 0xcc; 1: ret"), "0-3 19-20");
	assert_functions(ASSEMBLE(".fill 40"), "");
}

TEST(a_seam_tells_a_start_from_a_second_entry)
{
	struct machine_code code =
		code_of(ASSEMBLE("push rax; push rbx; nop; ret; nop; 1: call 1b; ret"));
	static const enum code_seam seams[] = { SEAM_APART, SEAM_NONE,	SEAM_NONE,   SEAM_UNCLEAR,
						SEAM_APART, SEAM_APART, SEAM_UNCLEAR };

	array_for_each(seam, seams)
		assert_int_equal(code_seam_at(&code, seam - seams), *seam);
	assert_int_equal(code_seam_at(&code, 10), SEAM_UNCLEAR);
}

TEST(a_stub_is_apart_from_the_function_that_it_runs_into)
{
	struct machine_code code = code_of(
		ASSEMBLE("push 1; jmp 1f; .fill 12, 1, 0x90; push 2; .fill 14, 1, 0x90; 1: ret"));

	assert_int_equal(function_after_stub(&code, 16, 0x1010), 32);
	assert_int_equal(function_after_stub(&code, 16, 0x1011), 16);
	assert_int_equal(function_after_stub(&code, 0, 0x1000), 0);
}

static size_t start_around(struct byte_span bytes, size_t at)
{
	const struct machine_code code = code_of(bytes);

	return function_sweep_around(&code, at).start;
}

TEST(pointers_before_a_function_are_no_part_of_it)
{
	const struct byte_span headed = ASSEMBLE(
		".fill 16; .quad 0x2d958080951, 0x14b6ee3cb661; push rbp; mov rbp, rsp; leave; ret");
	/* Each of these instructions looks like a pointer. */
	const struct byte_span plain = ASSEMBLE(
		".fill 16; vmovups ymm0, [rdi + 0x100]; vmovups ymm1, [rdi + 0x120]; nop; ret");

	assert_int_equal(start_around(headed, 33), 32);
	assert_int_equal(start_around(plain, 33), 16);
}

TEST(in_any_bytes_a_function_holds_its_address)
{
	static const u8 likely[] = { 0, 0, 0xc3, 0x90, 0xcc, 0xeb, 0x74, 0xff, 0xe0 };
	u8 bytes[256];
	const struct machine_code code = code_of((struct byte_span){ bytes, sizeof(bytes) });
	size_t nr_found = 0;

	srandom(11);
	for (int round = 0; round < 2000; round++) {
		size_t at = random() % sizeof(bytes);
		struct code_extent function;

		array_for_each(byte, bytes)
			*byte = random() % 4 ? random() : likely[random() % sizeof(likely)];
		function = function_sweep_around(&code, at);
		nr_found += function.start < function.end;
		if (function.start < function.end) {
			assert_in_range(at, function.start, function.end - 1);
			assert_true(function.end <= sizeof(bytes));
		}
	}
	assert_true(nr_found > 1000);
}

TEST(captured_code_holds_from_its_time_on_and_may_come_in_parts)
{
	__cleanup(captured_code_deinit) struct captured_code captured = {};
	static const char text[] = "abcdefghijklmnopqrstuvwxyz";
	const u64 start = (16 << 10) - 5;
	struct jit_match match;

	for (size_t i = 0; i < 26; i += 2)
		assert_ok(captured_code_add(&captured, start + i,
					    (struct byte_span){ (const u8 *)text + i, 2 }, 10, i));
	assert_ok(captured_code_add(&captured, start + 26, (struct byte_span){ (const u8 *)"!", 1 },
				    15, false));
	assert_ok(captured_code_add(&captured, start, (struct byte_span){ (const u8 *)"new", 3 },
				    20, false));

	match = captured_code_find(&captured, start, 9);
	assert_true(!match.function && match.until == 9);
	match = captured_code_find(&captured, start, 19);
	assert_true(match.since == 10 && match.until == 19);
	assert_int_equal(match.function->code.size, 26);
	assert_memory_equal(match.function->code.data, text, 26);
	assert_ptr_equal(captured_code_find(&captured, start + 25, 30).function, match.function);
	assert_int_equal(captured_code_find(&captured, start + 26, 30).function->code.size, 1);
	assert_int_equal(captured_code_find(&captured, start, 20).function->code.size, 3);

	assert_ok(captured_code_drop(&captured, match.function, 40));
	assert_null(captured_code_find(&captured, start + 25, 40).function);
	assert_int_equal(captured_code_find(&captured, start + 25, 39).until, 39);
}

static void assert_short(const char *name, size_t max_size, const char *expected)
{
	__cleanup_buffer struct buffer text = {};

	name_add_short(&text, name, max_size);
	assert_string_equal(buffer_string(&text), expected);
}

TEST(a_name_loses_its_deepest_arguments_first)
{
	const char *name = "ns::dot<vec<float, sixteen_lanes>, int>::run";

	assert_short(name, 0, name);
	assert_short(name, strlen(name), name);
	assert_short(name, 30, "ns::dot<vec<...>, int>::run");
	assert_short(name, 20, "ns::dot<...>::run");
	assert_short("outer::middle::innermost_function", 20, "outer...ost_function");
	assert_short("stream<char, traits>::operator<<", 25, "stream<...>::operator<<");
	assert_short("(anonymous namespace)::f<one, two, three>::operator()", 45,
		     "(anonymous namespace)::f<...>::operator()");
	assert_short("a::\xc3\xa4\xc3\xa4\xc3\xa4\xc3\xa4\xc3\xa4\xc3\xa4\xc3\xa4\xc3\xa4\xc3\xa4",
		     16, "a::...\xc3\xa4\xc3\xa4\xc3\xa4\xc3\xa4");
	assert_short("a_long_name_in_plain_c_stays_whole", 20,
		     "a_long_name_in_plain_c_stays_whole");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_ends_where_no_branch_leads_on),
		cmocka_unit_test(a_jump_table_reaches_as_far_as_any_fill),
		cmocka_unit_test(fill_belongs_to_no_function),
		cmocka_unit_test(a_seam_tells_a_start_from_a_second_entry),
		cmocka_unit_test(a_stub_is_apart_from_the_function_that_it_runs_into),
		cmocka_unit_test(pointers_before_a_function_are_no_part_of_it),
		cmocka_unit_test(in_any_bytes_a_function_holds_its_address),
		cmocka_unit_test(captured_code_holds_from_its_time_on_and_may_come_in_parts),
		cmocka_unit_test(a_name_loses_its_deepest_arguments_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
