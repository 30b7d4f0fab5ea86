#include "lib/analysis/variants/seeker.h"
#include "lib/symbol/function.h"

enum {
	MANY_KERNELS = 6, /* that ran at some width, which the binary has then found */
	MAX_LEAF_STEPS = 200,
	MAX_WRAPPER_DEPTH = 2,
};

/* A function with so much of the event is a program's kernel, and not one of a codec's many. */
static const double DOMINANT_PERCENT = 10;

bool seeker_saw(const struct seeker *seeker, const struct routine *routine)
{
	const struct ranges *sampled = &seeker->search->sampled;

	return ranges_count_up_to(sampled, routine->symbol->end - 1) >
	       ranges_count_up_to(sampled, routine->symbol->start - 1);
}

bool seeker_cpu_has(const struct seeker *seeker, const char *flag)
{
	return !flag ||
	       seeker->rules->cpu_has(seeker->search->cpu_flags, seeker->search->cpu, flag);
}

static bool cpu_runs(const struct seeker *seeker, const struct routine *routine)
{
	const char *last = NULL;

	vector_for_each(step, &routine->steps) {
		const char *flag = seeker->rules->flag_needed(&step->insn) ?: last;

		if (step->insn.unknown || (flag != last && !seeker_cpu_has(seeker, flag)))
			return false;
		last = flag;
	}
	return true;
}

bool hot_function_is_dominant(const struct hot_function *hot)
{
	return hot->percent >= DOMINANT_PERCENT;
}

/* Wide code is often kept from the CPU's widest vectors, unless it computes much. */
bool seeker_expects_gain(const struct seeker *seeker, const struct hot_function *hot,
			 unsigned int bits)
{
	const unsigned int arithmetic = BIT(OP_ADD) | BIT(OP_MULTIPLY) | BIT(OP_MULTIPLY_ADD);
	const struct variant_library *library = seeker->search->library;
	const struct routine *routine = hot->routine;

	if (bits <= routine->bits || bits > seeker->search->cpu.floats)
		return false;
	if (library && library->widest)
		return bits <= library->widest;
	if (bits <= WIDE || max(routine->bits, seeker->widest) < WIDE)
		return true;
	return routine->float_types || (hot_function_is_dominant(hot) && routine->ops & arithmetic);
}

bool seeker_found_width(const struct seeker *seeker, unsigned int bits)
{
	size_t nr = 0;

	hash_map_for_each(entry, &seeker->widths)
		nr += entry->value >= bits;
	return nr >= MANY_KERNELS;
}

/* Without names, any sign that the binary has seen the CPU's extensions speaks for it. */
bool seeker_may_be_held_back(const struct seeker *seeker, const struct hot_function *hot,
			     unsigned int bits)
{
	if (bits < WIDE)
		return *seeker->search->option && !seeker->left_baseline;
	if (seeker->widest >= bits)
		return false;
	if (hot->routine->bits >= WIDE)
		return true;
	/* Narrow code that was built for a CPU with wide vectors is narrow by its author's will. */
	return !hot->routine->leaves_baseline &&
	       (!seeker->left_baseline || hot_function_is_dominant(hot));
}

/* Whether that pays depends on the CPU, and libraries such as libswscale know where. */
static bool adds_gathers(const struct routine *narrow, const struct routine *wide)
{
	return wide->has_gather && !narrow->has_gather;
}

static bool computes_alike(const struct routine *narrow, const struct routine *wide,
			   enum variant_tie tie)
{
	const unsigned int products = BIT(OP_MULTIPLY) | BIT(OP_MULTIPLY_ADD);
	const unsigned int slow = BIT(OP_DIVIDE) | BIT(OP_ROOT);

	if (narrow->float_types ? !(narrow->float_types & wide->float_types) :
				  wide->float_types && tie != TIE_NAME)
		return false;
	if (tie == TIE_NAME || (tie == TIE_POINTER && !narrow->float_types))
		return true;
	/* What general registers compute cannot be told from addressing, so it must be little. */
	if (!narrow->ops)
		return narrow->steps.nr <= MAX_LEAF_STEPS;
	/* A doubling is an addition in one, and fused with the next in the other. */
	if (tie == TIE_POINTER)
		return narrow->ops & products ? wide->ops & products :
						!(wide->ops & BIT(OP_MULTIPLY));
	return !(narrow->ops & products) == !(wide->ops & products) &&
	       (narrow->ops & slow) == (wide->ops & slow);
}

/* An entry that is no wider than @bits may only wrap the real kernel. */
static struct error *find_kernel(struct seeker *seeker, const struct routine *entry,
				 unsigned int bits, unsigned int depth,
				 const struct routine **kernel)
{
	if (entry->bits > (*kernel)->bits)
		*kernel = entry;
	if (!depth || entry->bits > bits || entry->callees.nr > MAX_WRAPPER_CALLEES)
		return NULL;
	vector_for_each(address, &entry->callees) {
		const struct routine *callee;

		TRY(routines_find(seeker->routines, *address, &callee));
		if (callee)
			TRY(find_kernel(seeker, callee, bits, depth - 1, kernel));
	}
	return NULL;
}

bool variant_is_better(const struct variant *a, const struct variant *b)
{
	return !b->tie || (compare(a->kernel->bits, b->kernel->bits)		   ?:
				   compare(a->tie, b->tie)			   ?:
				   compare((uintptr_t)a->word, (uintptr_t)b->word) ?:
				   compare(b->entry->symbol->start, a->entry->symbol->start)) > 0;
}

static bool names_differ(const struct inquiry *inquiry, const struct symbol *other)
{
	const struct variant_rules *rules = inquiry->seeker->rules;
	struct variant_name narrow, wide;

	if (inquiry->entry->symbol->is_unnamed || other->is_unnamed)
		return false;
	narrow = variant_name_parse(rules, inquiry->entry->symbol->name);
	wide = variant_name_parse(rules, other->name);
	/* What was inlined has lost its name. */
	return inquiry->loop ? narrow.word || !wide.word : narrow.job != wide.job;
}

struct error *inquiry_consider(struct inquiry *inquiry, u64 address, enum variant_tie tie,
			       const struct variant_word *word)
{
	struct seeker *seeker = inquiry->seeker;
	const struct hot_function *hot = inquiry->subject->hot;
	const struct routine *narrow = hot->routine;
	struct variant variant = { .tie = tie, .word = word };
	unsigned int bits;

	TRY(routines_find(seeker->routines, address, &variant.entry));
	if (!variant.entry || variant.entry == inquiry->entry ||
	    names_differ(inquiry, variant.entry->symbol))
		return NULL;
	variant.kernel = variant.entry;
	TRY(find_kernel(seeker, variant.entry, max(narrow->bits, tie == TIE_NAME ? 0 : WIDE - 1),
			tie >= TIE_POINTER ? MAX_WRAPPER_DEPTH : 0, &variant.kernel));
	bits = variant.kernel->bits;
	if (bits <= inquiry->entry->bits || !seeker_expects_gain(seeker, hot, bits) ||
	    !computes_alike(inquiry->loop ?: narrow, variant.kernel, tie) ||
	    adds_gathers(narrow, variant.kernel) ||
	    (inquiry->entry != narrow && routine_calls(variant.entry, narrow)))
		return NULL;
	if (seeker_saw(seeker, variant.entry) || seeker_saw(seeker, variant.kernel))
		inquiry->subject->is_cleared = true;
	if (tie == TIE_NAME ? seeker_found_width(seeker, bits) :
			      !seeker_may_be_held_back(seeker, hot, bits))
		return NULL;
	if (!cpu_runs(seeker, variant.entry) || !cpu_runs(seeker, variant.kernel))
		seeker->lacked_bits |= tie == TIE_NAME ? 0 : bits;
	else if (variant_is_better(&variant, &inquiry->best))
		inquiry->best = variant;
	return NULL;
}

struct error *seeker_survey(struct seeker *seeker)
{
	const u64 of_strings = BIT(OP_COPY) | BIT(OP_BROADCAST) | BIT(OP_COMPARE) | BIT(OP_LOGIC) |
			       BIT(OP_MIN_MAX);
	const struct insn_set *insns = seeker->routines->insns;
	const struct code code = location_code(seeker->routines->known);

	TRY(ranges_sort(&seeker->search->sampled));
	vector_for_each(site, &seeker->search->sampled) {
		struct byte_span bytes = byte_span_from(code.bytes, site->start - code.address);
		unsigned int *widest;
		struct insn insn;

		if (!insns->may_start_with_vector(bytes) ||
		    !insns->decode(bytes, code.is_32bit, &insn) || !insn_leaves_baseline(&insn))
			continue;
		seeker->left_baseline = true;
		/* A static program has these in its C library's string functions. */
		if (BIT(insn.op) & of_strings && !insn_is_float_arithmetic(&insn))
			continue;
		widest = width_map_get(
			&seeker->widths,
			function_of(location_at(seeker->routines->known, site->start)));
		if (!widest)
			return &error_no_memory;
		*widest = max(*widest, insn.width);
		seeker->widest = max(seeker->widest, insn.width);
	}
	return NULL;
}
