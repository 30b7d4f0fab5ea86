/* What a loop's instructions add up to. */
#include "lib/analysis/loops/loop.h"

const struct step *loop_step_at(const struct loop *loop, u64 address)
{
	loop_for_each_step(step, loop) {
		if (step->address == address)
			return step;
	}
	return NULL;
}

bool step_computes(const struct loop *loop, const struct step *step)
{
	const struct insn *insn = &step->insn;
	const struct value *result = &loop->flow.values.items[step->result];
	bool takes_data = step->effects.memory.reads && !step->cell;

	if (insn->kind != INSN_PLAIN)
		return insn_computes(insn) && insn->op != OP_COPY;
	value_for_each_data_input(input, result)
		takes_data |= value_motion(&loop->flow, *input) == MOTION_IRREGULAR;
	return takes_data && result->movement.motion == MOTION_IRREGULAR && insn->op >= OP_SELECT &&
	       insn->flow == FLOW_NEXT;
}

u64 loop_pace(const struct loop *loop)
{
	u64 pace = 0;

	vector_for_each(stream, &loop->streams) {
		if (stream_is_dense(stream))
			pace = max(pace, (u64)llabs(stream->stride));
	}
	return pace;
}

bool loop_counts_in_memory(const struct loop *loop)
{
	bool has_counter = false;

	vector_for_each(variable, &loop->flow.variables) {
		if (!variable->entry || value_motion(&loop->flow, variable->entry) != MOTION_STEADY)
			continue;
		if (!variable->size &&
		    loop->flow.values.items[variable->entry].origin == FROM_ENTRY &&
		    form_has_term(&loop->flow.values.items[variable->final].form, variable->entry))
			return false;
		has_counter |= variable->size;
	}
	return has_counter;
}

static void add_to_mix(struct loop *loop, const struct step *step)
{
	const struct insn *insn = &step->insn;
	const struct memory_access *memory = &step->effects.memory;

	loop->mix.instructions += insn->landmark != LANDMARK_NOP;
	loop->mix.loads += memory->reads;
	loop->mix.stores += memory->writes;
	if (insn->op == OP_SHUFFLE || (insn->op == OP_BROADCAST && !memory->reads))
		loop->mix.shuffles++;
	else if (insn->kind != INSN_GATHER)
		loop->mix.arithmetic += step_computes(loop, step);
}

/* Arithmetic says more of a loop's width than copies do, and packed work more than scalar. */
static unsigned int rank_of(const struct insn *insn)
{
	return insn_computes(insn) * NR_WIDTHS + insn_width(insn);
}

void loop_summarize(struct loop *loop)
{
	u32 types[NR_LANE_TYPES] = {};
	unsigned int best = 0;

	loop_for_each_step(step, loop) {
		const struct insn *insn = &step->insn;

		if (!step->is_own)
			continue;
		add_to_mix(loop, step);
		loop->has_call |= insn->landmark == LANDMARK_CALL;
		loop->is_opaque |= insn->unknown || insn->kind == INSN_OPAQUE ||
				   insn->isa == ISA_X87 || insn->isa == ISA_MMX;
		if (!step_facts(loop, step)->weight)
			continue;
		loop->isa = max(loop->isa, insn->isa);
		if (rank_of(insn) > best) {
			best = rank_of(insn);
			loop->width = insn_width(insn);
			loop->bits = insn->scalar ? 0 : insn->width;
			loop->lanes = LANE_NONE;
			memset(types, 0, sizeof(types));
		}
		if (rank_of(insn) == best && insn->type && ++types[insn->type] > types[loop->lanes])
			loop->lanes = insn->type;
	}
}
