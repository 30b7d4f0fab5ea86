/* Integer arithmetic that clips in the middle of a sum of products, which makes the sum wrong. */
#include "lib/analysis/findings/kinds/kind.h"

enum {
	/* A result may be at the limit by chance; inputs that go beyond it are proof at once. */
	MIN_SEEN = 2
};

static s64 lane_integer(const struct lanes *lanes, unsigned int n)
{
	const u64 bits = lane_bits(lanes->data, lanes->type, n);

	return lane_formats[lanes->type].is_signed ? lane_signed(bits, lanes->type) : (s64)bits;
}

/* 0 is the lower limit of an unsigned lane, but far too common to tell anything. */
static bool reaches_limit(s64 number, enum lane_type type)
{
	const s64 sign = lane_sign_bit(type);

	return lane_formats[type].is_signed ? number >= sign - 1 || number <= -sign :
					      number >= 2 * sign - 1;
}

static bool exceeds(s64 number, enum lane_type type)
{
	return number >= (s64)lane_sign_bit(type) || number < -(s64)lane_sign_bit(type);
}

static bool result_is_clipped(const struct nearby_insn *nearby, const struct sample *sample)
{
	struct lanes result;

	if (!nearby->ran || !nearby_lanes(nearby, 0, sample, &result))
		return false;
	lanes_for_each_active(n, &result) {
		if (reaches_limit(lane_integer(&result, n), result.type))
			return true;
	}
	return false;
}

/* The two factors differ in their sign, so either may stand in any place. */
static bool find_factor(const struct nearby_insn *nearby, const struct sample *sample,
			bool is_signed, struct lanes *ret)
{
	for_each_bit(i, nearby->visible) {
		const struct insn_operand *operand = &nearby->insn.operands[i];

		if (operand->read && !(nearby->ran && operand->written) &&
		    lane_formats[operand->type].is_signed == is_signed &&
		    nearby_lanes(nearby, i, sample, ret))
			return true;
	}
	return false;
}

/* The next instruction often overwrites the result; but the inputs tell it too. */
static bool products_overflow(const struct nearby_insn *nearby, const struct sample *sample)
{
	const struct insn *insn = &nearby->insn;
	struct lanes a, b;

	if (insn->op != OP_MULTIPLY_ADD || lane_size(insn->type) != 1 ||
	    lane_size(insn->result_type) != 2 || !find_factor(nearby, sample, false, &a) ||
	    !find_factor(nearby, sample, true, &b))
		return false;
	lanes_for_each_active(n, &a) {
		if (n % 2 && n < b.nr &&
		    exceeds(lane_integer(&a, n - 1) * lane_integer(&b, n - 1) +
				    lane_integer(&a, n) * lane_integer(&b, n),
			    insn->result_type))
			return true;
	}
	return false;
}

static struct detection detect(const struct sample_facts *facts)
{
	insn_window_for_each(nearby, facts->window) {
		if (!nearby->insn.saturates)
			continue;
		if (products_overflow(nearby, facts->sample))
			return (struct detection){ nearby, .is_decisive = true };
		if (result_is_clipped(nearby, facts->sample))
			return (struct detection){ .culprit = nearby };
	}
	return (struct detection){};
}

static bool multiplies(const struct insn *insn)
{
	return insn->op == OP_MULTIPLY || insn->op == OP_MULTIPLY_ADD;
}

/* What is then limited or packed into smaller lanes was meant to be clamped. */
static bool clamps(const struct insn *insn)
{
	return insn->op == OP_MIN_MAX ||
	       (insn->op == OP_SHUFFLE && insn->type && insn->result_type &&
		lane_size(insn->result_type) < lane_size(insn->type));
}

static bool is_inside_a_sum_of_products(const struct loop_case *in, const struct step *clipping)
{
	const struct dataflow *flow = &in->loop->flow;
	__cleanup_free bool *uses = calloc(flow->values.nr, 2 * sizeof(bool));
	bool *sources = uses + flow->values.nr, has_product = false, is_summed = false;

	if (!uses)
		return false;
	uses[clipping->result] = sources[clipping->result] = true;
	dataflow_mark_uses(flow, uses);
	dataflow_mark_sources(flow, sources);
	case_for_each_step(step, in) {
		has_product |= sources[step->result] && multiplies(&step->insn) &&
			       insn_is_vector(&step->insn);
		if (!uses[step->result])
			continue;
		if (clamps(&step->insn))
			return false;
		is_summed |= step_facts(in->loop, step)->on_chain ||
			     (step != clipping &&
			      (step->insn.op == OP_MULTIPLY_ADD || step->insn.op == OP_ADD));
	}
	return has_product && (is_summed || clipping->insn.op == OP_MULTIPLY_ADD);
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct insn *insn = in->example ? &in->example->insn : NULL;
	struct build build;

	if (!insn || (in->seen.samples < MIN_SEEN && !in->seen.decisive) ||
	    !is_inside_a_sum_of_products(in, in->example))
		return false;
	out->samples = in->seen.samples;
	add_sentence(
		&out->advice.detail,
		"Some of its sums do not fit in %s, and are cut to the limit. So the result is wrong.",
		lane_type_name(insn->result_type));
	build = case_build(in);
	if (insn->op == OP_MULTIPLY_ADD && insn->result_type == LANE_I16)
		add_sentence(
			&out->advice.remedy, "Keep one factor to 7 bits%s.",
			build.is_installed ?
				", as a quantizer does if it is told to reduce the range" :
				", or widen both to 16 bits before multiplying, or sum straight into 32 bits "
				"with a dot product such as VNNI's");
	else
		add_sentence(
			&out->advice.remedy,
			"Sum in wider lanes, empty the sum into wider ones more often, or scale the inputs down.");
	return true;
}

DEFINE_FINDING_KIND(FINDING_SATURATE) = {
	.name = "saturate",
	.seen = "Integer arithmetic inside a sum of products clips",
	.tone = TONE_WRONG,
	.needs = NEEDS_VECTORS,
	.detect = detect,
	.judge = judge,
};
