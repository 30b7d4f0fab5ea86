/*
 * arch/x86/findings: the kinds of finding that only x86 has.
 *
 * SSE instructions keep the upper halves of their registers, which is slow on
 * some CPUs while those are in use.
 */
#include <math.h>

#include "arch/x86/registers.h"
#include "lib/analysis/findings/kinds/kind.h"

/* In cycles: the probes take less than this where the state costs nothing. */
enum {
	MAX_FREE_PAIR = 3,
	MAX_FREE_SWITCH = 20,
};

/*
 * A clear in-use bit proves the upper halves clean, but a CPU may leave it set
 * over zeros. So where the halves were captured, they decide.
 */
static bool upper_in_use(const struct sample *sample)
{
	const struct sample_regs *regs = sample_live_regs(sample) ?: &sample->intr_regs;
	const u64 ymm_hi128 = BIT(2), zmm_hi256 = BIT(6);
	bool in_use = sample->has_fp_state && sample->in_use & (ymm_hi128 | zmm_hi256);
	unsigned int qwords;
	u64 dirt = 0;

	if (!sample_regs_vector(regs, NR_LEGACY_XMM - 1, &qwords) || qwords <= 2)
		return in_use;
	for (unsigned int i = 2; i < qwords; i++) {
		for (unsigned int n = 0; n < NR_LEGACY_XMM; n++)
			dirt |= regs->simd.vectors[n * qwords + i];
	}
	return dirt;
}

static struct detection detect(const struct sample_facts *facts)
{
	const struct nearby_insn *nearest = facts->window->items;

	if (!nearest->insn.legacy || !sample_speaks_for(facts, nearest) ||
	    !upper_in_use(facts->sample))
		return (struct detection){};
	return (struct detection){ .culprit = nearest };
}

/* The dirt is seldom in the registers that the instruction names. */
static void add_evidence(struct evidence *evidence, const struct sample_facts *facts)
{
	const struct sample_regs *regs = sample_live_regs(facts->sample);
	const unaligned_u64 *data;
	unsigned int qwords;

	for (unsigned int n = 0; regs && (data = sample_regs_vector(regs, n, &qwords)); n++) {
		struct insn_operand operand = { PLACE_VECTOR, n, LANE_NONE,
						.nr_lanes = min(qwords, X86_MAX_VECTOR_QWORDS) };
		struct lanes all = lanes_all_active(data, LANE_NONE, operand.nr_lanes), upper = all;

		upper.active.words[0] &= ~low_bits(2);
		if (lanes_classes(&upper) & BIT(LANE_NORMAL)) {
			evidence_add(evidence, facts->arch, &operand, ROLE_DIRTY, &all);
			return;
		}
	}
}

/* Each result is then merged with the upper half of its register, and so waits for that. */
static void merge_upper_halves(const struct loop *loop __maybe_unused, const struct step *step,
			       struct demand *demand, const void *context __maybe_unused)
{
	if (!step->overwritten)
		return;
	demand->waits_for_destination = true;
	if (demand->unit == NO_UNIT)
		demand->unit = COST_LOGIC;
}

/* Other CPUs set the upper halves aside for a while, and pay once each way. */
static void estimate(struct verdict *out, const struct loop_case *in)
{
	const struct loop *loop = in->loop;
	double pair, round_trip, run;

	if (!in->measured || !loop->flow.steps.nr)
		return;
	pair = cost_interval(in->measured, COST_DIRTY_UPPER, COST_128);
	round_trip = cost_interval(in->measured, COST_UPPER_SWITCH, COST_128);
	verdict_estimate(
		out, in,
		(struct loop_change){ .before = pair > MAX_FREE_PAIR ? merge_upper_halves : NULL });
	run = loop_pass_cost(loop, in->measured, NULL, NULL).cycles;
	if (loop->isa < ISA_AVX && loop->number)
		run *= loop->trips.usual ? (double)loop->trips.usual : INFINITY;
	if (round_trip > MAX_FREE_SWITCH)
		out->advice.speedup += round_trip / run;
	buffer_printf(
		&out->advice.basis,
		" Here a load and a multiplication take %.1f cycles in that state, and a switch to SSE and back %.0f.",
		pair, round_trip);
	out->gain = 0;
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	struct build build;
	bool can_be_avx = true;

	if (!in->seen.samples || 5 * in->seen.samples < in->loop->own_samples)
		return false;
	loop_for_each_step(step, in->loop)
		can_be_avx &= step->insn.isa != ISA_SHA;
	build = case_build(in);
	out->samples = in->seen.samples;
	estimate(out, in);
	add_sentence(&out->advice.remedy,
		     "End the AVX code that runs before this with vzeroupper.");
	if (can_be_avx && !build.is_installed &&
	    (build.toolchain == TOOLCHAIN_GCC || build.toolchain == TOOLCHAIN_CLANG) &&
	    in->loop->isa < ISA_AVX)
		add_sentence(&out->advice.remedy,
			     "If a compiler chose these instructions, -mavx also helps.");
	return true;
}

DEFINE_FINDING_KIND(FINDING_DIRTY_UPPER) = {
	.name = "dirty-upper",
	.seen = "SSE code runs with the upper halves in use",
	.tone = TONE_SLOW,
	.needs = NEEDS_VECTORS,
	.detect = detect,
	.add_evidence = add_evidence,
	.judge = judge,
	.blames_other_code = true,
};
