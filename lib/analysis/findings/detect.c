#include "lib/analysis/findings/detect.h"

enum {
	MIN_DENSITY = 3 /* vector code is where one instruction in so many uses vectors */
};

bool sample_speaks_for(const struct sample_facts *facts, const struct nearby_insn *nearby)
{
	return !nearby->distance || facts->window->nr * MIN_DENSITY >= facts->window->nr_insns;
}

static void find_work(struct sample_facts *facts)
{
	const struct nearby_insn *work = NULL;

	if (facts->window->unknown_isas)
		return;
	insn_window_for_each(nearby, facts->window) {
		const struct insn *insn = &nearby->insn;

		if (insn->kind == INSN_CRYPTO || insn->kind == INSN_OPAQUE)
			return;
		if (!work && (insn_is_float_arithmetic(insn) || insn->kind == INSN_INTEGER))
			work = nearby;
	}
	if (work && sample_speaks_for(facts, work))
		facts->work = work;
}

/* A bit for each operand of floating-point arithmetic that is a float, and could be seen. */
static inline unsigned int float_operands(const struct nearby_insn *nearby)
{
	unsigned int operands = 0;

	if (!insn_is_float_arithmetic(&nearby->insn) && nearby->insn.kind != INSN_FPU)
		return 0;
	for_each_bit(i, nearby->visible)
		operands |= lane_is_float(nearby->insn.operands[i].type) << i;
	return operands;
}

static unsigned int classes_that_count(const struct insn *insn, const struct lanes *lanes)
{
	const unsigned int classes = lanes_classes(lanes);

	/* Where its other odd values go cannot be followed. */
	if (insn->kind == INSN_FPU)
		return classes & BIT(LANE_DENORMAL);
	/* Infinity is the usual bound of a minimum or a maximum. */
	if (insn->kind == INSN_SELECT)
		return classes & ~BIT(LANE_INF);
	/* Healthy half-precision data is full of denormals, and converting them is free. */
	if (insn->kind == INSN_CONVERT && lanes->type == LANE_F16)
		return classes & ~BIT(LANE_DENORMAL);
	return classes;
}

unsigned int operands_of_class(const struct sample_facts *facts, const struct nearby_insn *nearby,
			       enum lane_class class)
{
	unsigned int operands = 0;
	struct lanes lanes;

	for_each_bit(i, float_operands(nearby)) {
		if (nearby_lanes(nearby, i, facts->sample, &lanes) &&
		    classes_that_count(&nearby->insn, &lanes) & BIT(class))
			operands |= BIT(i);
	}
	return operands;
}

bool fpu_has_denormal(const struct sample_facts *facts, const struct nearby_insn *nearby)
{
	struct fpu_register reg;

	return nearby->insn.kind == INSN_FPU && nearby->insn.op != OP_COPY &&
	       facts->arch->insns->find_fpu_denormal(facts->sample->fpu, &reg);
}

static void find_classes(struct sample_facts *facts)
{
	const struct sample *sample = facts->sample;
	struct lanes lanes;

	insn_window_for_each(nearby, facts->window) {
		const unsigned int operands = float_operands(nearby);

		for_each_bit(i, operands) {
			if (nearby_lanes(nearby, i, sample, &lanes))
				facts->classes |= classes_that_count(&nearby->insn, &lanes);
			/* The path that records no fp state has no operands, and says so. */
			else if (sample->has_fp_state && nearby_lacks_memory(nearby, i, sample))
				facts->lacks_memory = true;
		}
		facts->classes |= fpu_has_denormal(facts, nearby) ? BIT(LANE_DENORMAL) : 0;
	}
}

void sample_facts_init(struct sample_facts *facts, const struct arch *arch,
		       const struct insn_window *window, const struct sample *sample)
{
	*facts = (struct sample_facts){ .arch = arch, .sample = sample, .window = window };
	find_work(facts);
	find_classes(facts);
}

u64 detect_kinds(u64 kinds, const struct sample_facts *facts)
{
	u64 shown = 0;

	for_each_bit(kind, kinds)
		shown |= detect_kind(kind, facts).culprit ? BIT(kind) : 0;
	return shown;
}
