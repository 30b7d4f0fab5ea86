/* The containers and parsers under lib/symbol, each on its own. */
#include "lib/symbol/jit.h"
#include "lib/symbol/kallsyms.h"
#include "lib/symbol/map_tree.h"
#include "tests/unit/unit.h"

enum {
	SPACE = 300
};

static void assert_name(struct raw_name name, const char *expected)
{
	assert_int_equal(name.length, strlen(expected));
	assert_memory_equal(name.text, expected, name.length);
}

TEST(a_shared_map_tree_stays_as_it_was)
{
	static const struct map *expected[200][SPACE];
	static const struct map_tree *trees[200];
	static struct map maps[200];
	struct map_tree_builder builder = { .seed = 7 };
	unsigned int seed = 1;

	for (size_t i = 1; i < ARRAY_SIZE(trees); i++) {
		u64 start = rand_r(&seed) % (SPACE - 60);

		maps[i] = (struct map){ .start = start,
					.end = start + 1 + rand_r(&seed) % (i % 9 ? 8 : 60) };
		if (i % 3 == 1)
			map_tree_share(&builder);
		trees[i] = trees[i - 1];
		assert_ok(map_tree_insert(&builder, &trees[i], &maps[i]));
		for (u64 at = 0; at < SPACE; at++)
			expected[i][at] =
				at >= start && at < maps[i].end ? &maps[i] : expected[i - 1][at];
	}
	for (size_t i = 0; i < ARRAY_SIZE(trees); i += 3)
		for (u64 at = 0; at < SPACE; at++)
			assert_ptr_equal(map_tree_find(trees[i], at), expected[i][at]);
	arena_deinit(&builder.arena);
}

TEST(a_map_costs_little_however_many_there_are)
{
	static struct map maps[20000];
	struct map_tree_builder builder = { .seed = 7 };
	const struct map_tree *tree = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		maps[i] = (struct map){ .start = i * 4096, .end = (i + 1) * 4096 };
		map_tree_share(&builder);
		assert_ok(map_tree_insert(&builder, &tree, &maps[i]));
	}
	assert_in_range(builder.arena.total / ARRAY_SIZE(maps), 1, 2048);
	arena_deinit(&builder.arena);
}

TEST(ranges_find_the_one_that_starts_last)
{
	const u64 base = UINT64_C(0xffffffff00ffff80);
	struct range added[100];
	struct ranges ranges = {};
	unsigned int seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(added); i++) {
		added[i].start = base + rand_r(&seed) % SPACE;
		added[i].end = added[i].start + rand_r(&seed) % (i % 20 ? 5 : 50);
		assert_ok(ranges_add(&ranges, added[i].start, added[i].end, i));
	}
	assert_ok(ranges_sort(&ranges));
	ranges_index(&ranges);
	for (u64 at = base - 1; at < base + 2 * SPACE; at++) {
		const struct range *found = ranges_find(&ranges, at), *best = NULL;

		array_for_each(range, added)
			if (at >= range->start && at < range->end &&
			    (!best || range->start >= best->start))
				best = range;
		assert_ptr_equal(found ? &added[found->value] : NULL, best);
	}
	vector_deinit(&ranges);
}

TEST(names_are_demangled_as_perf_shows_them)
{
	static const char *const names[][2] = {
		{ "_ZN3dsp6FilterIfE7processEPKfm", "dsp::Filter<float>::process" },
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi.cold",
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "_Znwm@plt", "operator new@plt" },
		{ "_ZN3std2rt10lang_start28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
		  "std::rt::lang_start::{{closure}}" },
		{ "_RNvNtCs1234_7mycrate3dsp6filter", "mycrate::dsp::filter" },
		{ "_Zbroken", "_Zbroken" },
		{ "_start", "_start" },
		{ "red\033[31m\n", "red\\x1b[31m\\x0a" },
	};
	struct arena arena = {};

	array_for_each(name, names)
		assert_string_equal(name_demangled(&arena, raw_name_of((*name)[0])), (*name)[1]);
	arena_deinit(&arena);
}

TEST(a_name_that_doubles_again_and_again_stays_mangled)
{
	__cleanup_buffer struct buffer name = {};
	struct arena arena = {};

	buffer_add_string(&name, "_Z1fI1AI1BS1_E");
	for (const char *last = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		buffer_printf(&name, "S0_IS%c_S%c_E", *last, *last);
	buffer_add_string(&name, "Evv");
	assert_string_equal(name_demangled(&arena, raw_name_of(buffer_string(&name))), name.data);
	arena_deinit(&arena);
}

TEST(kallsyms_is_searched_in_place)
{
	static const char text[] = "0000000000000000 A fixed_percpu_data\n"
				   "ffffffff81000000 T _stext\n"
				   "ffffffff81000000 T startup_64\n"
				   "ffffffff81000080 t second\r\n"
				   "ffffffff81000100 D data\n"
				   "ffffffffc0002000 t later\t[xfs]\n"
				   "ffffffffc0000000 t foreign\t[ext4]\n"
				   "ffffffffc0001000 t earlier\t[xfs]";
	struct kallsyms kallsyms = kallsyms_over(text, strlen(text));
	struct symbol_table table = {};
	struct raw_symbol symbol;
	struct arena arena = {};

	assert_int_equal(kallsyms_address_of(&kallsyms, "_stext"), 0xffffffff81000000);
	assert_true(kallsyms_find(&kallsyms, 0xffffffff8100007f, &symbol));
	assert_name(symbol.name, "startup_64");
	assert_true(kallsyms_find(&kallsyms, 0xffffffff81000080, &symbol));
	assert_name(symbol.name, "second");
	assert_int_equal(symbol.end, 0xffffffff81000100);
	assert_false(kallsyms_find(&kallsyms, 0xffffffff80ffffff, &symbol));
	assert_false(kallsyms_find(&kallsyms, 0xffffffff81000100, &symbol));

	assert_ok(kallsyms_add_module(&kallsyms, "[xfs]", 0x10000, &table, &arena));
	assert_false(symbol_table_find(&table, 0xffffffffc0010000, &symbol));
	assert_true(symbol_table_find(&table, 0xffffffffc0011fff, &symbol));
	assert_name(symbol.name, "earlier");
	symbol_table_deinit(&table);
	arena_deinit(&arena);
}

static void assert_jit_name(const struct jit_code *jit, u64 address, u64 time, const char *name)
{
	const struct jit_function *function = jit_code_find(jit, address, time).function;

	assert_name(function ? function->symbol.name : raw_name_of("none"), name);
}

TEST(the_later_line_of_a_perf_map_wins)
{
	static const char text[] = "1000 100 JS:~slow a.js:1\n\n"
				   "0x0000000000002000 0x0000000000000010 int J.fib(int)\r\n"
				   "not a line\n"
				   "FF0 20 JS:*fast a.js:1";
	struct jit_code jit = {};

	assert_error(jit_code_add_perf_map(&jit, (struct byte_span){ (u8 *)text, strlen(text) }),
		     "line 4");
	assert_ok(jit_code_finish(&jit));
	assert_jit_name(&jit, 0x100f, 5, "JS:*fast a.js:1");
	assert_jit_name(&jit, 0x1010, 5, "JS:~slow a.js:1");
	assert_jit_name(&jit, 0x2000, 5, "int J.fib(int)");
	assert_jit_name(&jit, 0x2010, 5, "none");
	jit_code_deinit(&jit);
}

static void add_jitdump_record(struct buffer *dump, u32 type, u64 time, const u64 *words, size_t nr,
			       const char *tail, size_t tail_size)
{
	buffer_add_u32(dump, type);
	buffer_add_u32(dump, 16 + nr * sizeof(u64) + tail_size);
	buffer_add_u64(dump, time);
	buffer_add(dump, words, nr * sizeof(u64));
	buffer_add(dump, tail, tail_size);
}

/* "one" is at 0x1000 from time 100 and moves to 0x5000 at 300; "two" replaces it at 400. */
static void make_jitdump(struct buffer *dump)
{
	buffer_add(dump, (u32[]){ 0x4a695444, 1, 40, EM_X86_64, 0, 0, 0, 0, 0, 0 }, 40);
	add_jitdump_record(dump, 2, 99, (u64[]){ 0x1000, 1, 0x1001, 42 }, 4, "a.js", 5);
	add_jitdump_record(dump, 0, 100, (u64[]){ 0, 0x1000, 0x1000, 2, 7 }, 5, "one\0\x90\xc3", 6);
	add_jitdump_record(dump, 99, 200, NULL, 0, "future", 6);
	add_jitdump_record(dump, 1, 300, (u64[]){ 0, 0x5000, 0x1000, 0x5000, 2, 7 }, 6, NULL, 0);
	add_jitdump_record(dump, 0, 400, (u64[]){ 0, 0x1000, 0x1000, 1, 8 }, 5, "two\0\xc3", 5);
}

TEST(a_jitdump_names_an_address_by_the_time)
{
	__cleanup_buffer struct buffer dump = {};
	const struct jit_function *moved;
	struct jit_code jit = {};
	u32 line = 0;

	make_jitdump(&dump);
	assert_ok(jit_code_add_jitdump(&jit, (struct byte_span){ (u8 *)dump.data, dump.size }));
	assert_ok(jit_code_finish(&jit));
	assert_jit_name(&jit, 0x1000, 50, "one");
	assert_jit_name(&jit, 0x1000, 399, "one");
	assert_jit_name(&jit, 0x1000, 400, "two");
	assert_int_equal(jit_code_find(&jit, 0x1000, 150).until, 399);

	moved = jit_code_find(&jit, 0x5001, 350).function;
	assert_memory_equal(moved->code.data, "\x90\xc3", 2);
	assert_null(jit_function_line(moved, 0x5000, &line));
	assert_string_equal(jit_function_line(moved, 0x5001, &line), "a.js");
	assert_int_equal(line, 42);
	jit_code_deinit(&jit);
}

TEST(a_jitdump_that_is_cut_short_yields_what_is_whole)
{
	__cleanup_buffer struct buffer dump = {};
	struct jit_code jit = {};

	make_jitdump(&dump);
	assert_error(
		jit_code_add_jitdump(&jit, (struct byte_span){ (u8 *)dump.data, dump.size - 1 }),
		"cut short at offset 241");
	assert_ok(jit_code_finish(&jit));
	assert_jit_name(&jit, 0x1000, 500, "one");
	jit_code_deinit(&jit);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_shared_map_tree_stays_as_it_was),
		cmocka_unit_test(a_map_costs_little_however_many_there_are),
		cmocka_unit_test(ranges_find_the_one_that_starts_last),
		cmocka_unit_test(names_are_demangled_as_perf_shows_them),
		cmocka_unit_test(a_name_that_doubles_again_and_again_stays_mangled),
		cmocka_unit_test(kallsyms_is_searched_in_place),
		cmocka_unit_test(the_later_line_of_a_perf_map_wins),
		cmocka_unit_test(a_jitdump_names_an_address_by_the_time),
		cmocka_unit_test(a_jitdump_that_is_cut_short_yields_what_is_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
