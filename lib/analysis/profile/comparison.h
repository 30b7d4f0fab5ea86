/* Two profiles side by side, function by function. */
#pragma once

#include "lib/analysis/profile/profile.h"
#include "lib/analysis/profile/width_mix.h"

enum {
	NR_SIDES = 2
};

/* A function in one of the profiles. All zeros if it has no samples there. */
struct function_side {
	const char *name;
	const char *dso;
	const struct place *place; /* any in it */
	struct weight weight;
	struct width_mix widths;
	u64 findings; /* a set of kinds */
};

struct compared_function {
	struct function_side sides[NR_SIDES];
	bool is_twin; /* private: it has been paired, and its partner stands for both */
};

/* As it is called in the later profile that has it. */
static inline const char *compared_name(const struct compared_function *function)
{
	return function->sides[1].name ?: function->sides[0].name;
}

/* What each function of one side is on the other. */
DEFINE_HASH_MAP(partners, struct function_key, struct function_side, function_key_hash,
		function_keys_equal);

struct comparison {
	const struct profile *profiles[NR_SIDES];
	const struct profile_event *events[NR_SIDES];
	VECTOR(struct compared_function);   /* the largest change first */
	struct partners partners[NR_SIDES]; /* private */
};

/*
 * Compares the main event of @a with the same in @b. Functions pair up by name
 * and binary; or by name alone where that leaves no doubt, as two builds of a
 * program are seldom called the same. Those without a name pair up by their code.
 */
__must_check struct error *comparison_init(struct comparison *comparison, const struct profile *a,
					   const struct profile *b);
void comparison_deinit(struct comparison *comparison);

/* The function of @side's @finding on the other side; NULL if it has no samples there. */
const struct function_side *compared_partner(const struct comparison *comparison, int side,
					     const struct finding *finding);

/* Whether @other, of either side, says the same of the same function as @side's @finding. */
bool compared_findings_match(const struct comparison *comparison, int side,
			     const struct finding *finding, const struct finding *other);

/* Whether the other side has a finding of the same kind in the same function. */
bool compared_finding_is_shared(const struct comparison *comparison, int side,
				const struct finding *finding);

/* How much the function's event count changed, in either direction. */
static inline u64 compared_distance(const struct compared_function *function)
{
	u64 a = function->sides[0].weight.period, b = function->sides[1].weight.period;

	return max(a, b) - min(a, b);
}
