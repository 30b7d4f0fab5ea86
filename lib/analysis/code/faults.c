#include "lib/analysis/code/faults.h"

#include <math.h>

/* What an instruction reads, in the order of its operands. */
struct insn_inputs {
	unsigned int nr;
	unsigned int known; /* a bit for each that the sample holds */
	unsigned int nr_lanes;
	struct lanes lanes[INSN_MAX_OPERANDS];
};

static bool input_lanes(const struct nearby_insn *nearby, unsigned int index,
			const struct sample *sample, struct lanes *ret)
{
	const struct insn *insn = &nearby->insn;
	const struct insn_operand *input = &insn->operands[index];
	const unsigned int last = insn->nr_operands - 1;

	if (!(nearby->ran && input->written) && nearby_lanes(nearby, index, sample, ret))
		return true;
	return insn->operands[last].place == PLACE_LOADED && input->place == PLACE_VECTOR &&
	       insn->operands[last].reg == input->reg && nearby_lanes(nearby, last, sample, ret);
}

static void find_inputs(const struct nearby_insn *nearby, const struct sample *sample,
			struct insn_inputs *ret)
{
	*ret = (struct insn_inputs){};
	for (unsigned int i = 0; i < nearby->insn.nr_operands; i++) {
		const struct insn_operand *input = &nearby->insn.operands[i];

		if (!input->read || input->place == PLACE_LOADED || input->place == PLACE_PRED)
			continue;
		if (input_lanes(nearby, i, sample, &ret->lanes[ret->nr])) {
			ret->known |= BIT(ret->nr);
			ret->nr_lanes = max(ret->nr_lanes, ret->lanes[ret->nr].nr);
		}
		ret->nr++;
	}
}

/* A broadcast input has one lane for all. */
static unsigned int lane_for(const struct lanes *input, unsigned int n)
{
	return n % input->nr;
}

static u64 bits_at(const struct lanes *input, unsigned int n)
{
	return lane_bits(input->data, input->type, lane_for(input, n));
}

static enum lane_class class_at(const struct lanes *input, unsigned int n)
{
	return lane_classify(bits_at(input, n), input->type);
}

/* Of the known inputs that lane @n of the result may depend on. */
static unsigned int classes_behind(const struct insn_inputs *inputs,
				   const struct lane_formula *formula, unsigned int n)
{
	unsigned int classes = 0;

	for_each_bit(i, inputs->known)
		classes |= formula->crosses_lanes ? lanes_classes(&inputs->lanes[i]) :
						    BIT(class_at(&inputs->lanes[i], n));
	return classes;
}

static bool divides_by_zero(const struct insn *insn, const struct insn_inputs *inputs,
			    unsigned int n)
{
	return insn->op == OP_DIVIDE && inputs->known & BIT(1) &&
	       class_at(&inputs->lanes[1], n) == LANE_ZERO;
}

struct lane_set lanes_made(const struct arch *arch, const struct nearby_insn *nearby,
			   const struct sample *sample, enum lane_class class)
{
	const struct insn *insn = &nearby->insn;
	struct lane_set made = {};
	struct lane_formula formula;
	struct insn_inputs inputs;
	struct lanes result;
	bool knows_all;

	if (!nearby->ran || !insn->operands[0].written ||
	    !nearby_lanes(nearby, 0, sample, &result) || !(lanes_classes(&result) & BIT(class)))
		return made;
	find_inputs(nearby, sample, &inputs);
	knows_all = inputs.known == low_bits(inputs.nr);
	if (!knows_all && insn->op != OP_DIVIDE)
		return made;
	formula = arch->insns->formula(insn);
	lanes_for_each_active(n, &result) {
		/* Nothing that is divided by zero stays finite, so the dividend may be gone. */
		if (class_at(&result, n) == class &&
		    (knows_all || divides_by_zero(insn, &inputs, n)) &&
		    !(classes_behind(&inputs, &formula, n) & (BIT(LANE_NAN) | BIT(class))))
			lane_set_add(&made, n);
	}
	return made;
}

/* In double precision, which is near enough to tell what goes wrong. */
static double evaluate(const struct insn *insn, const struct lane_formula *formula,
		       const struct insn_inputs *inputs, unsigned int n)
{
	const double sign = formula->subtracts >> n % 2 & 1 ? -1 : 1;
	double value[INSN_MAX_OPERANDS] = {}, product = formula->negates_product ? -1 : 1;

	for (unsigned int i = 0; i < inputs->nr; i++) {
		value[i] = lane_value(bits_at(&inputs->lanes[i], n), inputs->lanes[i].type);
		product *= insn->op == OP_MULTIPLY_ADD && i == formula->addend ? 1 : value[i];
	}
	switch (insn->op) {
	case OP_ADD:
		return value[0] + sign * value[1];
	case OP_MULTIPLY:
		return product;
	case OP_MULTIPLY_ADD:
		return product + sign * value[formula->addend];
	case OP_DIVIDE:
		return value[0] / value[1];
	case OP_ROOT:
		return sqrt(value[0]);
	case OP_CONVERT:
		return value[0];
	default:
		return 0;
	}
}

static bool fits(double value, enum lane_type type)
{
	const u64 infinity = lane_sign_bit(type) - BIT(lane_formats[type].fraction_bits);
	const double limit = ldexp(1, 8 * lane_size(type) - lane_formats[type].is_signed);

	if (lane_is_float(type))
		return fabs(value) <= lane_value(infinity - 1, type);
	return value < limit && value >= (lane_formats[type].is_signed ? -limit : 0);
}

static bool has_signalling_nan(const struct insn_inputs *inputs, unsigned int n)
{
	for (const struct lanes *input = inputs->lanes; input < inputs->lanes + inputs->nr;
	     input++) {
		if (class_at(input, n) == LANE_NAN &&
		    !(bits_at(input, n) & BIT(lane_formats[input->type].fraction_bits - 1)))
			return true;
	}
	return false;
}

static u32 exceptions_at(const struct fp_exceptions *bits, const struct insn *insn,
			 const struct lane_formula *formula, const struct insn_inputs *inputs,
			 unsigned int n)
{
	const unsigned int classes = classes_behind(inputs, formula, n);
	const u32 denormal = classes & BIT(LANE_DENORMAL) ? bits->denormal : 0;
	const double result = evaluate(insn, formula, inputs, n);

	if (insn->kind == INSN_COMPARE || insn->kind == INSN_SELECT)
		return classes & BIT(LANE_NAN) ? bits->invalid : denormal;
	if (insn->kind == INSN_CONVERT && !lane_is_float(formula->result))
		return fits(result, formula->result) ? 0 : bits->invalid;
	if (classes & BIT(LANE_NAN))
		return has_signalling_nan(inputs, n) ? bits->invalid : 0;
	if (isnan(result))
		return bits->invalid;
	if (classes & BIT(LANE_INF) || fits(result, formula->result))
		return denormal;
	return denormal | (divides_by_zero(insn, inputs, n) ? bits->divzero : bits->overflow);
}

struct lane_set lanes_trapped(const struct arch *arch, const struct nearby_insn *nearby,
			      const struct sample *sample)
{
	const struct lane_formula formula = arch->insns->formula(&nearby->insn);
	struct lane_set trapped = {};
	struct insn_inputs inputs;

	find_inputs(nearby, sample, &inputs);
	if (formula.crosses_lanes || inputs.known != low_bits(inputs.nr))
		return trapped;
	for (unsigned int n = 0; n < inputs.nr_lanes; n++) {
		if (lane_set_has(&inputs.lanes[0].active, lane_for(&inputs.lanes[0], n)) &&
		    exceptions_at(&arch->insns->exceptions, &nearby->insn, &formula, &inputs, n) &
			    sample->trap_flags)
			lane_set_add(&trapped, n);
	}
	return trapped;
}
