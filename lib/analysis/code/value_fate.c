#include "lib/analysis/code/value_fate.h"

#include <fnmatch.h>

#include "arch/effects.h"

enum {
	MAX_PREDECESSORS = 64,
	MAX_PATH_LENGTH = 256,
	MAX_STEPS = 768, /* on all paths together */
	MAX_PENDING_PATHS = 16,
	RESULT_REGISTER = 0,
	SMALLEST_VECTOR = 16, /* in bytes */
};

/* One way through the code. The sets have a bit for each vector register. */
struct value_path {
	int offset;
	unsigned int length;
	u32 odd;
	u32 unread;   /* of those; the others may be left over */
	u32 computed; /* nearby, as a mask is; unlike a constant */
	bool was_tested;
	bool has_looped;
};

struct value_walk {
	const struct register_flow *flow;
	const struct code_view *code;
	enum lane_class class;
	struct insn source;
	int source_offset;
	unsigned int steps;
	size_t nr_pending;
	struct value_path pending[MAX_PENDING_PATHS];
};

/* What an instruction does with an odd input. */
enum treatment {
	PASSES_IT_ON,
	DROPS_IT = FATE_DROPPED,
	HIDES_IT = FATE_UNKNOWN,
	KEEPS_IT = FATE_KEPT,
};

static enum value_fate graver(enum value_fate a, enum value_fate b)
{
	return max(a, b);
}

static bool is_last_input(const struct insn *insn, const struct insn_operand *input)
{
	const struct insn_operand *last = &insn->operands[insn->nr_operands - 1];

	if (input->place != PLACE_LOADED)
		return input == last - (last->place == PLACE_LOADED);
	return last[-1].place == PLACE_VECTOR && last[-1].reg == input->reg;
}

bool insn_drops(const struct insn *insn, const struct insn_operand *input, enum lane_class class)
{
	/* A minimum or a maximum with a NaN is its last input, which is how code skips NaNs. */
	if (class == LANE_NAN)
		return insn->op == OP_MIN_MAX && input->place == PLACE_VECTOR &&
		       !is_last_input(insn, input);
	if (class != LANE_INF)
		return false;
	if (insn->op == OP_DIVIDE)
		return is_last_input(insn, input);
	/* The last covers those that take a float apart, or scale by an exponent. */
	return insn->kind == INSN_SELECT || !lane_is_float(insn->result_type) ||
	       insn->op == OP_ESTIMATE || insn->op == OP_OTHER;
}

static bool stores(const struct insn *insn)
{
	return insn->op == OP_SCATTER ||
	       (insn->operands[0].place == PLACE_MEMORY && insn->operands[0].written);
}

/* The frame pointer may be any pointer, but then its displacement is seldom negative. */
static bool spills(const struct value_walk *walk, const struct insn *store)
{
	const struct reg_sum address = walk->flow->effects(store).memory.address;
	const int sp = walk->flow->sp, fp = walk->flow->fp;

	return address.index == NO_REG &&
	       (address.base == sp || (address.base == fp && address.constant < 0));
}

static unsigned int operand_size(const struct insn_operand *operand)
{
	return operand->nr_lanes * lane_size(operand->type);
}

static bool has_other_mask(const struct insn *insn, const struct insn *source)
{
	return insn->mask.place &&
	       (insn->mask.place != source->mask.place || insn->mask.reg != source->mask.reg);
}

/* With a mask it selects. With a constant it may only change the sign. */
static enum treatment treatment_by_logic(const struct insn *insn, const struct value_path *path)
{
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		const struct insn_operand *other = &insn->operands[i];

		if (other->read && other->place == PLACE_VECTOR &&
		    path->computed & ~path->odd & BIT(other->reg))
			return DROPS_IT;
	}
	return HIDES_IT;
}

static enum treatment treatment_of(const struct value_walk *walk, const struct value_path *path,
				   const struct insn *insn, const struct insn_operand *input)
{
	const struct insn_operand *result = &insn->operands[0];

	if (has_other_mask(insn, &walk->source) || insn->op == OP_SELECT ||
	    insn->op == OP_COMPARE ||
	    (insn_is_float_arithmetic(insn) && insn_drops(insn, input, walk->class)))
		return DROPS_IT;
	/* Compilers fill up two lanes to a vector, with whatever is there. */
	if (operand_size(input) < SMALLEST_VECTOR &&
	    operand_size(&walk->source.operands[0]) >= SMALLEST_VECTOR)
		return HIDES_IT;
	if (stores(insn))
		return spills(walk, insn) ? HIDES_IT : KEEPS_IT;
	if (insn->op == OP_LOGIC)
		return treatment_by_logic(insn, path);
	if (insn->kind == INSN_INTEGER || (insn->kind == INSN_MOVE && insn->op == OP_OTHER))
		return DROPS_IT;
	if (result->place != PLACE_VECTOR || !result->written || insn->kind == INSN_SELECT ||
	    (insn->kind == INSN_CONVERT && !lane_is_float(insn->result_type)))
		return HIDES_IT;
	return path->has_looped && insn_is_float_arithmetic(insn) ? KEEPS_IT : PASSES_IT_ON;
}

static void note_computed(u32 *computed, const struct insn *insn)
{
	bool is_constant = insn->loads || insn->op == OP_BROADCAST;

	*computed = is_constant ? *computed & ~insn->vectors_written :
				  *computed | insn->vectors_written;
}

static enum value_fate run_insn(const struct value_walk *walk, struct value_path *path,
				const struct insn *insn)
{
	enum value_fate fate = FATE_DROPPED;
	bool result_is_odd = false;

	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		const struct insn_operand *input = &insn->operands[i];
		enum treatment treatment;

		if (input->place != PLACE_VECTOR || !input->read || !(path->odd & BIT(input->reg)))
			continue;
		treatment = treatment_of(walk, path, insn, input);
		result_is_odd |= treatment == PASSES_IT_ON;
		fate = graver(fate, (enum value_fate)treatment);
		path->unread &= ~BIT(input->reg);
		path->was_tested |= insn->op == OP_COMPARE;
	}
	path->odd &= ~insn->vectors_written;
	path->unread &= path->odd;
	if (result_is_odd) {
		path->odd |= BIT(insn->operands[0].reg);
		path->unread |= BIT(insn->operands[0].reg);
	}
	note_computed(&path->computed, insn);
	return fate;
}

static enum value_fate fate_out_of_sight(const struct value_path *path)
{
	return path->unread ? FATE_UNKNOWN : FATE_DROPPED;
}

static enum value_fate fate_at_exit(const struct value_path *path, const struct insn *insn)
{
	if (insn->landmark != LANDMARK_RETURN)
		return fate_out_of_sight(path);
	return path->unread & BIT(RESULT_REGISTER) ? FATE_KEPT : FATE_DROPPED;
}

static enum value_fate follow(struct value_walk *walk, struct value_path path)
{
	enum value_fate fate = FATE_DROPPED;
	struct insn insn;

	while (path.odd && fate != FATE_KEPT) {
		if (++path.length > MAX_PATH_LENGTH || ++walk->steps > MAX_STEPS ||
		    !code_decode(walk->code, path.offset, &insn) || insn.unknown)
			return graver(fate, fate_out_of_sight(&path));
		if (insn.flow == FLOW_INDIRECT || (insn.flow == FLOW_BARRIER && insn.landmark))
			return graver(fate, fate_at_exit(&path, &insn));
		if (insn.flow == FLOW_BRANCH && path.was_tested)
			break;
		path.has_looped |= path.offset == walk->source_offset;
		fate = graver(fate, run_insn(walk, &path, &insn));
		if (insn.flow == FLOW_BRANCH && walk->nr_pending < MAX_PENDING_PATHS) {
			walk->pending[walk->nr_pending] = path;
			walk->pending[walk->nr_pending++].offset += insn.target;
		}
		path.offset += insn.flow == FLOW_JUMP ? insn.target : insn.length;
	}
	return fate;
}

static u32 computed_before(struct disassembler *disassembler, const struct code_view *code, int end)
{
	int offsets[MAX_PREDECESSORS];
	size_t nr = code_find_predecessors(disassembler, code, offsets, MAX_PREDECESSORS);
	struct insn insn;
	u32 computed = 0;

	for (int at = nr ? offsets[nr - 1] : 0; at < end && code_decode(code, at, &insn);
	     at += insn.length)
		note_computed(&computed, &insn);
	return computed;
}

static bool is_math_library(const struct location *location)
{
	const struct symbol *function = location_symbol(location);

	return !fnmatch("lib@(m|mvec|sleef*|svml|imf|amdlibm|alm)[-.]*", location->dso->name,
			FNM_EXTMATCH) ||
	       (function &&
		!fnmatch("@(_ZGV|Sleef_|__svml_|__math_|xflow)*", function->name, FNM_EXTMATCH));
}

enum value_fate value_fate(struct disassembler *disassembler, const struct code_view *code,
			   int offset, enum lane_class class)
{
	struct value_walk walk = { .flow = disassembler->arch->flow,
				   .code = code,
				   .class = class,
				   .source_offset = offset };
	const struct insn *source = &walk.source;
	enum value_fate fate = FATE_DROPPED;

	if (!code_decode(code, offset, &walk.source) || !lane_is_float(source->result_type))
		return FATE_UNKNOWN;
	/*
	 * Its vector functions compute anything in the lanes that they will do again, and an
	 * infinity that it returns is for the caller to judge, as in 1 / (1 + exp(x)).
	 */
	if (!(class == LANE_NAN && source->scalar) && is_math_library(code->location))
		return FATE_DROPPED;
	if (stores(source))
		return spills(&walk, source) ? FATE_UNKNOWN : FATE_KEPT;
	walk.pending[walk.nr_pending++] = (struct value_path){
		.offset = offset + source->length,
		.odd = source->vectors_written,
		.unread = source->vectors_written,
		.computed = computed_before(disassembler, code, offset),
	};
	while (walk.nr_pending && fate != FATE_KEPT)
		fate = graver(fate, follow(&walk, walk.pending[--walk.nr_pending]));
	return fate;
}
