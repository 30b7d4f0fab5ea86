#include "lib/analysis/findings/evidence.h"

void evidence_add(struct evidence *evidence, const struct arch *arch,
		  const struct insn_operand *operand, enum evidence_role role,
		  const struct lanes *lanes)
{
	struct evidence_operand *shown = evidence->operands;
	char space[REGISTER_NAME_MAX];
	const char *name = operand_name(arch, operand, space);

	if (evidence->nr_operands == ARRAY_SIZE(evidence->operands))
		return;
	for (; shown < evidence->operands + evidence->nr_operands; shown++) {
		if (!strcmp(shown->name, name) && shown->role == role)
			return;
	}
	*shown = (struct evidence_operand){
		.role = role, .type = lanes->type, .nr_lanes = lanes->nr, .active = lanes->active
	};
	memcpy(shown->name, name, strlen(name));
	memcpy(shown->bytes, lanes->data, lanes->nr * lane_size(lanes->type));
	evidence->nr_operands++;
}

static void add_mask(struct evidence *evidence, const struct arch *arch,
		     const struct nearby_insn *culprit, const struct sample *sample)
{
	const struct insn *insn = &culprit->insn;
	struct lanes lanes;
	u64 used;

	if (!nearby_mask_lanes(culprit, sample, &lanes))
		return;
	if (insn->pred_bits && insn->pred_bits < 64) {
		used = lane_bits(lanes.data, LANE_NONE, 0) & low_bits(insn->pred_bits);
		lanes = lanes_all_active(&used, lane_hex_type(insn->pred_bits), 1);
	}
	evidence_add(evidence, arch, &insn->mask, ROLE_MASK, &lanes);
}

void evidence_take(const struct arch *arch, const struct nearby_insn *culprit,
		   const struct sample *sample, struct evidence *ret)
{
	const struct insn *insn = &culprit->insn;
	struct lanes lanes;

	*ret = (struct evidence){
		.insn = *insn, .offset = culprit->offset, .tid = sample->tid, .time = sample->time
	};
	for_each_bit(i, culprit->visible) {
		bool is_result = culprit->ran && insn->operands[i].written;

		if (nearby_lanes(culprit, i, sample, &lanes))
			evidence_add(ret, arch, &insn->operands[i],
				     is_result ? ROLE_RESULT : ROLE_INPUT, &lanes);
	}
	add_mask(ret, arch, culprit, sample);
}
