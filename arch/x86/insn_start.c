/*
 * Instructions differ in length, so code cannot be decoded backwards. But wrong
 * starts soon fall into step with the true instructions, or miss the end; what
 * the rest share is taken for true.
 */
#include "arch/x86/decode.h"

/* A bit for each instruction of @code from @start on; or 0 if the last one overshoots. */
static u64 path_to_end(struct byte_span code, bool is_32bit, size_t start)
{
	struct insn insn;
	u64 path = 0;

	for (; start < code.size; start += insn.length) {
		if (!x86_insn_set.decode_flow(byte_span_from(code, start), is_32bit, &insn))
			return 0;
		path |= BIT(start);
	}
	return path;
}

size_t x86_find_start(struct byte_span code, bool is_32bit)
{
	u64 shared = UINT64_MAX, by_last[CODE_REACH] = {};

	for (size_t start = 0; 2 * start < code.size; start++) {
		u64 path = path_to_end(code, is_32bit, start);
		unsigned int last = 63 - __builtin_clzll(path | 1);

		if (path) {
			shared &= path;
			by_last[last] = by_last[last] ? by_last[last] & path : path;
		}
	}
	/*
	 * A wrong start that swallows a prefix leaves a valid but shorter tail. So where paths end
	 * differently, the longest vector instruction wins, unless a useless prefix made it so.
	 */
	for (size_t last = 0; !shared && last < code.size; last++) {
		if (by_last[last] && x86_is_lean_vector_insn(byte_span_from(code, last), is_32bit))
			shared = by_last[last];
	}
	return shared && shared != UINT64_MAX ? next_bit(shared, 0) : code.size;
}
