/* Which findings should fail a run. All zeros fails none. */
#pragma once

#include "lib/analysis/findings/finding.h"

struct fail_on {
	u64 kinds;
	u64 named; /* rather than meant by "any", so that their notes count too */
	double min_percent[NR_FINDING_KINDS];
};

/* Takes the name of a kind, or "any". */
__must_check struct error *finding_kinds_parse(const char *name, u64 *ret);

/* Adds a comma-separated list of KIND[:PERCENT], where KIND may be "any". */
__must_check struct error *fail_on_parse(struct fail_on *rules, const char *text);

static inline bool fail_on_counts(const struct fail_on *rules, const struct finding *finding)
{
	return (finding->is_note ? rules->named : rules->kinds) & BIT(finding->kind);
}

/* Whether the findings of @kind in some event add up to its limit; their share if so. */
bool fail_on_applies(const struct fail_on *rules, const struct findings *findings,
		     enum finding_kind kind, double *ret_percent);
