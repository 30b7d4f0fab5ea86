/* What some lanes of one type held. All zeros is empty. */
#pragma once

#include "lib/analysis/code/insn_window.h"

struct lane_stats {
	enum lane_type type; /* LANE_NONE tells only zero from not zero */
	u64 classes[NR_LANE_CLASSES];
	u64 inactive;
	bool has_range;
	u64 min; /* the bits of the least and the greatest value that is not NaN */
	u64 max;
};

void lane_stats_add(struct lane_stats *stats, const struct lanes *lanes);
void lane_stats_merge(struct lane_stats *into, const struct lane_stats *from);

/* All lanes, the inactive too. */
u64 lane_stats_total(const struct lane_stats *stats);
