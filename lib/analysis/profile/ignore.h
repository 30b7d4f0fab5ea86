/* The findings and notes that the user knows of. All zeros ignores none. */
#pragma once

#include "lib/analysis/profile/profile.h"

struct ignore_rule {
	u64 kinds;
	struct symbol_pattern pattern; /* of a function, a binary or a source file */
};

struct ignore_rules {
	VECTOR(struct ignore_rule);
};

void ignore_rules_deinit(struct ignore_rules *rules);

/* Adds a comma-separated list of KIND:GLOB, in which each half may be a list too. */
__must_check struct error *ignore_rules_parse(struct ignore_rules *rules, const char *text);

/* Sets is_ignored in the findings of each input. For profile_finish(). */
void ignore_mark_findings(struct profile *profile);
