/* Vectors that a mask leaves nearly empty. A mask that only selects results wastes nothing. */
#include "lib/analysis/findings/kinds/kind.h"

enum {
	FEW_LANES_SHARE = 4, /* at most one lane in so many is few */
	/* Less work under a condition is cheaper done than avoided. */
	MIN_CONDITIONAL_STEPS = 4,
};

enum {
	WITH_KNOWN_MASK,
	WITH_VERY_FEW, /* at most half as many */
};

/* A masked copy between registers is a blend, and a masked broadcast an insertion. */
static bool does_masked_work(const struct insn *insn)
{
	bool on_memory = false;

	for (unsigned int i = 0; i < insn->nr_operands; i++)
		on_memory |=
			insn->operands[i].place == PLACE_MEMORY && insn->operands[i].lanes_per_bit;
	return insn->mask.nr_lanes > 1 && (insn->kind != INSN_MOVE || on_memory);
}

static struct detection detect(const struct sample_facts *facts)
{
	insn_window_for_each(nearby, facts->window) {
		struct lane_set mask;
		unsigned int quota;

		if (!does_masked_work(&nearby->insn) || !sample_speaks_for(facts, nearby) ||
		    !nearby_mask(nearby, facts->sample, &mask))
			continue;
		quota = lane_set_count(&mask) * FEW_LANES_SHARE;
		if (quota > nearby->insn.mask.nr_lanes)
			return (struct detection){ .counters = BIT(WITH_KNOWN_MASK) };
		return (struct detection){ nearby,
					   .counters = BIT(WITH_KNOWN_MASK) |
						       (2 * quota <= nearby->insn.mask.nr_lanes ?
								BIT(WITH_VERY_FEW) :
								0) };
	}
	return (struct detection){};
}

/* Whether vector data went into the mask of @masked, rather than only lengths and counters. */
static bool is_condition(const struct loop_case *in, const struct step *masked)
{
	const struct dataflow *flow = &in->loop->flow;
	__cleanup_free bool *sources = calloc(flow->values.nr, sizeof(bool));

	if (!sources)
		return true;
	sources[masked->mask] = true;
	dataflow_mark_sources(flow, sources);
	loop_for_each_step(step, in->loop) {
		const struct memory_stream *stream = step_facts(in->loop, step)->stream;

		if (sources[step->result] && insn_is_vector(&step->insn) &&
		    (step->insn.kind >= INSN_COMPARE ||
		     (!in->loop->number && step->insn.op == OP_COMPARE) ||
		     (step->effects.memory.reads && !(stream && stream->motion == MOTION_FIXED) &&
		      !(stream && stream->motion == MOTION_IRREGULAR))))
			return true;
	}
	return false;
}

static bool masks_memory(const struct loop_case *in)
{
	case_for_each_step(step, in) {
		if (step->mask && step->effects.memory.size && step->insn.op == OP_COPY)
			return true;
	}
	return false;
}

/* Most of the loop's arithmetic is under the mask of @masked, and it is dear. */
static bool governs_the_loop(const struct loop_case *in, const struct step *masked)
{
	const struct value *values = in->loop->flow.values.items;
	double under = 0, all = 0;

	case_for_each_step(step, in) {
		const double cost = insn_divides(&step->insn) ? MIN_CONDITIONAL_STEPS : 1;

		if (!insn_is_vector(&step->insn) || !step_computes(in->loop, step) ||
		    step->insn.op == OP_COMPARE)
			continue;
		all += cost;
		if (step->mask && forms_equal(&values[step->mask].form, &values[masked->mask].form))
			under += cost;
	}
	return under >= MIN_CONDITIONAL_STEPS && 2 * under >= all;
}

/* @context says whether short rows get narrower vectors; else half as many will do. */
static void fill_vectors(const struct loop *loop __maybe_unused, const struct step *step,
			 struct demand *demand, const void *context)
{
	if (step->insn.width > 128 && !step->insn.scalar && *(const bool *)context)
		demand->width = demand->access_width = COST_128;
	if (step->insn.width && !*(const bool *)context)
		demand_scale(demand, 0.5);
	if (step->insn.width)
		demand->splits = 0;
	else if (step->effects.writes & ~GENERAL_REGS)
		demand_scale(demand, 0);
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *loop = in->loop;
	const struct step *masked = in->example;
	const u64 *counters = in->seen.counters;
	struct build build;
	bool of_rows;

	/* Where masks are half full on average, some are nearly empty by chance. */
	if (!masked || 2 * in->seen.samples <= counters[WITH_KNOWN_MASK] ||
	    5 * in->seen.samples < loop->own_samples)
		return false;
	/* Beside loops for long data, a masked path for short data is the fastest there is. */
	if (!loop->number && in->survey->nr > 1)
		return false;
	of_rows = !is_condition(in, masked);
	if (!(of_rows && masks_memory(in)) && !governs_the_loop(in, masked))
		return false;
	verdict_estimate(out, in,
			 (struct loop_change){ .after = fill_vectors, .context = &of_rows });
	build = case_build(in);
	remedy_begin(&out->advice.remedy, &build);
	if (of_rows)
		add_sentence(
			&out->advice.remedy,
			"The rows fill at most %u of %u bits. Use vectors of that size and no mask, or put several rows in one vector.",
			masked->insn.width / FEW_LANES_SHARE /
				(2 * counters[WITH_VERY_FEW] > in->seen.samples ? 2 : 1),
			masked->insn.width);
	else
		add_sentence(
			&out->advice.remedy,
			"The condition is seldom true. Pack the elements that meet it together "
			"first, or branch around the work where none does.");
	return true;
}

DEFINE_FINDING_KIND(FINDING_MASK_WASTE) = {
	.name = "mask-waste",
	.seen = "Masked instructions have a quarter of their lanes or less active",
	.tone = TONE_SLOW,
	.needs = NEEDS_VECTORS,
	.detect = detect,
	.judge = judge,
};
