/*
 * arch/x86/findings: the kinds of finding that only x86 has.
 *
 * SSE instructions keep the upper halves of their registers, which is slow on
 * some CPUs while those are in use.
 */
#include "arch/x86/registers.h"
#include "lib/analysis/findings/kinds/kind.h"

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

DEFINE_FINDING_KIND(FINDING_DIRTY_UPPER) = {
	.name = "dirty-upper",
	.seen = "SSE code runs with the upper halves in use",
	.remedy = "End the AVX code that runs before this with vzeroupper, or build this code with "
		  "-mavx too.",
	.tone = TONE_SLOW,
	.needs = NEEDS_VECTORS,
	.detect = detect,
	.threshold = THRESHOLD_OF_TIME,
	.add_evidence = add_evidence,
};
