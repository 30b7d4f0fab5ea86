#include "lib/analysis/findings/kinds/kind.h"

enum {
	WIDE_ENOUGH = 256 /* bits; compilers stop there on purpose where a CPU has more */
};

static struct detection detect(const struct sample_facts *facts)
{
	const struct nearby_insn *work = facts->work;
	unsigned int offered;

	if (!work || work->insn.scalar)
		return (struct detection){};
	offered = work->insn.kind == INSN_INTEGER ? facts->cpu.integers : facts->cpu.floats;
	/* Next to wide code, narrow work folds its results or feeds its conversions. */
	if (facts->widest >= min(offered, WIDE_ENOUGH))
		return (struct detection){};
	return (struct detection){ .culprit = work };
}

static void advise(struct advice *out, const struct arch *arch,
		   const struct detection_sum *sum __maybe_unused)
{
	buffer_printf(&out->remedy,
		      "Build for this CPU (%s or native), or check which kernels the library "
		      "chose at run time.",
		      arch->insns->wide_build_option);
}

DEFINE_FINDING_KIND(FINDING_NARROW) = {
	.name = "narrow",
	.seen = "Packed work uses narrower registers than this CPU has",
	.tone = TONE_SLOW,
	.needs = NEEDS_CPU_WIDTHS,
	.detect = detect,
	.threshold = THRESHOLD_OF_TIME,
	.advise = advise,
};
