/* What a recording lacks besides lost samples, in the words that record and all readers use. */
#pragma once

#include "lib/perf/format.h"

/* A clause for each gap that is worth a mention, such as "3 threads were not sampled". */
struct gap_texts {
	size_t nr;
	char items[6][160];
};

struct gap_texts gaps_describe(const struct note_gaps *gaps);

void gaps_add(struct note_gaps *sum, const struct note_gaps *more);
