/* Since when a live view has had each finding, and which it has just lost. All zeros is empty. */
#pragma once

#include "lib/analysis/findings/finding.h"

/* The same in the next recording of the same program. Never 0. */
u64 finding_id(const struct finding *finding);

/* The function that it is in; or the binary, if it is not of one function. */
static inline const char *finding_subject(const struct finding *finding)
{
	return finding_kinds[finding->kind]->scope == SCOPE_THREADS ? finding->dso : finding->sym;
}

struct finding_age {
	u64 id;
	enum finding_kind kind;
	char *subject;
	u64 first_seen;
	u64 last_seen;
};

struct finding_ages {
	VECTOR(struct finding_age);
	u64 now; /* of the last update */
};

void finding_ages_deinit(struct finding_ages *ages);

/* Notes have no age. */
__must_check struct error *finding_ages_update(struct finding_ages *ages,
					       const struct findings *findings, u64 now);

bool finding_is_new(const struct finding_ages *ages, const struct finding *finding);

static inline bool finding_age_has_faded(const struct finding_ages *ages,
					 const struct finding_age *age)
{
	return age->last_seen != ages->now;
}
