/* Two profiles side by side, function by function. */
#pragma once

#include "lib/analysis/profile/profile.h"
#include "lib/analysis/profile/width_mix.h"

enum {
	NR_SIDES = 2
};

/* A function in one of the profiles. All zeros if it has no samples there. */
struct function_side {
	const char *dso;
	struct weight weight;
	struct width_mix widths;
	u64 findings; /* a set of kinds */
};

struct compared_function {
	const char *name;
	struct function_side sides[NR_SIDES];
};

struct comparison {
	const struct profile *profiles[NR_SIDES];
	const struct profile_event *events[NR_SIDES];
	VECTOR(struct compared_function); /* the largest change first */
};

/*
 * Compares the main event of @a with the same in @b. Functions pair up by name
 * and binary; or by name alone where that leaves no doubt, as two builds of a
 * program are seldom called the same.
 */
__must_check struct error *comparison_init(struct comparison *comparison, const struct profile *a,
					   const struct profile *b);
void comparison_deinit(struct comparison *comparison);

/* Whether the other side has a finding of the same kind in a function of the same name. */
bool compared_finding_is_shared(const struct comparison *comparison, int side,
				const struct finding *finding);

/* How much the function's event count changed, in either direction. */
static inline u64 compared_distance(const struct compared_function *function)
{
	u64 a = function->sides[0].weight.period, b = function->sides[1].weight.period;

	return max(a, b) - min(a, b);
}
