#include "lib/data/rewrite.h"

#include "lib/data/header_parse.h"
#include "lib/data/record_write.h"
#include "lib/data/sample_codec.h"
#include "lib/data/writer.h"

enum {
	/* A reader holds two rounds in memory. */
	ROUND_SIZE = 1 << 20,
};

struct rewriter {
	struct recording *recording;
	struct writer *writer;
	struct buffer record;
	struct buffer end_note; /* the reader yields it before the last samples */
	size_t round_size;
};

static void rewriter_deinit(struct rewriter *rewriter)
{
	writer_destroy(rewriter->writer);
	buffer_deinit(&rewriter->record);
	buffer_deinit(&rewriter->end_note);
}

/* The layouts differ in where a SIMD block stands. */
static struct error *rewrite_sample(struct rewriter *rewriter, const struct record *record)
{
	struct sample sample;
	size_t excess;

	TRY(sample_parse(&record->event->attr, record->header, true, &sample));
	if (sample.has_unknown_items)
		return error_new(ERROR_OTHER,
				 "'%s' holds what only a newer xperf knows; convert it with that",
				 rewriter->recording->name);
	while (!writer_add_sample(rewriter->writer, record->event->index, &sample, &excess)) {
		if (sample.user_stack.size < excess)
			return error_new(ERROR_FORMAT, "a sample is too large for this layout");
		sample.user_stack.size -= excess;
	}
	rewriter->recording->totals.samples++;
	rewriter->recording->totals.vector_samples += sample_has_vectors(&sample);
	return NULL;
}

static void rewrite_notes(struct rewriter *rewriter, const struct record_header *record)
{
	struct cursor items = note_items(record), payload;
	u32 tag;

	while (item_next(&items, &tag, &payload)) {
		/* The writer has its own version. */
		if (tag == NOTE_VERSION || cursor_left(&payload) > NOTE_SIZE_MAX)
			continue;
		record_add_note(tag == NOTE_END ? &rewriter->end_note : &rewriter->record, tag,
				payload.at, cursor_left(&payload), NULL);
	}
}

static struct error *rewrite_record(struct rewriter *rewriter, const struct record *record)
{
	const struct record_header *header = record->header;

	if (header->type == PERF_RECORD_SAMPLE)
		return rewrite_sample(rewriter, record);
	rewriter->record.size = 0;
	if (record_is_note(header))
		rewrite_notes(rewriter, header);
	else
		buffer_add(&rewriter->record, header, header->size);
	if (header->type < RECORD_USER_START)
		writer_add(rewriter->writer, &rewriter->record);
	else
		writer_add_plain(rewriter->writer, &rewriter->record);
	return NULL;
}

/* Like every reader, it counts a damaged sample and goes on. */
static struct error *forgive(struct reader *reader, const struct record *record, struct error *err)
{
	if (!err || err->kind != ERROR_FORMAT)
		return err;
	oddity_add_record(&reader_stats(reader)->malformed, record);
	error_destroy(err);
	return NULL;
}

struct error *recording_rewrite(struct reader *reader, enum file_layout layout,
				int compression_level, const struct output_file *output,
				u64 *ret_size)
{
	struct recording *recording = reader_recording(reader);
	const struct outline outline = { output_file_layout(output, layout), compression_level,
					 recording->events.items, recording->events.nr,
					 &recording->features };
	__cleanup(rewriter_deinit) struct rewriter rewriter = { .recording = recording };
	struct record record;

	if (!recording->format_version)
		return error_new(ERROR_OTHER,
				 "xperf did not record '%s'; 'perf inject' converts perf's own",
				 recording->name);
	TRY(writer_create(output->fd, output->name, &outline, &rewriter.writer));
	for (;;) {
		TRY(reader_next(reader, &record));
		if (!record.header)
			break;
		TRY(forgive(reader, &record, rewrite_record(&rewriter, &record)));
		rewriter.round_size += record.header->size;
		if (rewriter.round_size >= ROUND_SIZE) {
			rewriter.round_size = 0;
			TRY(writer_flush(rewriter.writer));
		}
	}
	if (recording->totals.cut_off)
		rewriter.end_note.size = 0;
	TRY(writer_finish(rewriter.writer, &rewriter.end_note));
	*ret_size = writer_file_size(rewriter.writer);
	return NULL;
}
