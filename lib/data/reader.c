/*
 * The recorder drains all of its rings in a round, then writes FINISHED_ROUND.
 * Whatever is older than a record of the round before the last has therefore
 * been seen, and can be released. A file without rounds is held as far as a
 * budget allows, and the oldest records make room.
 */
#include "lib/data/reader.h"

#include <inttypes.h>

#include "lib/base/log.h"
#include "lib/data/header_read.h"
#include "lib/data/limits.h"
#include "lib/data/sources.h"

#define SCAN_STEP (256 * 1024)
#define MAX_RUNS 131072
#define MAX_ALLOCATED (512 * MIB)
#define MIN_ALLOCATED (16 * MIB)
#define MAX_MAPPED (4096 * MIB)
#define MIN_MAPPED (256 * MIB)
#define MAX_RESIDENT_MAPPED (10 * MIB)
#define DEFAULT_RING_SIZE (MIB / 2)

struct reader {
	struct recording recording;
	struct event_index index;
	struct header_parser parser;
	struct sources sources;
	struct order order;
	struct read_stats stats;

	size_t nr_open_sources;
	bool in_header; /* no sample has been met */
	bool has_rounds;
	u64 max_allocated; /* without them */
	u64 max_mapped;
	u64 round_time;	   /* the latest in this round */
	u64 previous_time; /* and in the one before */
	u64 release_time;
	u64 sample_time; /* of the last one delivered */
};

/* Without rounds, allow for a recorder's worst disorder: two passes over full rings. */
static void set_budget(struct reader *reader)
{
	const struct recording *recording = &reader->recording;
	u64 nr_rings = max(recording->nr_cpus_online, reader->sources.nr);
	u64 disorder =
		2 * min(nr_rings, LIMIT_DATA_FILES) * (recording->ring_size ?: DEFAULT_RING_SIZE);

	reader->max_allocated = min(MIN_ALLOCATED + disorder, MAX_ALLOCATED);
	reader->max_mapped = min(MIN_MAPPED + 4 * disorder, MAX_MAPPED);
}

static bool over_budget(const struct reader *reader)
{
	const struct order *order = &reader->order;

	return order->heap.nr > MAX_RUNS ||
	       order->allocated_bytes >
		       (reader->has_rounds ? MAX_ALLOCATED : reader->max_allocated) ||
	       order->mapped_bytes > (reader->has_rounds ? MAX_MAPPED : reader->max_mapped);
}

bool reader_has_next(const struct reader *reader)
{
	const struct record *oldest = order_oldest(&reader->order);

	return oldest && (oldest->time <= reader->release_time || over_budget(reader));
}

static void finish_round(struct reader *reader)
{
	reader->has_rounds = true;
	reader->release_time = max(reader->release_time, reader->previous_time);
	reader->previous_time = reader->round_time;
	reader->round_time = 0;
}

static struct error *take_tracing_data(struct reader *reader, struct stream *stream,
				       const struct record_header *header)
{
	struct cursor in = cursor_over(header + 1, header->size - sizeof(*header));
	struct buffer *data = &reader->recording.features.items[FEATURE_TRACING_DATA];
	u32 size = cursor_u32(&in);

	if (size > LIMIT_SECTION_SIZE)
		return error_new(ERROR_FORMAT,
				 "%u bytes of tracing data are more than the limit of %" PRIu64
				 " MiB",
				 size, LIMIT_SECTION_SIZE / MIB);
	return stream_take_trailer(stream, size, reader->in_header && !data->size ? data : NULL);
}

static struct error *take_user_record(struct reader *reader, struct stream *stream,
				      const struct record *record)
{
	const struct record_header *header = record->header;

	if (header->type == RECORD_AUXTRACE)
		return stream_take_trailer(stream, record_word(header, sizeof(*header)), NULL);
	if (header->type == RECORD_TRACING_DATA)
		return take_tracing_data(reader, stream, header);
	if (header->type == RECORD_FINISHED_ROUND && reader->sources.nr == 1)
		finish_round(reader);
	if (reader->in_header)
		TRY(header_parser_add_record(&reader->parser, header));
	else if (header->type == RECORD_ATTR)
		oddity_add_record(&reader->stats.late_events, record);
	if (record_is_note(header) || header->type == RECORD_BUILD_ID)
		TRY(order_add(&reader->order, record));
	return NULL;
}

static struct error *take_record(struct reader *reader, struct source *source,
				 struct record *record)
{
	u32 type = record->header->type;

	record_identify(record, &reader->index);
	if (type == PERF_RECORD_SAMPLE) {
		reader->in_header = false;
		if (!record->event) {
			oddity_add_record(&reader->stats.orphans, record);
			return NULL;
		}
	} else if (!read_stats_add(&reader->stats, &reader->recording.totals, record)) {
		return NULL;
	} else if (type >= RECORD_USER_START) {
		return take_user_record(reader, &source->stream, record);
	}
	source->time = max(source->time, record->time);
	reader->round_time = max(reader->round_time, record->time);
	return order_add(&reader->order, record);
}

static struct source *source_most_behind(const struct reader *reader)
{
	struct source *behind = NULL;

	vector_for_each(source, &reader->sources) {
		if (!source->stream.ended && (!behind || source->time < behind->time))
			behind = source;
	}
	return behind;
}

static void end_source(struct reader *reader, const struct stream *stream)
{
	struct recording *recording = &reader->recording;

	if (stream->cut_short || stream->damage ||
	    (recording->format_version && !reader->stats.has_end_note))
		recording->totals.cut_off = true;
	if (!--reader->nr_open_sources)
		reader->release_time = UINT64_MAX;
}

/* Reads on in one source, up to the end of a round. */
static struct error *scan(struct reader *reader)
{
	struct source *source = source_most_behind(reader);
	struct stream *stream = &source->stream;

	stream->input.evict = reader->order.mapped_bytes > MAX_RESIDENT_MAPPED;
	for (size_t size = 0; size < SCAN_STEP;) {
		struct record record;
		struct error *err;
		u64 offset;
		u32 type;

		TRY(stream_next(stream, &record.header));
		if (!record.header)
			break;
		record.chunk = stream->chunk;
		record_prefetch_later(record.header);
		offset = chunk_offset_of(record.chunk, record.header);
		type = record.header->type;
		size += record.header->size;
		err = take_record(reader, source, &record);
		if (err)
			return error_wrap(err, "cannot read '%s' at offset %" PRIu64, source->path,
					  offset);
		if (type == RECORD_FINISHED_ROUND)
			break;
	}
	if (stream->ended)
		end_source(reader, stream);
	set_budget(reader);
	return order_close_run(&reader->order);
}

static struct error *open_sources(struct reader *reader, const char *path)
{
	struct error *err;

	TRY(sources_add_main(&reader->sources, path));
	reader->recording.name = strdup(strcmp(path, "-") ? path : reader->sources.items->path);
	if (!reader->recording.name)
		return &error_no_memory;
	err = header_read(&reader->sources.items->stream.input, &reader->parser);
	if (err)
		return error_wrap(err, "cannot read '%s'", reader->recording.name);
	if (reader->parser.is_directory && !strcmp(path, "-") && !reader->sources.are_archived)
		return error_new(ERROR_FORMAT,
				 "standard input is the header of a directory; name that with -i");
	if (reader->parser.is_directory)
		TRY(sources_add_parts(&reader->sources));
	reader->nr_open_sources = reader->sources.nr;
	return NULL;
}

struct error *reader_open(const char *path, unsigned int nr_threads, struct reader **ret)
{
	__cleanup(reader_destroy_p) struct reader *reader = calloc(1, sizeof(*reader));
	struct recording *recording;
	struct stream *stream;

	if (!reader)
		return &error_no_memory;
	recording = &reader->recording;
	recording->rank = -1;
	reader->parser = (struct header_parser){ .recording = recording, .index = &reader->index };
	reader->order.index = &reader->index;
	reader->in_header = true;
	TRY(open_sources(reader, path));
	while (reader->in_header && reader->nr_open_sources && !over_budget(reader))
		TRY(scan(reader));
	reader->in_header = false;
	order_renew_events(&reader->order);

	stream = &reader->sources.items->stream;
	if (!recording->events.nr && stream->damage)
		return take(stream->damage);
	if (!recording->events.nr)
		return error_new(ERROR_FORMAT, "cannot read '%s': it %s", recording->name,
				 stream->cut_short ? "is cut off in its header" : "names no event");
	TRY(header_parser_finish(&reader->parser));
	if (recording->format_version && recording->compressed && stream->input.seekable &&
	    !stream->ended && nr_threads)
		TRY(zstd_frames_create(&stream->input, nr_threads, &stream->frames));
	*ret = take(reader);
	return NULL;
}

void reader_destroy(struct reader *reader)
{
	if (!reader)
		return;
	order_deinit(&reader->order);
	sources_deinit(&reader->sources);
	event_index_deinit(&reader->index);
	recording_deinit(&reader->recording);
	free(reader);
}

struct recording *reader_recording(struct reader *reader)
{
	return &reader->recording;
}

struct read_stats *reader_stats(struct reader *reader)
{
	return &reader->stats;
}

struct sources *reader_sources(struct reader *reader)
{
	return &reader->sources;
}

const struct event_index *reader_events(const struct reader *reader)
{
	return &reader->index;
}

struct error *reader_next(struct reader *reader, struct record *ret)
{
	while (!reader_has_next(reader)) {
		if (!reader->nr_open_sources) {
			ret->header = NULL;
			return NULL;
		}
		TRY(scan(reader));
	}
	order_take(&reader->order, ret);
	if (ret->header->type == PERF_RECORD_SAMPLE && ret->time) {
		reader->stats.nr_late += ret->time < reader->sample_time;
		reader->sample_time = ret->time;
	}
	return NULL;
}

bool reader_is_pipe(const struct reader *reader)
{
	return !reader->sources.items->stream.input.seekable;
}

bool reader_is_stale(const struct reader *reader)
{
	return file_watch_poll(reader->sources.items->watch);
}

struct error *reader_skip(struct reader *reader, size_t size)
{
	struct record record;

	for (size_t skipped = 0; skipped < size; skipped += record.header->size) {
		TRY(reader_next(reader, &record));
		if (!record.header)
			break;
	}
	return NULL;
}

void reader_close(struct reader *reader)
{
	order_deinit(&reader->order);
	reader->order = (struct order){};
	sources_close(&reader->sources);
}

void reader_progress(const struct reader *reader, u64 *ret_done, u64 *ret_total)
{
	*ret_done = *ret_total = 0;
	vector_for_each(source, &reader->sources) {
		*ret_done += input_offset(&source->stream.input);
		*ret_total += source->stream.input.size;
	}
	*ret_done -= min(*ret_done, reader->order.mapped_bytes);
}

void reader_warn(const struct reader *reader)
{
	bool damaged = false;

	vector_for_each(source, &reader->sources) {
		const struct stream *stream = &source->stream;

		if (stream->damage)
			log_warning("%s; what could be read is shown", stream->damage->message);
		else if (stream->cut_short)
			log_warning("'%s' is cut off after offset %" PRIu64
				    "; it is shown up to its last whole record",
				    source->path, input_offset(&stream->input));
		damaged |= stream->damage || stream->cut_short;
	}
	if (reader->recording.totals.cut_off && !damaged)
		log_warning("'%s' is cut off or still being written; it is shown as far as it goes",
			    reader->recording.name);
	read_stats_warn(&reader->stats, &reader->recording);
}
