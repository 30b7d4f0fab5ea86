/* The options with which report and diff fail a build, and the exit status that they lead to. */
#pragma once

#include "cmd/options.h"
#include "lib/analysis/findings/fail_on.h"
#include "lib/analysis/profile/comparison.h"
#include "lib/analysis/profile/expectation.h"
#include "lib/analysis/profile/ignore.h"

struct gate {
	struct fail_on fail_on;
	struct ignore_rules ignore;
	struct expectations expectations;
	bool strict; /* what could not be judged fails */
};

void gate_deinit(struct gate *gate);

static inline bool gate_can_fail(const struct gate *gate)
{
	return gate->fail_on.kinds || gate->expectations.nr;
}

__must_check struct error *gate_check_options(const struct gate *gate);

/* These say what fails, and return the exit status. The samples have gone through @filter. */
int gate_judge_profile(const struct gate *gate, const struct profile *profile,
		       const struct filter *filter);
int gate_judge_comparison(const struct gate *gate, const struct comparison *comparison,
			  const struct filter *filter);

option_fn option_fail_on, option_ignore, option_expect;

#define OPT_GATE(gate, fail_on_help)                                                               \
	OPT_CALLBACK(0, "fail-on", "KIND[:PERCENT]", option_fail_on, &(gate)->fail_on,             \
		     fail_on_help),                                                                \
		OPT_FLAG(0, "strict", &(gate)->strict, "also if such a kind could not be judged"), \
		OPT_CALLBACK(0, "ignore", "KIND:GLOB", option_ignore, &(gate)->ignore,             \
			     "leave out the findings in these functions, binaries or files")
