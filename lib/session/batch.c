#include "lib/session/batch.h"

#include "lib/data/header_parse.h"
#include "lib/data/sample_codec.h"
#include "lib/perf/item.h"

/* Enough to make handing over cheap, yet little enough to stay in a core's cache. */
enum {
	BATCH_MAX_ENTRIES = 1024,
	BATCH_MAX_BYTES = 256 * 1024,
};

void batch_clear(struct batch *batch)
{
	vector_for_each(chunk, &batch->chunks)
		chunk_put(*chunk);
	batch->chunks.nr = batch->entries.nr = 0;
}

void batch_deinit(struct batch *batch)
{
	batch_clear(batch);
	vector_deinit(&batch->chunks);
	vector_deinit(&batch->entries);
}

/* Most samples follow one of the same thread. */
static inline struct error *find_view(struct batcher *batcher, s32 pid, s32 tid)
{
	if (batcher->view && batcher->view->tid == tid && batcher->view->pid == pid)
		return NULL;
	return machine_view(batcher->machine, pid, tid, &batcher->view);
}

static inline struct error *add_entry(struct batcher *batcher, struct batch *batch,
				      const struct record *record, s32 pid, s32 tid)
{
	if (record->chunk->holder != batcher->nr_batches) {
		TRY(vector_append(&batch->chunks, record->chunk));
		chunk_get(record->chunk)->holder = batcher->nr_batches;
	}
	TRY(find_view(batcher, pid, tid));
	return vector_append(&batch->entries,
			     (struct batch_entry){ .header = record->header,
						   .event = record->event,
						   .thread = batcher->view,
						   .chunk = record->chunk,
						   .sampled_event = record->event });
}

static struct error *add_members(struct batcher *batcher, struct batch *batch,
				 const struct record *record)
{
	const struct event_index *index = reader_events(batcher->reader);
	struct group_read read;
	struct sample sample;

	TRY(sample_parse(&record->event->attr, record->header, false, &sample));
	read = group_read_start(record->event, &sample);
	for (;;) {
		const u32 *member;
		u64 id, period;

		TRY(group_read_next(&read, &batcher->counters, &id, &period));
		if (!period)
			return NULL;
		member = id_map_find(&index->ids, id);
		if (!member && read.format & PERF_FORMAT_GROUP) {
			oddity_add_record(&reader_stats(batcher->reader)->orphans, record);
			continue;
		}
		TRY(add_entry(batcher, batch, record, sample.pid, sample.tid));
		vector_last(&batch->entries)->event =
			member ? &index->events[*member] : record->event;
		vector_last(&batch->entries)->member_period = period;
	}
}

static struct error *take_sample(struct batcher *batcher, struct batch *batch,
				 const struct record *record)
{
	const struct recorded_event *event = record->event;
	u64 ids = event->tid_at ? record_word(record->header, event->tid_at) : UINT64_MAX;

	if (!batcher->has_had_sample)
		batcher->first_time = record->time;
	batcher->has_had_sample = true;
	if (batcher->wants_symbols &&
	    (record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		machine_expect_kernel_samples(batcher->machine);
	if (event_reads_counters(event))
		return add_members(batcher, batch, record);
	return add_entry(batcher, batch, record, (s32)ids, (s32)(ids >> 32));
}

/* A record that describes a thread belongs to that one, whichever was running. */
static void find_subject(const struct record_header *record, s32 *pid, s32 *tid)
{
	u64 first = record_word(record, sizeof(u64));

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_READ:
		*pid = (s32)first;
		*tid = (s32)(first >> 32);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*pid = (s32)first;
		*tid = (s32)record_word(record, 2 * sizeof(u64));
		break;
	}
}

static struct error *take_kernel_record(struct batcher *batcher, struct batch *batch,
					const struct record *record)
{
	struct sample where;

	batcher->view = NULL;
	TRY(machine_apply(batcher->machine, record->header, record->time));
	if (!batcher->wants_records || !record->event)
		return NULL;
	TRY(sample_parse_id(&record->event->attr, record->header, &where));
	find_subject(record->header, &where.pid, &where.tid);
	return add_entry(batcher, batch, record, where.pid, where.tid);
}

static struct error *take_note(struct batcher *batcher, const struct record_header *record)
{
	struct cursor items = note_items(record), payload;
	u32 tag;

	while (item_next(&items, &tag, &payload))
		TRY(machine_add_note(batcher->machine, tag, payload));
	return NULL;
}

static struct error *take_record(struct batcher *batcher, struct batch *batch,
				 const struct record *record)
{
	if (record->header->type == PERF_RECORD_SAMPLE)
		return take_sample(batcher, batch, record);
	if (record->header->type < RECORD_USER_START)
		return take_kernel_record(batcher, batch, record);
	if (record->header->type == RECORD_BUILD_ID)
		return machine_add_build_id(batcher->machine, record->header);
	return take_note(batcher, record->header);
}

/* A damaged record is counted, and the others go on. */
static struct error *forgive_damage(struct batcher *batcher, const struct record *record,
				    struct error *err)
{
	if (!err || err->kind != ERROR_FORMAT)
		return err;
	oddity_add_record(&reader_stats(batcher->reader)->malformed, record);
	error_destroy(err);
	return NULL;
}

struct error *batcher_fill(struct batcher *batcher, struct batch *batch, bool *ret_last)
{
	struct deferred_queue *deferred = &batcher->deferred;
	bool is_pipe = reader_is_pipe(batcher->reader);
	size_t size = 0;

	batcher->nr_batches++;
	while (batch->entries.nr < BATCH_MAX_ENTRIES && size < BATCH_MAX_BYTES) {
		struct record record;
		bool kept = false;

		if (deferred_queue_is_ready(deferred)) {
			TRY(deferred_queue_take(deferred, &record));
		} else if (is_pipe && batch->entries.nr && !reader_has_next(batcher->reader)) {
			/* Show what a live recording has delivered before waiting for more. */
			break;
		} else {
			TRY(reader_next(batcher->reader, &record));
			if (!record.header) {
				deferred_queue_give_up(deferred);
				*ret_last = !deferred_queue_is_ready(deferred);
				break;
			}
			TRY(forgive_damage(batcher, &record,
					   deferred_queue_add(deferred, &record, &kept)));
		}
		if (kept)
			continue;
		size += record.header->size;
		TRY(forgive_damage(batcher, &record, take_record(batcher, batch, &record)));
	}
	batch->first_time = batcher->has_had_sample ? batcher->first_time : UINT64_MAX;
	return NULL;
}
