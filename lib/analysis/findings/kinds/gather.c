/* A loop that waits for gathers or scatters. */
#include "lib/analysis/code/gather_indices.h"
#include "lib/analysis/findings/kinds/kind.h"

_Static_assert((int)NR_INDEX_PATTERNS <= MAX_KIND_COUNTERS, "there is a counter for each");

static struct detection detect(const struct sample_facts *facts)
{
	struct lanes indices;

	insn_window_for_each(nearby, facts->window) {
		if (nearby_indices(nearby, facts->sample, &indices))
			return (struct detection){ nearby,
						   .counters = BIT(index_pattern_of(
							   facts->arch, &nearby->insn, &indices)) };
	}
	return (struct detection){};
}

static void use_plain_accesses(const struct loop *loop __maybe_unused, const struct step *step,
			       struct demand *demand, const void *pattern)
{
	const double lanes = step->insn.operands[0].nr_lanes * demand->issued;
	double *accesses = step->insn.op == OP_GATHER ? &demand->loads : &demand->stores;

	if (step->insn.kind != INSN_GATHER)
		return;
	demand->unit = NO_UNIT;
	if (*(const enum index_pattern *)pattern != INDICES_IRREGULAR) {
		demand->access_width = demand->width;
		*accesses = demand->issued;
		return;
	}
	/* Each element is put in its lane or stored on its own, and its index is loaded too. */
	demand->access_width = COST_SCALAR;
	*accesses = lanes;
	demand->loads += lanes;
	demand->issued = lanes + demand->loads + demand->stores;
}

static void advise(struct advice *out, const struct loop_case *in, const struct step *step,
		   enum index_pattern pattern)
{
	const char *access = step->insn.op == OP_GATHER ? "load" : "store";
	const struct build build = case_build(in);
	const struct source_line *line =
		location_line(flow_location(in->loop->graph, step->address));

	remedy_begin(&out->remedy, &build);
	if (pattern == INDICES_CONSECUTIVE) {
		add_sentence(&out->detail, "The indices are consecutive.");
		add_sentence(&out->remedy, "Use one plain vector %s from the first index.", access);
	} else if (pattern == INDICES_STRIDED) {
		add_sentence(&out->detail, "The indices are strided.");
		add_sentence(
			&out->remedy,
			"Keep these elements in an array of their own, and use plain vector %ss. "
			"For a small stride, whole vectors and shuffles will do.",
			access);
	} else {
		add_sentence(
			&out->remedy,
			"Order the data so that the elements lie side by side, or %s them one by one.",
			access);
		if (build.toolchain == TOOLCHAIN_GCC && line->path && !line->is_intrinsic)
			add_sentence(&out->remedy, "gcc does that with %s.",
				     in->arch->insns->no_gather_option);
	}
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *loop = in->loop;
	const enum index_pattern pattern = index_pattern_usual(in->seen.counters);
	const struct step *worst = NULL;
	u64 blamed = 0;

	case_for_each_step(step, in) {
		if (step->insn.kind != INSN_GATHER)
			continue;
		blamed += step_facts(loop, step)->blamed;
		if (!worst || step_facts(loop, step)->blamed > step_facts(loop, worst)->blamed)
			worst = step;
	}
	if (!worst || !loop->number || 5 * blamed < 2 * loop->own_samples)
		return false;
	out->culprit = worst;
	verdict_estimate(out, in,
			 (struct loop_change){ .after = use_plain_accesses, .context = &pattern });
	if (worst->insn.op == OP_GATHER)
		verdict_cite(out, in, demand_of(loop, worst).width,
			     (struct cost_name){ "a gather of 32-bit lanes", COST_GATHER },
			     (struct cost_name){ "a load", COST_LOAD });
	else
		verdict_cite(out, in, demand_of(loop, worst).width,
			     (struct cost_name){ "a scatter of 32-bit lanes", COST_SCATTER },
			     (struct cost_name){ "a store", COST_STORE });
	advise(&out->advice, in, worst, pattern);
	return true;
}

DEFINE_FINDING_KIND(FINDING_GATHER) = {
	.name = "gather",
	.seen = "A loop is bound by gathers or scatters",
	.tone = TONE_SLOW,
	.detect = detect,
	.judge = judge,
};
