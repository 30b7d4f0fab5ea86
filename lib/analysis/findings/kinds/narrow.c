/* Packed work that would fill wider registers. Where a row ends with the vector, it would not. */
#include "lib/analysis/findings/kinds/kind.h"
#include "lib/analysis/findings/kinds/widening.h"

enum {
	/* In bytes. A codec's blocks are narrower. */
	MIN_RUN = 256
};

static struct detection detect(const struct sample_facts *facts)
{
	const struct nearby_insn *work = facts->work;

	return (struct detection){
		.culprit = work && !work->insn.scalar && work->insn.width <= 128 ? work : NULL
	};
}

/* The first, if its packed work outweighs the rest and is of a kind that gets wider. */
static const struct step *find_work(const struct loop_case *in)
{
	const struct step *first = NULL;
	int balance = 0;

	case_for_each_step(step, in) {
		const struct insn *insn = &step->insn;

		if (insn->kind == INSN_CRYPTO || (insn->width > 128 && insn_is_vector(insn)))
			return NULL;
		if (!step_computes(in->loop, step))
			continue;
		balance += insn_is_vector(insn) && !insn->scalar ? 1 : -1;
		if (!first && insn_is_vector(insn) && !insn->scalar)
			first = step;
	}
	return balance > 0 ? first : NULL;
}

/* The next pass goes on where this one ends, in every array, and for long enough. */
static bool has_long_rows(const struct loop *loop)
{
	vector_for_each(stream, &loop->streams) {
		if (stream->motion != MOTION_FIXED && !stream_is_dense(stream))
			return false;
	}
	return !loop_pace(loop) || !loop->trips.usual ||
	       loop->trips.usual >= MIN_RUN / loop_pace(loop);
}

static bool is_written_in_intrinsics(const struct loop_case *in)
{
	case_for_each_step(step, in) {
		if (location_line(flow_location(in->loop->graph, step->address))->is_intrinsic)
			return true;
	}
	return false;
}

/* AVX has no wide integers, but few builds stop there. */
static bool is_built_for_baseline(const struct loop_case *in, const struct build *build)
{
	const struct loop *loop = in->loop;

	return loop->isa < ISA_AVX || (!lane_is_float(loop->lanes) && build_lists_options(build) &&
				       !build_is_wide(build, in->arch));
}

/* Below -O3, a compiler may only have packed the like statements of one pass. */
static void advise_options(struct buffer *out, const struct loop_case *in,
			   const struct build *build, unsigned int bits, bool by_hand)
{
	const bool is_baseline = is_built_for_baseline(in, build);
	__cleanup_buffer struct buffer options = {};

	if (by_hand && !is_baseline)
		return;
	build_add_options(&options, build, in->arch,
			  (by_hand ? 0 : NEED_VECTORIZER) | (is_baseline ? NEED_WIDE_VECTORS : 0) |
				  (in->loop->flow.mends_complex ? NEED_PLAIN_COMPLEX : 0));
	if (!is_baseline && !in->loop->flow.mends_complex) {
		add_sentence(out,
			     "It is built for wide vectors, but uses none. If its source has "
			     "intrinsics or vector types, widen those. Else the compiler must.");
		if (build_takes_options(build) && build_may_prefer_narrow(build))
			buffer_printf(&options, " -mprefer-vector-width=%u", bits);
	}
	if (options.size)
		add_sentence(out, "Build with%s.", buffer_string(&options));
	else if (!by_hand)
		remedy_help_the_vectorizer(out, build);
	/* Only gcc's lines show an intrinsic. */
	if (is_baseline && !by_hand && build->toolchain != TOOLCHAIN_GCC)
		add_sentence(out, "If it is written in intrinsics, widen those.");
}

static void advise(struct buffer *out, const struct loop_case *in, const struct widening *widening)
{
	const struct build build = case_build(in);
	/* Packages are built for the baseline, so what goes a little beyond it is made by hand. */
	const bool is_chosen = build.is_installed && !build.toolchain && in->loop->isa > ISA_SSE2 &&
			       in->loop->isa < ISA_AVX && !lane_is_float(in->loop->lanes);
	const bool is_compiled = build.toolchain != TOOLCHAIN_ASSEMBLER &&
				 build.toolchain != TOOLCHAIN_GO && !is_chosen;
	const bool by_hand = !is_compiled || is_written_in_intrinsics(in);

	remedy_begin(out, &build);
	if (build.toolchain == TOOLCHAIN_JIT) {
		add_sentence(out, "A JIT made this code. See whether one of its options limits the "
				  "width of vectors.");
		return;
	}
	if (by_hand)
		add_sentence(out, "Its width is written in the source: write the loop for %u bits.",
			     widening->bits);
	if (is_compiled)
		advise_options(out, in, &build, widening->bits, by_hand);
	widening_foresee(out, in, widening);
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *loop = in->loop;
	const struct step *work = loop_knows_dependences(loop) ? find_work(in) : NULL;
	struct widening widening = { .factor = 2 };

	if (!work || loop->role == ROLE_REMAINDER || loop_dependence_kinds(loop) & ~REDUCTIONS ||
	    !has_long_rows(loop))
		return false;
	widening.bits = case_offered_bits(in, work->insn.kind != INSN_INTEGER);
	if (widening.bits <= loop->bits)
		return false;
	out->culprit = in->example ? NULL : work;
	verdict_estimate(out, in, (struct loop_change){ .after = widen, .context = &widening });
	add_sentence(&out->advice.detail, "The loop is %s code on %u bits, and could work on %u.",
		     insn_isa_name(loop->isa), loop->bits, widening.bits);
	advise(&out->advice.remedy, in, &widening);
	return true;
}

DEFINE_FINDING_KIND(FINDING_NARROW) = {
	.name = "narrow",
	.seen = "Packed work uses narrower registers than this CPU has",
	.tone = TONE_SLOW,
	.needs = NEEDS_CPU_WIDTHS,
	.detect = detect,
	.judge = judge,
	.yields_to = BIT(FINDING_SHORT_TRIP) | BIT(FINDING_STORE_FORWARD),
};
