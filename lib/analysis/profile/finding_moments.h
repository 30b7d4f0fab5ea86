/* Which moments of the timeline each finding counts. For profile_read.c. */
#pragma once

#include "lib/analysis/profile/profile.h"

/* What is kept of each moment of one input, until its findings are known. */
struct suspect {
	struct symptoms symptoms;
	u32 place;
	u32 event; /* of the recording */
};

struct suspects {
	VECTOR(struct suspect);
};

/* @suspects are the last moments of the timeline, and @findings those of their input. */
__must_check struct error *findings_find_moments(struct findings *findings,
						 const struct profile *profile,
						 const struct suspects *suspects);
