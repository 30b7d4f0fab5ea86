#include "lib/data/event_index.h"

#include <inttypes.h>

#include "lib/data/limits.h"

/* The first fields of a sample, and the last ones of other records, all of one word. */
static const u64 sample_fields[] = { PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,   PERF_SAMPLE_TID,
				     PERF_SAMPLE_TIME,	     PERF_SAMPLE_ADDR, PERF_SAMPLE_ID };
static const u64 other_fields_from_end[] = { PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_CPU,
					     PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_ID,
					     PERF_SAMPLE_TIME };

/* The bytes up to and including the first of the @wanted fields, or 0 without any. */
static u32 distance(const u64 *fields, u64 sample_type, u64 wanted)
{
	u32 size = sizeof(u64);

	if (!(sample_type & wanted))
		return 0;
	for (; !(*fields & sample_type & wanted); fields++)
		size += *fields & sample_type ? sizeof(u64) : 0;
	return size;
}

/* A sample's header is one word too, so the distance to a field's end is the field's offset. */
static u32 sample_offset(const struct recorded_event *event, u64 wanted)
{
	return distance(sample_fields, event->attr.perf.sample_type, wanted);
}

static u32 distance_from_end(const struct recorded_event *event, u64 wanted)
{
	const struct perf_event_attr *attr = &event->attr.perf;

	return distance(other_fields_from_end, attr->sample_id_all ? attr->sample_type : 0, wanted);
}

static struct error *check_layout(struct event_index *index, const struct recorded_event *event)
{
	const u64 id = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID;

	if (!event->index) {
		index->sample_id_at = sample_offset(event, id);
		index->other_id_from_end = distance_from_end(event, id);
		index->timed = event->time_from_end;
		return NULL;
	}
	index->has_ids = index->sample_id_at;
	if (sample_offset(event, id) != index->sample_id_at ||
	    (!index->has_ids &&
	     event->attr.perf.sample_type != index->events->attr.perf.sample_type))
		return error_new(ERROR_FORMAT,
				 "the samples of events 1 and %u cannot be told apart",
				 event->index + 1);
	return NULL;
}

struct error *event_index_add(struct event_index *index, struct recording *recording,
			      struct byte_span attr, struct byte_span ids)
{
	struct recorded_event event = { .index = recording->events.nr,
					.nr_ids = ids.size / sizeof(u64) };

	if (recording->events.nr == LIMIT_EVENTS)
		return error_new(ERROR_FORMAT, "more events than the limit of %d", LIMIT_EVENTS);
	index->nr_ids += event.nr_ids;
	if (index->nr_ids > LIMIT_EVENT_IDS)
		return error_new(ERROR_FORMAT, "more event ids than the limit of %" PRIu64,
				 LIMIT_EVENT_IDS);
	memcpy(&event.attr, attr.data, min(attr.size, sizeof(event.attr)));
	event.tid_at = sample_offset(&event, PERF_SAMPLE_TID);
	event.time_at = sample_offset(&event, PERF_SAMPLE_TIME);
	event.time_from_end = distance_from_end(&event, PERF_SAMPLE_TIME);
	TRY(check_layout(index, &event));
	TRY(vector_append(&recording->events, event));
	index->events = recording->events.items;

	for (u32 i = 0; i < event.nr_ids; i++) {
		u32 *slot = id_map_get(&index->ids, ((const unaligned_u64 *)ids.data)[i]);

		if (!slot)
			return &error_no_memory;
		*slot = event.index;
	}
	return NULL;
}
