/* Vector accesses that lie in two cache lines, and would not if their array were moved. */
#include "lib/analysis/findings/kinds/kind.h"

enum {
	MIN_ADDRESSES = 5,
	/* In bytes. The rows of a picture's blocks start wherever the motion leads. */
	MIN_RUN = 256,
};

static const double MIN_GAIN = 1.1;

static bool is_vector_access(const struct step *step)
{
	return step->effects.memory.size >= 16 && !step->insn.mask.place;
}

/* One pass may take a whole row, if a compiler has unrolled that. */
static bool has_long_rows(const struct loop *loop, const struct memory_stream *stream)
{
	if (!stream_is_dense(stream))
		return stream->motion == MOTION_STEADY && stream->bytes >= MIN_RUN;
	return !loop->trips.usual || loop->trips.usual >= MIN_RUN / loop_pace(loop);
}

/*
 * The share of the stream's splits that aligning it would end. A window that slides, as a filter's
 * does, starts everywhere in turn; but stores that do so are rows of an odd length.
 */
static double avoidable_share(const struct loop *loop, const struct memory_stream *stream)
{
	const double splits = stream->splits;

	if (!has_long_rows(loop, stream) || stream->nr_addresses < MIN_ADDRESSES || !splits ||
	    (!stream->has_one_alignment && !stream->writes))
		return 0;
	return max(splits - stream->best_splits, 0) / splits;
}

static void align(const struct loop *loop, const struct step *step, struct demand *demand,
		  const void *context __maybe_unused)
{
	const struct memory_stream *stream = step_facts(loop, step)->stream;

	if (stream && is_vector_access(step))
		demand->splits *= 1 - avoidable_share(loop, stream);
}

/* A store is dearer than a load. */
static const struct step *find_worst(const struct loop_case *in)
{
	const struct step *worst = NULL;
	double most = 0;

	case_for_each_step(step, in) {
		const struct step_facts *facts = step_facts(in->loop, step);
		double cost;

		if (!facts->stream || !is_vector_access(step))
			continue;
		cost = facts->split_share * avoidable_share(in->loop, facts->stream) *
		       (1 + step->effects.memory.writes);
		if (cost > most) {
			most = cost;
			worst = step;
		}
	}
	return most >= 0.1 ? worst : NULL;
}

static void describe(struct advice *out, const struct loop_case *in, const struct step *step)
{
	const struct step_facts *facts = step_facts(in->loop, step);
	const unsigned int size = step->effects.memory.size;
	const struct build build = case_build(in);

	add_sentence(&out->detail,
		     "This %s of %u bytes lies in two cache lines in %.0f%% of the passes.",
		     step->effects.memory.writes ? "store" : "load", size,
		     100 * facts->split_share);
	if (facts->stream->has_one_alignment)
		add_sentence(&out->detail, "Its addresses are %u bytes past a multiple of %u.",
			     (unsigned int)(facts->address % size), size);
	if (build.is_installed || build.toolchain == TOOLCHAIN_JIT)
		add_sentence(&out->remedy,
			     "Give this code arrays that start at a multiple of %d bytes.",
			     CACHE_LINE);
	else if (build.is_fortran || !build_takes_options(&build))
		add_sentence(&out->remedy,
			     "Start the loop at an address that is a multiple of %d bytes.",
			     CACHE_LINE);
	else
		add_sentence(
			&out->remedy,
			"Align the array to %d bytes (alignas, aligned_alloc) and start at such an address, "
			"or peel off the elements before the first.",
			CACHE_LINE);
	if (!facts->stream->has_one_alignment)
		add_sentence(
			&out->remedy,
			"Its rows start at different offsets, so pad each to a multiple of that.");
	else if (loop_parent(in->loop))
		add_sentence(&out->remedy, "If it has rows, pad each to a multiple of that.");
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *loop = in->loop;
	const struct step *worst = loop_is_innermost(loop) ? find_worst(in) : NULL;

	if (!worst)
		return false;
	out->culprit = worst;
	out->advice.is_note =
		verdict_estimate(out, in, (struct loop_change){ .after = align }) < MIN_GAIN;
	if (worst->effects.memory.writes)
		verdict_cite(out, in, demand_of(loop, worst).access_width,
			     (struct cost_name){ "a split store", COST_SPLIT_STORE },
			     (struct cost_name){ "an aligned one", COST_STORE });
	else
		verdict_cite(out, in, demand_of(loop, worst).access_width,
			     (struct cost_name){ "a split load", COST_SPLIT_LOAD },
			     (struct cost_name){ "an aligned one", COST_LOAD });
	describe(&out->advice, in, worst);
	return true;
}

DEFINE_FINDING_KIND(FINDING_MISALIGNED) = {
	.name = "misaligned",
	.seen = "The vector accesses of a loop split cache lines",
	.tone = TONE_SLOW,
	.needs = NEEDS_ADDRESSES,
	.judge = judge,
	.yields_to = BIT(FINDING_STORE_FORWARD),
};
