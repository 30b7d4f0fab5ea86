/* The session's serial part: from the reader, through the machine, into batches. */
#pragma once

#include "lib/data/group_read.h"
#include "lib/data/reader.h"
#include "lib/session/deferred.h"
#include "lib/symbol/machine.h"

struct batch_entry {
	const struct record_header *header;
	const struct recorded_event *event;
	const struct thread_view *thread;
	const struct chunk *chunk;
	u64 member_period; /* for a member of a group read, else 0; the event is the member's */
	const struct recorded_event *sampled_event; /* whose layout the record has */
};

struct batch {
	VECTOR(struct batch_entry) entries;
	VECTOR(struct chunk *) chunks;
	u64 first_time; /* of the recording's first sample; UINT64_MAX if that is yet to come */
};

struct batcher {
	struct reader *reader;
	struct machine *machine;
	bool wants_records; /* besides samples */
	bool wants_symbols;
	u64 nr_batches;
	bool has_had_sample;
	u64 first_time;
	const struct thread_view
		*view; /* of the last entry, while no record has changed the machine */
	struct counter_map counters;
	struct deferred_queue deferred;
};

__must_check struct error *batcher_fill(struct batcher *batcher, struct batch *batch,
					bool *ret_last);

static inline void batcher_deinit(struct batcher *batcher)
{
	counter_map_deinit(&batcher->counters);
	deferred_queue_deinit(&batcher->deferred);
}

/* Lets go of the records. */
void batch_clear(struct batch *batch);
void batch_deinit(struct batch *batch);
