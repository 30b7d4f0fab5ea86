/* What one sample shows. Enough of one symptom in a function makes a finding. */
#pragma once

#include "lib/analysis/findings/finding.h"

/* Beside the kinds of finding, what is counted in order to judge them. */
enum {
	SYMPTOM_MASKED = NR_FINDING_KINDS, /* the active lanes of a masked instruction are known */
	SYMPTOM_X87,
	SYMPTOM_UNREAD, /* arithmetic has an input in memory that the sample lacks */
	NR_SYMPTOMS
};

struct symptoms {
	u32 found;
	const struct nearby_insn *culprits[NR_FINDING_KINDS]; /* of the kinds that were found */
};

/* From a set of enum lane_class to a set of enum finding_kind. */
static inline u32 findings_of_classes(unsigned int classes)
{
	return (classes & BIT(LANE_DENORMAL) ? BIT(FINDING_DENORMAL) : 0) |
	       (classes & BIT(LANE_NAN) ? BIT(FINDING_NAN) : 0) |
	       (classes & BIT(LANE_INF) ? BIT(FINDING_INF) : 0);
}

/* The odd values among what floating-point arithmetic reads or writes: FINDINGS_OF_VALUES. */
void symptoms_of_values(const struct insn_window *window, const struct sample *sample,
			struct symptoms *symptoms);

/* Those, and all others. */
void symptoms_find(const struct arch *arch, struct cpu_widths cpu, const struct insn_window *window,
		   const struct sample *sample, struct symptoms *ret);

void evidence_take(const struct arch *arch, enum finding_kind kind,
		   const struct nearby_insn *culprit, const struct sample *sample,
		   struct evidence *ret);
