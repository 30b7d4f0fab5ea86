/*
 * With PERF_SAMPLE_READ, a sample carries the counters of a whole group. As in
 * perf, it stands for one sample of each member whose counter has moved, with
 * that difference as its period.
 */
#pragma once

#include "lib/base/cursor.h"
#include "lib/data/event_index.h"

struct counter_key {
	u64 id;
	s32 tid; /* an inherited counter counts for each thread apart */
};

#define hash_counter_key(key) hash_combine(hash_integer((key).id), (key).tid)
#define counter_keys_equal(a, b) ((a).id == (b).id && (a).tid == (b).tid)

/* The last value of each counter. */
DEFINE_HASH_MAP(counter_map, struct counter_key, u64, hash_counter_key, counter_keys_equal);

struct group_read {
	struct cursor values;
	u64 format;
	s32 tid;
};

static inline bool event_reads_counters(const struct recorded_event *event)
{
	return event->attr.perf.sample_type & PERF_SAMPLE_READ &&
	       event->attr.perf.read_format & PERF_FORMAT_ID;
}

struct group_read group_read_start(const struct recorded_event *event, const struct sample *sample);

/* The next member that moved; *@ret_period is 0 when there is none. Samples must come in order. */
__must_check struct error *group_read_next(struct group_read *read, struct counter_map *counters,
					   u64 *ret_id, u64 *ret_period);
