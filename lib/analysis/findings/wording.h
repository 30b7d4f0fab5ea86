/* Puts what a diagnosis concluded into the words and names of struct findings. */
#pragma once

#include "lib/analysis/findings/diagnosis.h"

/* The tallies of one symptom in one function. */
struct tally_sum {
	u32 event;
	u64 samples;
	u64 out_of;
	u64 estimate; /* of the samples on passes that had the value, if too few could see it */
	u64 with_ftz;
	u64 with_daz;
	u64 began;
	const struct tally *example; /* the largest */
};

__must_check struct error *findings_init(struct findings *findings,
					 const struct recording *recording);
__must_check struct error *findings_add_symptom(struct findings *findings,
						const struct recording *recording,
						enum finding_kind kind,
						const struct tally_sum *sum);
__must_check struct error *findings_add_mode(struct findings *findings,
					     const struct recording *recording,
					     const struct mode_change *change);
__must_check __printf(3, 4) struct error *findings_add_limit(struct findings *findings, u32 kinds,
							     const char *format, ...);
