/* What xperf diff prints. See xperf-diff(1). */
#pragma once

#include "lib/analysis/profile/comparison.h"
#include "lib/render/text/style.h"

/* Both leave out functions that have no finding and under @min_percent of either profile. */
void diff_print_table(struct buffer *out, const struct style *style,
		      const struct comparison *comparison, double min_percent);
void diff_print_json(struct buffer *out, const struct comparison *comparison, double min_percent);
