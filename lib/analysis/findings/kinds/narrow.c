#include "lib/analysis/findings/kinds/kind.h"

enum {
	MANY_KERNELS = 6,
	WIDE_ENOUGH = 256, /* bits; compilers stop there on purpose where a CPU has more */
};

enum {
	NARROW_INTEGERS,
	WIDE_INTEGERS,
};

static struct detection detect(const struct sample_facts *facts)
{
	const struct nearby_insn *work = facts->work;
	bool on_integers = work && work->insn.kind == INSN_INTEGER;
	unsigned int offered;

	if (!work || work->insn.scalar)
		return (struct detection){};
	offered = on_integers ? facts->cpu.integers : facts->cpu.floats;
	/* Next to wide code, narrow work folds its results or feeds its conversions. */
	if (facts->widest >= min(offered, WIDE_ENOUGH))
		return (struct detection){ .counters = on_integers ? BIT(WIDE_INTEGERS) : 0 };
	return (struct detection){ work, .counters = on_integers ? BIT(NARROW_INTEGERS) : 0 };
}

/*
 * A codec that runs wide kernels has found the CPU's width. It keeps narrow ones
 * for rows of 8 or 16 pixels or symbols, which no build option widens.
 */
static bool holds(const struct detection_sum *sum, const struct binary_sum *in_binary)
{
	return 2 * sum->counters[NARROW_INTEGERS] <= sum->samples ||
	       in_binary->nr_functions[WIDE_INTEGERS] < MANY_KERNELS;
}

static void advise(struct finding_draft *draft, const struct session *session,
		   const struct detection_sum *sum __maybe_unused)
{
	buffer_printf(&draft->advice.remedy,
		      "Build for this CPU (%s or native), or check which kernels the library "
		      "chose at run time.",
		      session_arch(session)->insns->wide_build_option);
}

DEFINE_FINDING_KIND(FINDING_NARROW) = {
	.name = "narrow",
	.seen = "Packed work uses narrower registers than this CPU has",
	.tone = TONE_SLOW,
	.needs = NEEDS_CPU_WIDTHS,
	.detect = detect,
	.threshold = THRESHOLD_OF_TIME,
	.holds = holds,
	.advise = advise,
};
