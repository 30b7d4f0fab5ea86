/* The start of a recording: all that a reader needs before the first sample. */
#pragma once

#include <time.h>

#include "lib/data/recording.h"
#include "lib/event/plan.h"

struct header_facts {
	const struct plan *plan;
	char *const *argv; /* xperf's own */
	s32 rank;	   /* in an MPI job, or -1 */
	u32 traps;
	clockid_t clock;
};

__must_check struct error *header_write(const struct header_facts *facts,
					struct feature_set *features, struct buffer *notes);
