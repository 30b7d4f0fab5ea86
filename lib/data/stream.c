#include "lib/data/stream.h"

#include <inttypes.h>

#include "lib/data/limits.h"

void stream_close(struct stream *stream)
{
	zstd_frames_destroy(take(stream->frames));
	vector_deinit(&stream->ends);
	ZSTD_freeDCtx(take(stream->zstd));
	window_reset(&stream->inflated, NULL);
	stream->input.start = input_offset(&stream->input);
	input_deinit(&stream->input);
}

static void note_damage(struct stream *stream, u64 offset, const char *what)
{
	if (!stream->damage)
		stream->damage =
			error_new(ERROR_FORMAT, "'%s' is damaged at offset %" PRIu64 " (%s)",
				  stream->input.name, offset, what);
}

static void lose_frame(struct stream *stream, const char *why)
{
	note_damage(stream, stream->payload_offset, why);
	window_reset(&stream->inflated, NULL);
	stream->next_end = stream->ends.nr = 0;
	stream->has_more = false;
	stream->lost = true;
}

static struct error *count_inflated(struct stream *stream, size_t size)
{
	stream->nr_inflated += size;
	if (stream->nr_inflated <=
	    LIMIT_INFLATION_BASE + LIMIT_INFLATION_RATIO * stream->nr_compressed)
		return NULL;
	return error_new(ERROR_FORMAT,
			 "'%s': the compressed data up to the record at offset %" PRIu64
			 " grows past the limit of %" PRIu64 " MiB plus %d times its size",
			 stream->input.name, stream->payload_offset, LIMIT_INFLATION_BASE / MIB,
			 LIMIT_INFLATION_RATIO);
}

static struct error *inflate_more(struct stream *stream)
{
	struct window *window = &stream->inflated;
	size_t consumed = stream->payload.pos, status;
	ZSTD_outBuffer out;

	if (!window_room(window)) {
		TRY(window_renew(window, stream->input.name, stream->payload_offset));
		window->chunk->inflated = true;
	}
	out = (ZSTD_outBuffer){ .dst = window->end, .size = window_room(window) };
	status = ZSTD_decompressStream(stream->zstd, &out, &stream->payload);
	if (ZSTD_isError(status)) {
		lose_frame(stream, ZSTD_getErrorName(status));
		return NULL;
	}
	window->end += out.pos;
	stream->has_more = stream->payload.pos < stream->payload.size || out.pos == out.size;
	stream->nr_compressed += stream->payload.pos - consumed;
	return count_inflated(stream, out.pos);
}

static void start_frame(struct stream *stream)
{
	struct chunk *chunk;

	if (stream->lost)
		ZSTD_DCtx_reset(stream->zstd, ZSTD_reset_session_only);
	stream->lost = false;
	if (!stream->frames || window_size(&stream->inflated))
		return;
	chunk = zstd_frames_take(stream->frames, stream->payload_offset, &stream->ends);
	if (chunk) {
		window_reset(&stream->inflated, chunk);
		stream->next_end = 0;
	}
}

static struct error *take_compressed(struct stream *stream, const struct record_header *record)
{
	struct byte_span payload = compressed_payload(record);
	struct window *window = &stream->inflated;

	if (!stream->zstd && !(stream->zstd = ZSTD_createDCtx()))
		return &error_no_memory;
	stream->payload_offset = input_offset(&stream->input) - record->size;
	if (!payload.data)
		lose_frame(stream, "a compressed record is too short");
	else if (payload_starts_frame(payload))
		start_frame(stream);

	if (stream->next_end < stream->ends.nr) {
		u8 *previous_end = window->end;

		window->end = window->chunk->data + stream->ends.items[stream->next_end++];
		stream->nr_compressed += payload.size;
		return count_inflated(stream, window->end - previous_end);
	}
	stream->payload = (ZSTD_inBuffer){ .src = payload.data, .size = payload.size };
	stream->has_more = !stream->lost;
	return NULL;
}

/* Yields a record from the file itself, or NULL after a compressed one or at the end. */
static struct error *next_outer(struct stream *stream, const struct record_header **ret)
{
	struct window *window = &stream->input.window;
	const struct record_header *record = window_take_record(window);

	*ret = NULL;
	if (!record)
		TRY(input_take_record(&stream->input, &record));
	if (!record && window_size(window) >= sizeof(*record) &&
	    !record_is_plausible((const struct record_header *)window->at))
		record = (const struct record_header *)window->at;

	if (!record) {
		stream->ended = true;
		stream->cut_short = window_size(window) || window_size(&stream->inflated);
	} else if (!record_is_plausible(record)) {
		stream->ended = true;
		note_damage(stream, chunk_offset_of(window->chunk, record),
			    "no record starts there");
	} else if (record_is_compressed(record)) {
		return take_compressed(stream, record);
	} else {
		stream->chunk = window->chunk;
		*ret = record;
	}
	return NULL;
}

struct error *stream_next(struct stream *stream, const struct record_header **ret)
{
	*ret = NULL;
	while (!*ret && !stream->ended) {
		const struct record_header *record = window_take_record(&stream->inflated);

		if (record && record_is_plausible(record) && !record_is_compressed(record)) {
			stream->chunk = stream->inflated.chunk;
			*ret = record;
		} else if (record) {
			lose_frame(stream, "the compressed data is not records");
		} else if (stream->has_more) {
			TRY(inflate_more(stream));
		} else {
			TRY(next_outer(stream, ret));
		}
	}
	return NULL;
}

struct error *stream_take_trailer(struct stream *stream, u64 size, struct buffer *out)
{
	bool whole;

	if (stream->chunk->inflated) {
		lose_frame(stream, "a compressed record claims bytes outside it");
		return NULL;
	}
	TRY(input_take_bytes(&stream->input, size, out, &whole));
	if (!whole)
		stream->ended = stream->cut_short = true;
	return NULL;
}
