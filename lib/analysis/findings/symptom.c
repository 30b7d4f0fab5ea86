#include "lib/analysis/findings/symptom.h"

enum {
	WIDE_ENOUGH = 256,  /* bits; compilers stop there on purpose where a CPU has 512 */
	MIN_DENSITY = 3,    /* vector code is where one instruction in so many uses vectors */
	FEW_LANES_SHARE = 4 /* at most one lane in so many is few */
};

static void note(struct symptoms *symptoms, enum finding_kind kind,
		 const struct nearby_insn *culprit)
{
	if (!(symptoms->found & BIT(kind)))
		symptoms->culprits[kind] = culprit;
	symptoms->found |= BIT(kind);
}

static void judge_lanes(const struct nearby_insn *nearby, const struct lanes *lanes,
			struct symptoms *symptoms)
{
	unsigned int classes = lanes_classes(lanes);

	/* Healthy half-precision data is full of denormals, and converting them is free. */
	if (nearby->insn.kind == INSN_CONVERT && lanes->type == LANE_F16)
		classes &= ~BIT(LANE_DENORMAL);
	if (nearby->insn.kind == INSN_SELECT)
		classes &= ~BIT(LANE_INF);
	for_each_bit(kind, findings_of_classes(classes))
		note(symptoms, kind, nearby);
}

void symptoms_of_values(const struct insn_window *window, const struct sample *sample,
			struct symptoms *symptoms)
{
	insn_window_for_each(nearby, window)
	{
		struct lanes lanes;

		if (!insn_is_float_arithmetic(&nearby->insn))
			continue;
		for_each_bit(i, nearby->visible) {
			if (nearby_lanes(nearby, i, sample, &lanes)) {
				if (lane_is_float(lanes.type))
					judge_lanes(nearby, &lanes, symptoms);
			} else if (sample->has_fp_state &&
				   lane_is_float(nearby->insn.operands[i].type) &&
				   nearby_lacks_memory(nearby, i, sample)) {
				/* A path without MXCSR has no operands, and says so. */
				symptoms->found |= BIT(SYMPTOM_UNREAD);
			}
		}
	}
}

/* Beyond its direct neighbours, a sample speaks for an instruction only in vector code. */
static bool speaks_for(const struct insn_window *window, const struct nearby_insn *nearby)
{
	return !nearby->distance || window->nr * MIN_DENSITY >= window->nr_insns;
}

static void judge_width(struct cpu_widths cpu, const struct insn_window *window,
			struct symptoms *symptoms)
{
	const struct nearby_insn *work = NULL;
	unsigned int widest = 0;

	insn_window_for_each(nearby, window)
	{
		const struct insn *insn = &nearby->insn;

		if (insn->kind == INSN_CRYPTO)
			return;
		if (!work && (insn_is_float_arithmetic(insn) || insn->kind == INSN_INTEGER))
			work = nearby;
		widest = max(widest, insn->width);
	}
	if (!work || !speaks_for(window, work))
		return;
	if (work->insn.scalar) {
		note(symptoms, FINDING_SCALAR, work);
		return;
	}
	/* Next to wide code, narrow work folds its results or feeds its conversions. */
	if (widest < min(work->insn.kind == INSN_INTEGER ? cpu.integers : cpu.floats, WIDE_ENOUGH))
		note(symptoms, FINDING_NARROW, work);
}

/* A masked copy between registers is how AVX-512 spells a blend. */
static bool does_masked_work(const struct insn *insn)
{
	bool touches_memory = false;

	for (unsigned int i = 0; i < insn->nr_operands; i++)
		touches_memory |= insn->operands[i].place == PLACE_MEMORY;
	return insn->mask.nr_lanes > 1 && (insn->kind != INSN_MOVE || touches_memory);
}

static void judge_mask(const struct insn_window *window, const struct sample *sample,
		       struct symptoms *symptoms)
{
	insn_window_for_each(nearby, window)
	{
		u64 mask;

		if (!does_masked_work(&nearby->insn) || !speaks_for(window, nearby) ||
		    !nearby_mask(nearby, sample, &mask))
			continue;
		symptoms->found |= BIT(SYMPTOM_MASKED);
		if (count_bits(mask) * FEW_LANES_SHARE <= nearby->insn.mask.nr_lanes)
			note(symptoms, FINDING_MASK_WASTE, nearby);
		return;
	}
}

static void judge_upper(const struct arch *arch, const struct insn_window *window,
			const struct sample *sample, struct symptoms *symptoms)
{
	const struct nearby_insn *nearest = window->items;

	if (window->nr && nearest->insn.legacy && speaks_for(window, nearest) &&
	    arch->insns->upper_in_use(sample, sample_live_regs(sample) ?: &sample->intr_regs))
		note(symptoms, FINDING_DIRTY_UPPER, nearest);
}

void symptoms_find(const struct arch *arch, struct cpu_widths cpu, const struct insn_window *window,
		   const struct sample *sample, struct symptoms *ret)
{
	ret->found = window->x87 ? BIT(SYMPTOM_X87) : 0;
	judge_width(cpu, window, ret);
	symptoms_of_values(window, sample, ret);
	judge_mask(window, sample, ret);
	judge_upper(arch, window, sample, ret);
}

/* An instruction may name one register several times. */
static void add_operand(struct evidence *evidence, const char *name, enum evidence_role role,
			const struct lanes *lanes)
{
	struct evidence_operand *shown = evidence->operands;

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

/* The dirt is seldom in the registers that the instruction names. */
static void add_dirty_register(const struct arch *arch, const struct sample *sample,
			       struct evidence *evidence)
{
	const struct sample_regs *regs = sample_live_regs(sample);
	const unaligned_u64 *data;
	char name[REGISTER_NAME_MAX];
	unsigned int qwords;

	for (unsigned int n = 0; regs && (data = sample_regs_vector(regs, n, &qwords)); n++) {
		struct insn_operand operand = { PLACE_VECTOR, n, LANE_NONE,
						.nr_lanes = min(qwords, VECTOR_MAX_BYTES / 8) };
		struct lanes upper = { data, LANE_NONE, operand.nr_lanes, ~low_bits(2) };

		if (lanes_classes(&upper) & BIT(LANE_NORMAL)) {
			upper.active = low_bits(upper.nr);
			add_operand(evidence, operand_name(arch, &operand, name), ROLE_DIRTY,
				    &upper);
			return;
		}
	}
}

void evidence_take(const struct arch *arch, enum finding_kind kind,
		   const struct nearby_insn *culprit, const struct sample *sample,
		   struct evidence *ret)
{
	const struct insn *insn = &culprit->insn;
	char name[REGISTER_NAME_MAX];
	struct lanes lanes;

	*ret = (struct evidence){
		.insn = *insn, .offset = culprit->offset, .tid = sample->tid, .time = sample->time
	};
	for_each_bit(i, culprit->visible) {
		bool is_result = culprit->ran && insn->operands[i].written;

		if (nearby_lanes(culprit, i, sample, &lanes))
			add_operand(ret, operand_name(arch, &insn->operands[i], name),
				    is_result ? ROLE_RESULT : ROLE_INPUT, &lanes);
	}
	if (nearby_mask_lanes(culprit, sample, &lanes))
		add_operand(ret, operand_name(arch, &insn->mask, name), ROLE_MASK, &lanes);
	else if (kind == FINDING_DIRTY_UPPER)
		add_dirty_register(arch, sample, ret);
}
