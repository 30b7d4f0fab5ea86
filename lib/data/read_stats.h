/* What a reader met besides usable samples, and the warnings about it. */
#pragma once

#include "lib/data/order.h"

/* Newer than the oldest kernel headers that xperf builds with. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22
};

struct oddity {
	u64 count;
	u64 first_offset;
};

struct read_stats {
	u64 lost_in_rings;
	u64 lost_in_all_rings; /* perf's closing count of the same */
	u64 lost_in_pmu;
	bool has_end_note;
	bool has_hardware_trace;
	struct oddity unknown_records;
	u32 first_unknown_type;
	struct oddity late_events;
	struct oddity orphans; /* samples of no known event */
	struct oddity malformed;
	u64 nr_late; /* samples that came after later ones were delivered */
};

/* The lowest offset stays, so that the order of calls does not matter. */
static inline void oddity_add(struct oddity *oddity, struct oddity more)
{
	if (more.count && (!oddity->count || more.first_offset < oddity->first_offset))
		oddity->first_offset = more.first_offset;
	oddity->count += more.count;
}

static inline void oddity_add_record(struct oddity *oddity, const struct record *record)
{
	oddity_add(oddity, (struct oddity){ 1, chunk_offset_of(record->chunk, record->header) });
}

/* Takes any record but a sample. False if its type is unknown. */
bool read_stats_add(struct read_stats *stats, struct recording_totals *totals,
		    const struct record *record);

void read_stats_warn(const struct read_stats *stats, const struct recording *recording);
