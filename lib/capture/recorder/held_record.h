/* A record that waits in the merge for older ones, and for its snapshot. */
#pragma once

#include "lib/base/vector.h"
#include "lib/capture/recorder/build_id_notes.h"
#include "lib/capture/snapshot.h"

struct held_record {
	u64 time;
	u64 arrival;
	struct record_header *record;
	const struct snapshot *state; /* of a sample; it is newer, so it is held longer */
	size_t previous; /* while joining: 1 + the index of the thread's user-mode sample before */
	struct seen_file *file; /* of a mapping */
	struct buffer pokes;	/* to be written before a sample */
	bool is_watched;	/* the code watch is done with it */
	bool is_new;		/* in this round */
	bool is_surplus;	/* a sample that is not to be written */
};

struct held_list {
	VECTOR(struct held_record);
};

static inline bool held_is_sample_in(const struct held_record *held, u16 mode)
{
	return held->record->type == PERF_RECORD_SAMPLE && !held->is_surplus &&
	       (held->record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == mode;
}
