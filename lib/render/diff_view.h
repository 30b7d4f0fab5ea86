/* What xperf diff shows, as text or as JSON. See xperf-diff(1). */
#pragma once

#include "lib/analysis/profile/comparison.h"
#include "lib/base/number.h"

static inline const struct recording *compared_recording(const struct comparison *comparison,
							 int side)
{
	return comparison->profiles[side]->inputs.items[0].recording;
}

static inline double compared_share(const struct comparison *comparison,
				    const struct compared_function *function, int side)
{
	return percent_of(function->sides[side].weight.period,
			  comparison->events[side]->all.period);
}

/* It has a finding, or at least @min_percent of either profile. */
static inline bool compared_is_shown(const struct comparison *comparison,
				     const struct compared_function *function, double min_percent)
{
	return function->sides[0].findings || function->sides[1].findings ||
	       max(compared_share(comparison, function, 0),
		   compared_share(comparison, function, 1)) >= min_percent;
}
