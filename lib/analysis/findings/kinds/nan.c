#include "lib/analysis/findings/kinds/kind.h"

static struct detection detect(const struct sample_facts *facts)
{
	return (struct detection){ .culprit = find_lane_class(facts, LANE_NAN, NULL) };
}

DEFINE_FINDING_KIND(FINDING_NAN) = {
	.name = "nan",
	.seen = "Arithmetic reads or writes NaNs",
	.remedy = "Record with --trap=invalid to find the instruction that makes the first NaN; "
		  "if none does, it came with the input.",
	.where = "nan",
	.tone = TONE_WRONG,
	.needs = NEEDS_FLOAT_VALUES,
	.detect = detect,
	.threshold = THRESHOLD_OF_VALUES,
};
