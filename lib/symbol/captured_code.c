#include "lib/symbol/captured_code.h"

enum {
	GRANULE_SIZE = 16 << 10,
	MAX_FUNCTION_SIZE = 1 << 20,
};

struct captured_link {
	const struct jit_function *function;
	const struct captured_link *older;
};

void captured_code_deinit(struct captured_code *captured)
{
	granule_map_deinit(&captured->granules);
	arena_deinit(&captured->arena);
}

static struct error *link_function(struct captured_code *captured,
				   const struct jit_function *function)
{
	for (u64 granule = function->symbol.start / GRANULE_SIZE;
	     granule <= (function->symbol.end - 1) / GRANULE_SIZE; granule++) {
		const struct captured_link **first = granule_map_get(&captured->granules, granule);
		const struct captured_link *link =
			first ? arena_new(&captured->arena, struct captured_link, function,
					  *first) :
				NULL;

		if (!link)
			return &error_no_memory;
		*first = link;
	}
	captured->newest = function;
	return NULL;
}

/* @head is the newest function's code, or empty. Room doubles, so that many parts cost no more. */
static struct byte_span join_code(struct captured_code *captured, struct byte_span head,
				  struct byte_span tail)
{
	u8 *bytes = (u8 *)head.data;

	if (!head.size || tail.size > captured->room) {
		captured->room = head.size + tail.size;
		bytes = arena_alloc(&captured->arena, head.size + captured->room);
		if (!bytes)
			return (struct byte_span){};
		if (head.size)
			memcpy(bytes, head.data, head.size);
	}
	memcpy(bytes + head.size, tail.data, tail.size);
	captured->room -= tail.size;
	return (struct byte_span){ bytes, head.size + tail.size };
}

struct error *captured_code_add(struct captured_code *captured, u64 address, struct byte_span code,
				u64 time, bool continues)
{
	const struct jit_function *before = captured->newest;
	struct jit_function function = { .time = time };
	const struct jit_function *kept;
	u64 end = address + code.size;

	if (end <= address)
		return NULL;
	if (continues && before && before->symbol.end == address &&
	    before->code.size < MAX_FUNCTION_SIZE)
		function.code = before->code;
	function.code = join_code(captured, function.code, code);
	function.symbol = (struct raw_symbol){ .start = end - function.code.size,
					       .end = end,
					       .is_unnamed = true,
					       .is_doubtful = true };
	kept = function.code.size ? arena_copy(&captured->arena, &function, sizeof(function)) :
				    NULL;
	return kept ? link_function(captured, kept) : &error_no_memory;
}

/* A function without code hides the older ones. */
struct error *captured_code_drop(struct captured_code *captured,
				 const struct jit_function *function, u64 time)
{
	const struct jit_function *hole = arena_new(&captured->arena, struct jit_function,
						    .symbol = function->symbol, .time = time);

	return hole ? link_function(captured, hole) : &error_no_memory;
}

struct jit_match captured_code_find(const struct captured_code *captured, u64 address, u64 time)
{
	const struct captured_link **first =
		granule_map_find(&captured->granules, address / GRANULE_SIZE);
	u64 until = UINT64_MAX;

	for (const struct captured_link *link = first ? *first : NULL; link; link = link->older) {
		const struct jit_function *function = link->function;

		if (address < function->symbol.start || address >= function->symbol.end)
			continue;
		if (function->time <= time)
			return (struct jit_match){ function->code.size ? function : NULL,
						   function->time, until };
		until = min(until, function->time - 1);
	}
	return (struct jit_match){ NULL, 0, until };
}
