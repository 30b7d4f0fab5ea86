/* Which event a record belongs to, and its time, without parsing all of it. */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/data/recording.h"

DEFINE_INTEGER_MAP(id_map, u32);

struct event_index {
	struct id_map ids; /* to the event's index */
	u64 nr_ids;	   /* with repeats */
	struct recorded_event *events;
	bool has_ids; /* records must be told apart, and can be */
	bool timed;   /* all records have a time, so they can be sorted */
	u32 sample_id_at;
	u32 other_id_from_end;
};

/* Appends an event to @recording, unless its samples could not be told from the others'. */
__must_check struct error *event_index_add(struct event_index *index, struct recording *recording,
					   struct byte_span attr, struct byte_span ids);

static inline void event_index_deinit(struct event_index *index)
{
	id_map_deinit(&index->ids);
}

/* The word at @offset of @record; 0 for offset 0, which means none, or one out of bounds. */
static inline u64 record_word(const struct record_header *record, u32 offset)
{
	if (offset < sizeof(*record) || offset + sizeof(u64) > record->size)
		return 0;
	return *(const unaligned_u64 *)((const u8 *)record + offset);
}

/* The event of a kernel's record. NULL for a sample with an unknown id, or if there are none. */
static inline const struct recorded_event *event_index_find(const struct event_index *index,
							    const struct record_header *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const u32 *found;
	u64 id;

	if (!index->has_ids)
		return index->events;
	id = record_word(record,
			 is_sample ? index->sample_id_at : record->size - index->other_id_from_end);
	found = id_map_find(&index->ids, id);
	if (found)
		return &index->events[*found];
	/* What perf makes up has id 0. */
	return is_sample && id ? NULL : index->events;
}

/* 0 if the record has none. */
static inline u64 event_record_time(const struct recorded_event *event,
				    const struct record_header *record)
{
	u64 time = record_word(record, record->type == PERF_RECORD_SAMPLE ?
					       event->time_at :
					       record->size - event->time_from_end);

	return time == UINT64_MAX ? 0 : time;
}
