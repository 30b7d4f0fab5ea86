/* The findings that are new or worse in the second of two profiles. See xperf-diff(1). */
#pragma once

#include "lib/analysis/profile/comparison.h"

/* Stands for all the findings of one kind in one function. */
struct regression {
	const struct finding *finding;
	double ratio;	/* of its amount to that in A; 0 if it is new */
	double percent; /* what it has grown by, as a share of B */
};

struct regressions {
	VECTOR(struct regression);
};

void regressions_deinit(struct regressions *regressions);

/* Notes are among them. */
__must_check struct error *regressions_find(const struct comparison *comparison,
					    struct regressions *ret);
