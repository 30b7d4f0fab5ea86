/* Perf maps and jitdumps. */
#include "lib/symbol/jit.h"

#include "tests/fuzz/fuzz.h"

static void look_up(const struct jit_code *jit, u64 address, u64 time)
{
	const struct jit_function *found = jit_code_find(jit, address, time).function;
	__cleanup_buffer struct buffer copy = {};
	u32 line;

	if (!found)
		return;
	require(address >= found->symbol.start && address < found->symbol.end);
	buffer_add(&copy, found->symbol.name.text, found->symbol.name.length);
	buffer_add(&copy, found->code.data, found->code.size);
	buffer_add_string(&copy, jit_function_line(found, address, &line) ?: "");
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	__cleanup(jit_code_deinit) struct jit_code jit = {};
	struct byte_span bytes = { data, size };

	succeeds(jit_code_add_perf_map(&jit, bytes));
	succeeds(jit_code_add_jitdump(&jit, bytes));
	require(succeeds(jit_code_finish(&jit)));
	vector_for_each(function, &jit.functions) {
		look_up(&jit, function->symbol.start, function->time);
		look_up(&jit, function->symbol.end - 1, 0);
		look_up(&jit, function->symbol.end, UINT64_MAX);
	}
	return 0;
}
