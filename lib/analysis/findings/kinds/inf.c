/* Unlike a NaN, an infinity is often put there on purpose: as a mask, a bound or a distance. */
#include <math.h>

#include "lib/analysis/findings/kinds/kind.h"
#include "lib/analysis/findings/odd_values.h"

enum {
	MAY_BE_MADE = NR_ODD_COUNTERS /* by this thread, from finite numbers */
};

static bool has_plus_infinity(const struct sample_facts *facts, const struct nearby_insn *nearby)
{
	struct lanes lanes;

	for_each_bit(i, operands_of_class(facts, nearby, LANE_INF)) {
		nearby_lanes(nearby, i, facts->sample, &lanes);
		lanes_for_each_active(n, &lanes) {
			if (lane_value(lane_bits(lanes.data, lanes.type, n), lanes.type) ==
			    INFINITY)
				return true;
		}
	}
	return false;
}

static bool has_silent_result(const struct sample_facts *facts)
{
	insn_window_for_each(nearby, facts->window) {
		if (nearby->insn.is_silent && operands_of_class(facts, nearby, LANE_INF) & BIT(0))
			return true;
	}
	return false;
}

static struct detection detect(const struct sample_facts *facts)
{
	struct detection found = detect_odd_value(facts, LANE_INF);
	const struct sample *sample = facts->sample;
	bool may_be_made, is_mask;

	if (!found.culprit)
		return found;
	may_be_made = found.is_decisive || !sample->has_fp_state || has_silent_result(facts) ||
		      sample->fp_control & exceptions_making(facts->arch, LANE_INF);
	/* Minus infinity is added to what a softmax or a maximum is to leave out. */
	is_mask = !found.is_decisive && !has_plus_infinity(facts, found.culprit) &&
		  (!may_be_made || found.culprit->insn.op == OP_ADD);
	if (is_mask)
		return (struct detection){ .counters = found.counters & BIT(ODD_FROM_MEMORY) };
	found.counters |= may_be_made ? BIT(MAY_BE_MADE) : 0;
	return found;
}

static void add_evidence(struct evidence *evidence, const struct sample_facts *facts)
{
	odd_value_add_evidence(evidence, facts, LANE_INF);
}

static void advise(struct finding_draft *draft, const struct session *session,
		   const struct detection_sum *sum)
{
	struct advice *advice = &draft->advice;

	advice->is_note = !sum->counters[MAY_BE_MADE];
	if (!advice->is_note) {
		odd_value_advise(draft, session, sum, LANE_INF);
		return;
	}
	buffer_add_string(&advice->detail,
			  "No flag shows an overflow or a division by zero in these threads, so "
			  "they are only passed on.");
	buffer_add_string(&advice->remedy, "None, if the data is meant to hold infinities.");
}

DEFINE_FINDING_KIND(FINDING_INF) = {
	.name = "inf",
	.seen = "Arithmetic reads or writes infinities",
	.where = "inf",
	.tone = TONE_WRONG,
	.needs = NEEDS_FLOAT_VALUES,
	.detect = detect,
	.threshold = THRESHOLD_OF_VALUES,
	.suffices = odd_value_suffices,
	.add_evidence = add_evidence,
	.advise = advise,
};
