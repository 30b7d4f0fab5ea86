/* A loop that widens floats to double, works on them, and narrows the results again. */
#include "lib/analysis/findings/kinds/kind.h"

static const double MIN_GAIN = 1.15;

static bool converts(const struct insn *insn, enum lane_type from, enum lane_type to)
{
	return insn->kind == INSN_CONVERT && insn->type == from && insn->result_type == to;
}

static struct detection detect(const struct sample_facts *facts)
{
	insn_window_for_each(nearby, facts->window) {
		if (converts(&nearby->insn, LANE_F64, LANE_F32))
			return (struct detection){ .culprit = nearby };
	}
	return (struct detection){};
}

/* @context marks the values on the way from a widening to a narrowing. */
static void stay_in_float(const struct loop *loop __maybe_unused, const struct step *step,
			  struct demand *demand, const void *context)
{
	const bool *is_between = context;
	const struct insn *insn = &step->insn;

	/* Halves of vectors are taken out and put back for it. */
	if (insn->op == OP_SHUFFLE || (is_between[step->result] && insn->op == OP_CONVERT)) {
		demand->unit = NO_UNIT;
		demand->issued = demand->loads + demand->stores;
		demand->latency_scale = 0;
	}
	if (!is_between[step->result])
		return;
	if (demand->unit == COST_DIVIDE_F64 || demand->unit == COST_ROOT_F64)
		demand->unit = demand->unit == COST_ROOT_F64 ? COST_ROOT_F32 : COST_DIVIDE_F32;
	if (!insn->scalar)
		demand_scale(demand, 0.5);
}

/* Returns a narrowing that a widening leads to, or NULL. */
static const struct step *mark_between(const struct loop_case *in, bool *widened, bool *narrowed)
{
	const struct dataflow *flow = &in->loop->flow;
	const struct step *narrowing = NULL;
	bool has_widened = false;

	case_for_each_step(step, in) {
		/* What a call such as exp() reads is not known. */
		widened[step->result] =
			step->insn.landmark == LANDMARK_CALL ?
				has_widened :
				converts(&step->insn, LANE_F32, LANE_F64) &&
					value_motion(flow, step->result) != MOTION_FIXED;
		has_widened |= widened[step->result];
		narrowed[step->result] = converts(&step->insn, LANE_F64, LANE_F32);
	}
	dataflow_mark_uses(flow, widened);
	case_for_each_step(step, in) {
		if (narrowed[step->result] && widened[step->result] &&
		    (!narrowing || step == in->example))
			narrowing = step;
	}
	dataflow_mark_sources(flow, narrowed);
	for (size_t n = 0; n < flow->values.nr; n++)
		widened[n] &= narrowed[n];
	return narrowing;
}

/* A filter's state or a long sum is kept in double on purpose. */
static bool carries_a_double(const struct loop *loop)
{
	vector_for_each(dependence, &loop->dependences) {
		const struct step *step = &loop->flow.steps.items[dependence->step];

		if (dependence->kind >= DEPENDENCE_RECURRENCE && step->insn.type == LANE_F64)
			return true;
	}
	return false;
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const size_t nr = in->loop->flow.values.nr;
	__cleanup_free bool *marks = in->loop->number ? calloc(nr + 1, 2 * sizeof(bool)) : NULL;
	struct build build;

	out->culprit = marks ? mark_between(in, marks, marks + nr) : NULL;
	if (!out->culprit || carries_a_double(in->loop))
		return false;
	verdict_estimate(out, in, (struct loop_change){ .after = stay_in_float, .context = marks });
	if (out->gain < MIN_GAIN && !in->loop->has_call && in->cost.worst != LIMIT_CACHES)
		return false;
	build = case_build(in);
	/* A library chose its precision with care, as lame does to round by adding 2^23. */
	out->advice.is_note = build.is_installed;
	remedy_begin(&out->advice.remedy, &build);
	add_sentence(&out->advice.remedy,
		     "If the extra precision is not wanted, stay in float: %s.",
		     build.is_fortran ?
			     "write 0.1 for 0.1d0, and declare the variables alike" :
		     build_takes_options(&build) ?
			     "write 0.1f for 0.1 and sqrtf() for sqrt(), and declare the variables "
			     "float; -Wdouble-promotion shows the places" :
			     "look for a double among the constants, variables and functions");
	return true;
}

DEFINE_FINDING_KIND(FINDING_CONVERT) = {
	.name = "convert",
	.seen = "A loop widens floats to double and narrows them again",
	.tone = TONE_SLOW,
	.detect = detect,
	.judge = judge,
};
