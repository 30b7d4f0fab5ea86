#include "lib/data/writer.h"

#include <errno.h>
#include <zstd.h>

#include "lib/base/file.h"
#include "lib/data/record_write.h"
#include "lib/data/sample_codec.h"

enum {
	/* Frames are independent, so a reader can give one to each core. */
	FRAME_SIZE = 1 << 20,
	/* Write before the round ends if this much has piled up. */
	OUTPUT_SIZE = 1 << 20,
};

struct writer {
	int fd;
	const char *name;
	struct outline outline;
	struct outline_end end;
	struct buffer sample;
	ZSTD_CCtx *zstd;     /* NULL without compression */
	struct buffer input; /* whole records that wait for compression */
	size_t frame_size;   /* of the input that the open frame has taken */
	struct buffer output;
	bool round_is_open;
	u64 file_size;
	struct error *failure;
	bool failed;
};

struct error *writer_create(int fd, const char *name, const struct outline *outline,
			    struct writer **ret)
{
	__cleanup(writer_destroy_p) struct writer *writer = calloc(1, sizeof(*writer));

	if (!writer)
		return &error_no_memory;
	writer->fd = fd;
	writer->name = name;
	writer->outline = *outline;
	writer->end.data.offset = outline_write_start(outline, &writer->output);
	if (outline->compression_level) {
		writer->zstd = ZSTD_createCCtx();
		if (!writer->zstd)
			return &error_no_memory;
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel,
				       outline->compression_level);
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_windowLog, __builtin_ctz(FRAME_SIZE));
		/* Damage then reads as an error, and not as a wrong lane. */
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
	}
	*ret = take(writer);
	return NULL;
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	ZSTD_freeCCtx(writer->zstd);
	buffer_deinit(&writer->end.build_ids);
	buffer_deinit(&writer->sample);
	buffer_deinit(&writer->input);
	buffer_deinit(&writer->output);
	error_destroy(writer->failure);
	free(writer);
}

static void note_failure(struct writer *writer, struct error *err)
{
	if (writer->failed) {
		error_destroy(err);
		return;
	}
	writer->failure = err;
	writer->failed = err;
}

static struct error *write_output(struct writer *writer)
{
	size_t size = writer->output.size;
	int errnum;

	writer->output.size = 0;
	TRY(buffer_error(&writer->output));
	if (writer->failed)
		return NULL;
	errnum = file_write_all(writer->fd, writer->output.data, size);
	if (errnum)
		return error_system(errnum, "cannot write '%s'", writer->name);
	writer->file_size += size;
	return NULL;
}

static struct error *compress_chunk(struct writer *writer, const char *chunk, size_t size,
				    bool ends_frame)
{
	size_t start = record_begin(&writer->output, RECORD_COMPRESSED, 0);
	ZSTD_outBuffer out = { .size = UINT16_MAX - sizeof(struct record_header) };
	ZSTD_inBuffer in = { chunk, size, 0 };
	size_t left;

	out.dst = buffer_reserve(&writer->output, out.size);
	if (!out.dst)
		return &error_no_memory;
	left = ZSTD_compressStream2(writer->zstd, &out, &in,
				    ends_frame ? ZSTD_e_end : ZSTD_e_flush);
	if (left)
		return error_new(ERROR_OTHER, "cannot compress '%s': %s", writer->name,
				 ZSTD_getErrorName(left));
	writer->output.size += out.pos;
	writer->end.compressed_from += size;
	writer->end.compressed_to += out.pos;
	/* perf takes padding for more zstd. */
	record_end_unpadded(&writer->output, start);
	return NULL;
}

static struct error *compress_input(struct writer *writer, bool ends_frame)
{
	size_t size = writer->input.size;

	writer->input.size = 0;
	TRY(buffer_error(&writer->input));
	if (!size)
		return NULL;
	ends_frame |= writer->frame_size + size >= FRAME_SIZE;
	writer->frame_size = ends_frame ? 0 : writer->frame_size + size;
	for (size_t at = 0; at < size; at += COMPRESSED_CHUNK_SIZE) {
		size_t chunk_size = min(size - at, (size_t)COMPRESSED_CHUNK_SIZE);

		TRY(compress_chunk(writer, writer->input.data + at, chunk_size,
				   ends_frame && at + chunk_size == size));
	}
	return NULL;
}

void writer_add_plain(struct writer *writer, const struct buffer *records)
{
	note_failure(writer, buffer_error(records));
	buffer_add(&writer->output, records->data, records->size);
	records_for_each(record, records) {
		if (record->type == RECORD_BUILD_ID && writer->outline.layout == LAYOUT_FILE)
			buffer_add(&writer->end.build_ids, record, record->size);
	}
}

void writer_add(struct writer *writer, const struct buffer *record)
{
	note_failure(writer, buffer_error(record));
	if (writer->input.size + record->size > COMPRESSED_CHUNK_SIZE)
		note_failure(writer, compress_input(writer, false));
	buffer_add(writer->zstd ? &writer->input : &writer->output, record->data, record->size);
	writer->round_is_open = true;
	if (writer->output.size >= OUTPUT_SIZE)
		note_failure(writer, write_output(writer));
}

bool writer_add_sample(struct writer *writer, size_t event, const struct sample *sample,
		       size_t *ret_excess)
{
	const struct event_attr attr = outline_sample_attr(&writer->outline, event);
	struct outline_end *end = &writer->end;

	writer->sample.size = 0;
	sample_encode(&attr, sample, &writer->sample);
	if (writer->sample.size > UINT16_MAX) {
		*ret_excess = ALIGN(writer->sample.size - UINT16_MAX, 8);
		return false;
	}
	writer_add(writer, &writer->sample);
	end->first_sample_time = min(end->first_sample_time ?: UINT64_MAX, sample->time);
	end->last_sample_time = max(end->last_sample_time, sample->time);
	return true;
}

struct error *writer_flush(struct writer *writer)
{
	note_failure(writer, compress_input(writer, false));
	if (writer->round_is_open)
		record_end(&writer->output,
			   record_begin(&writer->output, RECORD_FINISHED_ROUND, 0));
	writer->round_is_open = false;
	note_failure(writer, write_output(writer));
	return take(writer->failure);
}

/* The header goes first, or a reader might take what follows the records for more of them. */
static struct error *turn_into_file_layout(struct writer *writer)
{
	struct file_header header;

	writer->end.data.size = writer->file_size - writer->end.data.offset;
	header = outline_write_end(&writer->outline, &writer->end, &writer->output);
	TRY(buffer_error(&writer->output));
	if (pwrite(writer->fd, &header, sizeof(header), 0) < 0)
		return error_system(errno, "cannot write '%s'", writer->name);
	return write_output(writer);
}

struct error *writer_finish(struct writer *writer, const struct buffer *last)
{
	/* perf refuses a compressed record that inflates to nothing. */
	if (writer->frame_size)
		record_end(&writer->input, record_begin(&writer->input, RECORD_FINISHED_ROUND, 0));
	note_failure(writer, compress_input(writer, true));
	TRY(writer_flush(writer));
	writer_add_plain(writer, last);
	TRY(writer_flush(writer));
	return writer->outline.layout == LAYOUT_FILE && !writer->failed ?
		       turn_into_file_layout(writer) :
		       NULL;
}

u64 writer_file_size(const struct writer *writer)
{
	return writer->file_size + writer->output.size;
}
