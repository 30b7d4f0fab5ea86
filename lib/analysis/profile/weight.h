/* Some samples, and the sum of their periods. */
#pragma once

#include "lib/base/util.h"

struct weight {
	u64 samples;
	u64 period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}
