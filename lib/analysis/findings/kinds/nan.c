#include "lib/analysis/findings/kinds/kind.h"
#include "lib/analysis/findings/odd_values.h"

static struct detection detect(const struct sample_facts *facts)
{
	return detect_odd_value(facts, LANE_NAN);
}

static void add_evidence(struct evidence *evidence, const struct sample_facts *facts)
{
	odd_value_add_evidence(evidence, facts, LANE_NAN);
}

static void advise(struct finding_draft *draft, const struct session *session,
		   const struct detection_sum *sum)
{
	odd_value_advise(draft, session, sum, LANE_NAN);
}

DEFINE_FINDING_KIND(FINDING_NAN) = {
	.name = "nan",
	.seen = "Arithmetic reads or writes NaNs",
	.where = "nan",
	.tone = TONE_WRONG,
	.needs = NEEDS_FLOAT_VALUES,
	.detect = detect,
	.threshold = THRESHOLD_OF_VALUES,
	.suffices = odd_value_suffices,
	.add_evidence = add_evidence,
	.advise = advise,
};
