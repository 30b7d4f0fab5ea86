#include "lib/analysis/findings/kinds/kind.h"

/* Infinity is the usual bound of a minimum or a maximum. */
static bool is_harmless(const struct insn *insn, enum lane_type type __maybe_unused)
{
	return insn->kind == INSN_SELECT;
}

static struct detection detect(const struct sample_facts *facts)
{
	return (struct detection){ .culprit = find_lane_class(facts, LANE_INF, is_harmless) };
}

DEFINE_FINDING_KIND(FINDING_INF) = {
	.name = "inf",
	.seen = "Arithmetic reads or writes infinities",
	.remedy = "Record with --trap=overflow,divzero to find the instruction that makes the "
		  "first infinity.",
	.where = "inf",
	.tone = TONE_WRONG,
	.needs = NEEDS_FLOAT_VALUES,
	.detect = detect,
	.threshold = THRESHOLD_OF_VALUES,
};
