/* Whether some functions ran as wide as the user expects. See --expect in xperf-report(1). */
#pragma once

#include "lib/analysis/profile/profile.h"
#include "lib/analysis/profile/width_mix.h"

struct expectation {
	struct symbol_pattern functions;
	enum insn_width width;
};

struct expectations {
	VECTOR(struct expectation);
};

/* Some samples that ran too narrow. */
struct shortfall {
	const char *function; /* NULL for all that match, taken together */
	bool is_inlined;      /* what matches is only a part of that function */
	struct width_mix widths;
};

struct shortfalls {
	VECTOR(struct shortfall);
};

void expectations_deinit(struct expectations *expectations);
void shortfalls_deinit(struct shortfalls *shortfalls);

/* Adds a comma-separated list of GLOB:BITS, in which GLOB may be a list too. */
__must_check struct error *expectations_parse(struct expectations *expectations, const char *text);

/* Judges the main event of a profile with DETAIL_INSN. Fails if its samples cannot tell. */
__must_check struct error *expectation_check(const struct expectation *expectation,
					     const struct profile *profile, struct shortfalls *ret);
