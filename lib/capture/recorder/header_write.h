/* The start of a recording: all that a reader needs before the first sample. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/event/plan.h"

struct header_facts {
	const struct plan *plan;
	const struct event_list *events; /* the plan's, and any that xperf raises itself */
	char *const *argv;		 /* xperf's own */
	int compression_level;
	s32 rank; /* in an MPI job, or -1 */
	u32 traps;
};

/* Samples of event @index carry this id, whichever descriptor they came from. */
static inline u64 file_event_id(size_t index)
{
	return index + 1;
}

__must_check struct error *header_write(const struct header_facts *facts, struct buffer *out);
