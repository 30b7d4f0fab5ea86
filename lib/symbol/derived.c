#include "lib/symbol/derived.h"

#include <dwarf.h>

#include "lib/symbol/frame_walk.h"

enum {
	BUCKET_BITS = 10
};

struct derived_row {
	u64 address;
	const struct unwind_rule *rule;
};

/* A struct frame_table in the binary's terms. It never changes. */
struct derived_function {
	struct derived_function *next;
	const u8 *first_byte; /* unlike its address, this tells JIT code of different times apart */
	u64 size;
	bool is_open;
	u64 reach_start;
	u64 reach_end;
	size_t nr_rows;
	struct derived_row rows[];
};

struct derived_frames {
	struct derived_function *buckets[1 << BUCKET_BITS];
};

static const struct unwind_rule no_rule = { .kind = UNWIND_NONE };
static const struct unwind_rule lost_rule = { .kind = UNWIND_LOST, .is_derived = true };

static bool compile_expression(struct binary *binary, const struct value_place *place, bool loads,
			       struct unwind_value *ret)
{
	Dwarf_Op ops[] = {
		{ .atom = DW_OP_bregx, .number = place->reg, .number2 = place->offset },
		{ .atom = DW_OP_plus_uconst },
		{ .atom = DW_OP_deref },
		{ .atom = DW_OP_plus_uconst, .number = place->addend },
	};

	if (place->reg == PLACE_FROM_CFA) {
		ops[0].atom = DW_OP_call_frame_cfa;
		ops[1].number = place->offset;
	}
	ret->nr_ops = loads ? ARRAY_SIZE(ops) : 2;
	ret->ops = arena_copy(&binary->arena, ops, ret->nr_ops * sizeof(*ops));
	return binary_allocated(binary, ret->ops);
}

static bool compile_cfa(struct binary *binary, const struct value_place *place,
			struct unwind_value *ret)
{
	if (place->kind == VALUE_IN_MEMORY)
		return compile_expression(binary, place, true, ret);
	ret->reg = place->reg;
	ret->offset = place->offset;
	return true;
}

static bool compile_saved(struct binary *binary, const struct value_place *place,
			  struct saved_reg *ret)
{
	ret->in_memory = place->kind == VALUE_IN_MEMORY && !place->addend;
	if (!ret->in_memory || place->reg != PLACE_FROM_CFA)
		return compile_expression(binary, place, place->addend, &ret->value);
	ret->value.offset = place->offset;
	return true;
}

static const struct unwind_rule *compile_rule(struct binary *binary, const struct abi *abi,
					      const struct caller_places *places)
{
	__cleanup_free struct unwind_rule *rule =
		calloc(1, sizeof(*rule) + abi->nr_regs * sizeof(*rule->saved));

	if (!binary_allocated(binary, rule) ||
	    !compile_cfa(binary, &places->regs[abi->sp], &rule->cfa))
		return &lost_rule;
	for_each_bit(reg, low_bits(abi->nr_regs) & ~BIT(abi->sp)) {
		const struct value_place *place = &places->regs[reg];

		if (place->kind == VALUE_LOST) {
			rule->lost_mask |= BIT(reg);
		} else if (place->kind != VALUE_IN_REG || place->reg != reg || place->offset) {
			rule->saved_mask |= BIT(reg);
			rule->saved[rule->nr_saved].reg = reg;
			if (!compile_saved(binary, place, &rule->saved[rule->nr_saved++]))
				return &lost_rule;
		}
	}
	rule->kind = UNWIND_CALL;
	rule->is_derived = true;
	rule->abi = abi;
	return cfi_intern_rule(binary, rule);
}

/* A function, and the code around it. */
struct function_code {
	struct binary *binary;
	const struct abi *abi;
	struct code code;
	size_t start; /* in the code */
	size_t size;
	bool is_doubtful;
};

static struct derived_function *compile_table(const struct function_code *subject,
					      const struct frame_table *table)
{
	struct binary *binary = subject->binary;
	__cleanup_free const struct unwind_rule **rules = calloc(table->places.nr, sizeof(*rules));
	struct derived_function *function = arena_alloc(
		&binary->arena, sizeof(*function) + table->rows.nr * sizeof(*function->rows));

	if (!binary_allocated(binary, rules) || !binary_allocated(binary, function))
		return NULL;
	function->first_byte = subject->code.bytes.data + subject->start;
	function->size = subject->size;
	function->is_open = table->is_open;
	function->reach_start = subject->code.address + table->reach_start;
	function->reach_end = subject->code.address + table->reach_end;
	/* Where a function keeps none, the frame pointer is a caller's, and would skip a frame. */
	rules[PLACES_UNKNOWN] = table->has_frame_pointer ? &no_rule : &lost_rule;
	rules[PLACES_LOST] = &lost_rule;
	vector_for_each(row, &table->rows) {
		if (!rules[row->places])
			rules[row->places] = compile_rule(binary, subject->abi,
							  &table->places.items[row->places]);
		function->rows[function->nr_rows++] =
			(struct derived_row){ subject->code.address + subject->start + row->offset,
					      rules[row->places] };
	}
	return function;
}

/* Adds the function only if given its @table. */
static const struct derived_function *look_up(const struct function_code *subject,
					      const struct frame_table *table)
{
	const u8 *first_byte = subject->code.bytes.data + subject->start;
	struct binary *binary = subject->binary;
	struct derived_function **bucket, *function;

	LOCK_SCOPE(&binary->lock);
	if (!binary->derived_frames)
		binary->derived_frames = calloc(1, sizeof(*binary->derived_frames));
	if (!binary_allocated(binary, binary->derived_frames))
		return NULL;
	bucket = &binary->derived_frames
			  ->buckets[hash_integer((uintptr_t)first_byte) >> (64 - BUCKET_BITS)];
	for (function = *bucket; function; function = function->next) {
		if (function->first_byte == first_byte && function->size == subject->size)
			return function;
	}
	function = table ? compile_table(subject, table) : NULL;
	if (function) {
		function->next = *bucket;
		*bucket = function;
	}
	return function;
}

/* The walk takes no lock, so that other workers can go on in the same binary. */
static const struct derived_function *walk(const struct function_code *subject)
{
	__cleanup(frame_table_deinit) struct frame_table table = {};
	struct error *err =
		frame_walk(subject->abi, subject->code.bytes, subject->start,
			   subject->start + subject->size, subject->is_doubtful, &table);

	if (!err)
		return look_up(subject, &table);

	LOCK_SCOPE(&subject->binary->lock);
	binary_failed(subject->binary, err);
	return NULL;
}

/* Empty unless it is code for @abi. */
static struct code code_for(const struct location *location, const struct abi *abi)
{
	const struct elf_file *file = binary_of(location->dso)->elf;
	struct code code = location_code(location);

	if (!abi->effects || (file && file->abi != abi) ||
	    location->address - code.address >= code.bytes.size)
		return (struct code){};
	return code;
}

static const struct derived_function *function_at(const struct location *location,
						  const struct abi *abi)
{
	struct function_code subject = { binary_of(location->dso), abi,
					 .code = code_for(location, abi) };
	const struct symbol *extent = subject.code.bytes.size ? location_extent(location) : NULL;

	if (!extent || extent->start - subject.code.address >= subject.code.bytes.size)
		return NULL;
	subject.start = extent->start - subject.code.address;
	subject.size = min(extent->end - extent->start, subject.code.bytes.size - subject.start);
	subject.is_doubtful = extent->is_doubtful;
	return look_up(&subject, NULL) ?: walk(&subject);
}

static const struct unwind_rule *rule_at(const struct derived_function *function, u64 address)
{
	size_t low = 0;

	for (size_t high = function ? function->nr_rows : 0; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (function->rows[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? function->rows[low - 1].rule : &no_rule;
}

const struct unwind_rule *derived_rule(struct binary_location *spot, const struct abi *abi)
{
	return rule_at(function_at(&spot->location, abi), spot->location.address);
}

const struct unwind_rule *derived_best_rule(struct binary_location *spot, const struct abi *abi)
{
	const struct unwind_rule *own = cfi_rule(spot), *derived;

	if (own->kind != UNWIND_NONE && !own->is_bare)
		return own;
	derived = derived_rule(spot, abi);
	if (own->is_bare && (derived->kind != UNWIND_CALL || cfi_is_entry_cfa(abi, &derived->cfa)))
		return own;
	return derived;
}

static bool may_lead_to(const struct location *caller, u64 address, const struct location *callee,
			const struct abi *abi)
{
	const struct elf_file *file = binary_of(caller->dso)->elf;
	bool is_near = callee->dso == caller->dso;
	const struct derived_function *function;
	u64 start, end;

	/* A JIT compiler changes the targets of its calls, and does not tell. */
	if (!file || elf_file_in_plt(file, address))
		return true;
	if (is_near && location_function_range(callee, &start, &end) && address >= start &&
	    address < end)
		return true;
	if (!elf_file_segment_at_address(file, address))
		return false;
	function = function_at(location_at(caller, address), abi);
	return !function || function->is_open ||
	       (is_near && callee->address >= function->reach_start &&
		callee->address < function->reach_end);
}

bool derived_may_call(const struct location *caller, const struct location *callee,
		      const struct abi *abi)
{
	struct code code = code_for(caller, abi);
	enum call_kind kind;
	s32 target = 0;

	if (!code.bytes.size)
		return caller->dso->kind != DSO_UNKNOWN;
	code.bytes.size = caller->address - code.address + 1;
	kind = abi->call_at_end(code.bytes, &target);
	return kind == CALL_INDIRECT ||
	       (kind == CALL_DIRECT &&
		may_lead_to(caller, caller->address + 1 + target, callee, abi));
}
