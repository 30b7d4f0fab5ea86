#include "lib/analysis/variants/routine.h"

enum {
	MAX_STEPS = 1 << 14
};

void routines_deinit(struct routines *routines)
{
	hash_map_for_each(entry, &routines->by_start) {
		if (!entry->value)
			continue;
		vector_deinit(&entry->value->steps);
		vector_deinit(&entry->value->callees);
		free(entry->value);
	}
	routine_map_deinit(&routines->by_start);
}

bool insn_is_arithmetic(const struct insn *insn)
{
	const struct insn_operand *end = insn->operands + insn->nr_operands;

	if (insn->kind < INSN_INTEGER || insn->op == OP_COPY || insn->op == OP_BROADCAST)
		return false;
	return insn->op != OP_LOGIC || insn->nr_operands < 2 || end[-1].place != PLACE_VECTOR ||
	       end[-1].reg != end[-2].reg;
}

u32 routine_step_at(const struct routine *routine, u64 address)
{
	size_t low = 0, high = routine->steps.nr;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct routine_step *step = &routine->steps.items[middle];

		if (address < step->address)
			high = middle;
		else if (address >= step->address + step->insn.length)
			low = middle + 1;
		else
			return middle;
	}
	return NO_STEP;
}

static bool has_callee(const struct routine *routine, u64 start, u64 end)
{
	vector_for_each(callee, &routine->callees) {
		if (*callee >= start && *callee < end)
			return true;
	}
	return false;
}

bool routine_calls(const struct routine *routine, const struct routine *callee)
{
	return has_callee(routine, callee->symbol->start, callee->symbol->end);
}

static void note_work(struct routine *routine, const struct insn *insn)
{
	unsigned int bits = insn->scalar ? 0 : insn->width;

	routine->leaves_baseline |= insn_leaves_baseline(insn);
	routine->has_crypto |= insn->kind == INSN_CRYPTO;
	routine->has_gather |= insn->kind == INSN_GATHER;
	if (!insn_is_arithmetic(insn))
		return;
	routine->ops |= BIT(insn->op);
	if (insn->kind == INSN_FLOAT || insn->kind == INSN_SELECT)
		routine->float_types |= BIT(insn->type);
	if (insn->type)
		routine->lane_bits = min(routine->lane_bits ?: 64, 8 * lane_size(insn->type));
	if (bits > routine->bits || (bits == routine->bits && insn->isa > routine->isa)) {
		routine->bits = bits;
		routine->isa = insn->isa;
	}
}

struct routine routine_loop_at(const struct routine *routine, u32 step)
{
	struct routine loop = { .symbol = routine->symbol };

	for (size_t last = step; last < routine->steps.nr && !loop.steps.nr; last++) {
		u32 first = routine->steps.items[last].next[1];

		if (first <= step) {
			loop.steps.items = routine->steps.items + first;
			loop.steps.nr = last + 1 - first;
		}
	}
	vector_for_each(inner, &loop.steps)
		note_work(&loop, &inner->insn);
	return loop;
}

static struct error *link_step(struct routine *routine, struct routine_step *step)
{
	const struct insn *insn = &step->insn;
	bool runs_on = insn->flow != FLOW_JUMP && insn->flow != FLOW_INDIRECT &&
		       insn->landmark != LANDMARK_RETURN && insn->landmark != LANDMARK_FILL;
	u64 target = step->address + insn->target;

	step->next[0] = runs_on ? routine_step_at(routine, step->address + insn->length) : NO_STEP;
	step->next[1] = insn->target && insn->landmark != LANDMARK_CALL ?
				routine_step_at(routine, target) :
				NO_STEP;
	if (insn->target && step->next[1] == NO_STEP)
		step->callee = target;
	else if (step->next[0] == NO_STEP && insn->flow == FLOW_NEXT && !insn->landmark)
		step->callee = step->address + insn->length; /* a stub, as assembly has them */
	if (!step->callee || has_callee(routine, step->callee, step->callee + 1))
		return NULL;
	return vector_append(&routine->callees, step->callee);
}

static struct error *decode(struct routine *routine, const struct insn_set *insns, struct code code)
{
	struct routine_step step = { .address = routine->symbol->start };

	while (step.address < routine->symbol->end && routine->steps.nr < MAX_STEPS &&
	       insns->decode(byte_span_from(code.bytes, step.address - code.address), code.is_32bit,
			     &step.insn)) {
		note_work(routine, &step.insn);
		TRY(vector_append(&routine->steps, step));
		step.address += step.insn.length;
	}
	vector_for_each(decoded, &routine->steps)
		TRY(link_step(routine, decoded));
	return NULL;
}

struct error *routines_find(struct routines *routines, u64 address, const struct routine **ret)
{
	struct code code = location_code(routines->known);
	const struct symbol *symbol = NULL;
	struct routine **routine;

	*ret = NULL;
	if (address - code.address < code.bytes.size)
		symbol = location_extent(location_at(routines->known, address));
	if (!symbol)
		return NULL;
	routine = routine_map_get(&routines->by_start, symbol->start);
	if (routine && !*routine && (*routine = calloc(1, sizeof(**routine)))) {
		(*routine)->symbol = symbol;
		TRY(decode(*routine, routines->insns, code));
	}
	*ret = routine ? *routine : NULL;
	return *ret ? NULL : &error_no_memory;
}
