/* A loop that waits for the divider, which also takes square roots. */
#include "lib/analysis/findings/kinds/kind.h"

enum {
	/* For one step of Newton's method after an estimate, and the product. */
	REFINING_STEPS = 3,
	/* For a multiplication by the inverse of an integer, and its correction. */
	INVERSE_STEPS = 4,
};

static const double MIN_GAIN = 1.4;

static struct detection detect(const struct sample_facts *facts)
{
	insn_window_for_each(nearby, facts->window) {
		if (insn_divides(&nearby->insn))
			return (struct detection){ .culprit = nearby };
	}
	return (struct detection){};
}

static bool has_fixed_divisor(const struct loop *loop, const struct step *step)
{
	const struct memory_stream *stream = step_facts(loop, step)->stream;

	if (step->insn.op != OP_DIVIDE)
		return false;
	if (step->operand)
		return value_motion(&loop->flow, step->operand) == MOTION_FIXED;
	return stream && stream->has_stride && !stream->stride && !step_facts(loop, step)->store;
}

static void multiply(const struct loop *loop, const struct step *step, struct demand *demand,
		     const void *context __maybe_unused)
{
	const bool on_floats = insn_is_vector(&step->insn);

	if (!insn_divides(&step->insn))
		return;
	if (step->insn.type == LANE_F64 && !has_fixed_divisor(loop, step)) {
		demand->unit = step->insn.op == OP_ROOT ? COST_ROOT_F32 : COST_DIVIDE_F32;
		demand->uses /= step->insn.scalar ? 1 : 2;
		return;
	}
	demand->unit = on_floats ? COST_MULTIPLY : COST_INTEGER_MULTIPLY;
	if (!on_floats)
		demand->issued *= INVERSE_STEPS;
	else if (!has_fixed_divisor(loop, step))
		demand_repeat(demand, 1 + REFINING_STEPS);
}

/* A division by what never changes is the better example, since it is so easily mended. */
static const struct step *find_worst(const struct loop_case *in, u64 *ret_blamed, u64 *ret_nr)
{
	const struct step *worst = NULL;

	case_for_each_step(step, in) {
		if (!insn_divides(&step->insn))
			continue;
		++*ret_nr;
		*ret_blamed += step_facts(in->loop, step)->blamed;
		if (!worst ||
		    (compare(has_fixed_divisor(in->loop, step), has_fixed_divisor(in->loop, worst)) ?:
			     compare(step_facts(in->loop, step)->blamed,
				     step_facts(in->loop, worst)->blamed)) > 0)
			worst = step;
	}
	return worst;
}

static void advise_fixed(struct buffer *out, const struct loop_case *in, const struct build *build,
			 const struct insn *insn)
{
	__cleanup_buffer struct buffer options = {};

	if (!insn_is_vector(insn)) {
		add_sentence(out, "Make the divisor a constant or a power of two, or work out its "
				  "inverse once and multiply, as libdivide does.");
		return;
	}
	add_sentence(out, "Divide 1 by it once, before the loop, and multiply by that. The last "
			  "bit of a result may change.");
	if ((build->toolchain == TOOLCHAIN_GCC || build->toolchain == TOOLCHAIN_CLANG) &&
	    build_add_options(&options, build, in->arch, NEED_RECIPROCAL))
		add_sentence(out,
			     "With%s the compiler does so, if the divisor is a local variable.",
			     buffer_string(&options));
}

static void advise_changing(struct buffer *out, const struct insn *insn)
{
	if (insn->type == LANE_F64)
		add_sentence(
			out,
			"Let several values share one division or root, or use floats here if their "
			"precision will do: those are about twice as fast, and have quick estimates.");
	else
		add_sentence(
			out,
			"If the last two bits may be off, take the estimate of the reciprocal%s and refine it "
			"by one step of Newton's method. It needs care at zero and infinity.",
			insn->op == OP_ROOT ? " root (rsqrt)" : " (rcp, or rsqrt under a root)");
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *loop = in->loop;
	u64 blamed = 0, nr_divisions = 0;
	const struct step *worst =
		loop->number && !loop->is_opaque ? find_worst(in, &blamed, &nr_divisions) : NULL;
	const bool is_fixed = worst && has_fixed_divisor(loop, worst);
	struct build build;

	/* Nothing replaces the division of integers by one that changes. */
	if (!worst || 4 * blamed < loop->own_samples ||
	    (!insn_is_vector(&worst->insn) && !is_fixed))
		return false;
	verdict_estimate(out, in, (struct loop_change){ .after = multiply });
	if (out->gain < MIN_GAIN &&
	    in->cost.limits[LIMIT_DIVIDER] < MIN_GAIN * pass_cost_without(&in->cost, LIMIT_DIVIDER))
		return false;
	out->culprit = worst;
	verdict_cite(
		out, in, demand_of(loop, worst).width,
		(struct cost_name){ worst->insn.op == OP_ROOT ? "such a root" : "such a division",
				    demand_of(loop, worst).unit },
		(struct cost_name){ "a multiplication", insn_is_vector(&worst->insn) ?
								COST_MULTIPLY :
								COST_INTEGER_MULTIPLY });
	build = case_build(in);
	/* To divide is all that its callers ask of it. */
	if (build.is_installed && !is_fixed && loop->mix.arithmetic == nr_divisions)
		return false;
	remedy_begin(&out->advice.remedy, &build);
	if (is_fixed) {
		add_sentence(&out->advice.detail, "The divisor never changes in the loop.");
		advise_fixed(&out->advice.remedy, in, &build, &worst->insn);
	} else {
		advise_changing(&out->advice.remedy, &worst->insn);
	}
	/* A library owes the exact quotient; a mask guards lanes that an estimate would spoil. */
	out->advice.is_note = !is_fixed && (build.is_installed || worst->mask);
	return true;
}

DEFINE_FINDING_KIND(FINDING_DIVIDE) = {
	.name = "divide",
	.seen = "A loop is bound by division or square root",
	.tone = TONE_SLOW,
	.detect = detect,
	.judge = judge,
	.yields_to = BIT(FINDING_MASK_WASTE),
};
