/* Work on one lane. It is a finding where the loop could be vectorized, and else at most a note. */
#include "lib/analysis/findings/kinds/kind.h"
#include "lib/analysis/findings/kinds/vectorizable.h"
#include "lib/analysis/findings/kinds/widening.h"

/* Integer loops are everywhere, so they must be long, and have much to gain. */
enum {
	MIN_INTEGER_RUN = 32,
	MIN_INTEGER_GAIN = 2,
};

static struct detection detect(const struct sample_facts *facts)
{
	const struct nearby_insn *work = facts->work;

	return (struct detection){ .culprit = work && work->insn.scalar ? work : NULL };
}

static void describe(struct buffer *out, const struct loop_case *in, const struct scalar_work *work)
{
	const struct loop *loop = in->loop;
	const unsigned int needs = widening_needs(in);

	add_sentence(
		out,
		"The loop could be vectorized: it counts its passes, is regular in memory, and "
		"carries %s.",
		loop->dependences.nr ? "only a reduction" : "no dependence");
	if (loop->role == ROLE_FALLBACK)
		add_sentence(out, "The compiler did so, but its test at run time chose this copy.");
	if (loop->flow.sets_errno || work->calls_root)
		add_sentence(out, "A square root keeps a call that sets errno.");
	if (loop->flow.mends_complex)
		add_sentence(out, "A complex product keeps a call that mends NaNs.");
	if (*work->math_call)
		add_sentence(out, "It calls %s for one value at a time, whose time comes on top.",
			     work->math_call);
	vector_for_each(dependence, &loop->dependences) {
		if (needs & NEED_REORDERING && dependence->is_float &&
		    dependence->kind < DEPENDENCE_EXTREME) {
			add_sentence(
				out,
				"Its %s is kept in order, since another would round differently.",
				dependence_name(dependence->kind));
			break;
		}
	}
}

static bool has_gaps(const struct loop *loop)
{
	vector_for_each(stream, &loop->streams) {
		if (stream->has_stride && stream->stride && !stream_is_dense(stream))
			return true;
	}
	return false;
}

static bool has_variable_stride(const struct loop *loop)
{
	vector_for_each(stream, &loop->streams) {
		const struct movement movement = form_movement(&loop->flow, &stream->place);

		if (stream_is_dense(stream) && !form_is_constant(&movement.stride))
			return true;
	}
	return false;
}

/* Compilers take a minimum of floats only in one form, and mostly not with its index. */
static bool picks_by_comparing(const struct loop *loop)
{
	bool picks = loop_dependence_kinds(loop) & BIT(DEPENDENCE_CHOICE);

	loop_for_each_step(step, loop)
		picks |= step->is_conditional ||
			 (step->insn.kind == INSN_COMPARE && step_facts(loop, step)->on_chain &&
			  step->effects.writes & GENERAL_REGS);
	return picks && loop_dependence_kinds(loop) & BIT(DEPENDENCE_EXTREME);
}

static bool stores_at_times(const struct loop_case *in)
{
	loop_for_each_step(step, in->loop) {
		if (step->is_conditional && step->effects.memory.writes && !step->cell)
			return true;
	}
	return false;
}

static void advise_source(struct buffer *out, const struct loop_case *in,
			  const struct scalar_work *work, const struct widening *widening)
{
	const struct loop *loop = in->loop;

	if (has_gaps(loop))
		add_sentence(out,
			     "Walk through memory in order: swap the loops, or keep each member in "
			     "an array of its own.");
	else if (loop->trips.usual && (double)scalar_run_length(loop, work) < 2 * widening->factor)
		add_sentence(out, "Its runs are too short for wide vectors: go through all rows in "
				  "one loop, or transpose them.");
	else if (has_variable_stride(loop))
		add_sentence(out, "Its stride is known only at run time, so give it a copy for "
				  "elements that lie side by side.");
	if (picks_by_comparing(loop))
		add_sentence(out,
			     "Find the extreme value alone, without a branch, and its index in a "
			     "second loop.");
	else if (stores_at_times(in))
		add_sentence(out, "Store in every pass, and let the condition choose the value.");
}

static void advise_toolchain(struct buffer *out, const struct loop_case *in,
			     const struct build *build, unsigned int needs, bool is_only_step)
{
	__cleanup_buffer struct buffer options = {};

	if (build->toolchain == TOOLCHAIN_JIT)
		add_sentence(out,
			     "A JIT made this code. Give it a plain counted loop over arrays, or "
			     "use its vector API.");
	else if (!build_takes_options(build) && build->toolchain != TOOLCHAIN_RUST)
		add_sentence(
			out,
			"Nothing vectorizes this code for you: write it in vector instructions.");
	else if (build_add_options(&options, build, in->arch, needs))
		add_sentence(out, "Build with%s.", buffer_string(&options));
	else if (is_only_step)
		remedy_help_the_vectorizer(out, build);
}

static void advise(struct buffer *out, const struct loop_case *in, const struct scalar_work *work,
		   const struct widening *widening)
{
	const struct loop *loop = in->loop;
	const struct build build = case_build(in);
	unsigned int needs = widening_needs(in) | (*work->math_call ? NEED_VECTOR_MATH : 0) |
			     (work->calls_root ? NEED_NO_ERRNO : 0);
	size_t begun;

	remedy_begin(out, &build);
	begun = out->size;
	if (loop->role == ROLE_FALLBACK) {
		add_sentence(out,
			     "Give it arrays that do not overlap, with a stride of one element.");
		return;
	}
	advise_source(out, in, work, widening);
	/* Only clang spreads a sum over several vectors by itself. */
	if (needs & (NEED_REORDERING | NEED_NO_NANS) &&
	    (!build_takes_options(&build) ||
	     (build.toolchain != TOOLCHAIN_CLANG && widening_would_wait(in, *widening)))) {
		add_sentence(
			out,
			"Split the reduction: work in blocks of %u elements, give each place in a "
			"block its own partial result, and combine those after the loop. With the "
			"one vector of a compiler's own reduction, it would wait for latency.",
			PARTIAL_RESULTS * widening->bits / work->lane_bits);
		needs &= ~NEED_REORDERING;
	}
	advise_toolchain(out, in, &build, needs, out->size == begun);
	widening_foresee(out, in, widening);
}

/* What folds a vector loop's result is no fault, and a few floats among integer code no news. */
static bool judge_blocked(const struct loop_case *in, const struct scalar_work *work,
			  struct hindrance hindrance, struct advice *out)
{
	out->is_note = true;
	add_sentence(&out->detail, "%s", hindrance.reason);
	add_sentence(&out->remedy, "%s", hindrance.remedy ?: "");
	return work->on_floats && !loop_has_vector_body(in->survey, in->loop) &&
	       (8 * in->seen.samples >= in->loop->own_samples ||
		5 * work->nr >= in->loop->mix.instructions);
}

static bool is_long_enough(const struct loop *loop, const struct scalar_work *work)
{
	if (loop->trips.usual)
		return scalar_run_length(loop, work) >= MIN_INTEGER_RUN;
	return !loop->nr_witnesses;
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *loop = in->loop;
	const struct scalar_work work = scalar_work_of(loop);
	struct widening widening = { .optimizes = loop_counts_in_memory(loop), .reorders = true };
	struct hindrance hindrance;

	/* Samples that carry their own code still show the lanes. */
	if (!loop->graph->blocks.nr) {
		out->advice.is_note = true;
		out->samples = in->seen.samples;
		add_sentence(&out->advice.detail,
			     "Its function is not at hand, so its loops are not known.");
		return in->seen.samples;
	}
	/* To keep a sum in order, a compiler may multiply vectors and add their lanes singly. */
	if (loop->is_opaque || loop->role == ROLE_REMAINDER || work.nr <= work.nr_packed ||
	    (work.nr_packed && !(work.on_floats && loop_is_innermost(loop))))
		return false;
	out->culprit = in->example ? NULL : work.first;
	hindrance = find_hindrance(loop, &work);
	if (hindrance.reason)
		return judge_blocked(in, &work, hindrance, &out->advice);
	widening.bits = case_offered_bits(in, work.on_floats) ?: 128;
	widening.factor = (double)widening.bits / work.lane_bits;
	verdict_estimate(out, in, (struct loop_change){ .after = widen, .context = &widening });
	if (!work.on_floats &&
	    (out->gain < MIN_INTEGER_GAIN || !loop_pace(loop) || !is_long_enough(loop, &work)))
		return false;
	describe(&out->advice.detail, in, &work);
	advise(&out->advice.remedy, in, &work, &widening);
	return true;
}

DEFINE_FINDING_KIND(FINDING_SCALAR) = {
	.name = "scalar",
	.seen = "Arithmetic works on one lane",
	.tone = TONE_SLOW,
	.detect = detect,
	.judge = judge,
	.yields_to = BIT(FINDING_SHORT_TRIP),
};
