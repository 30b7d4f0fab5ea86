/* The records of one file in the order written, with the compressed ones unpacked. */
#pragma once

#include <zstd.h>

#include "lib/data/zstd_frames.h"

struct stream {
	struct input input;
	struct chunk *chunk; /* holds the record returned last */
	bool ended;
	bool cut_short;	      /* it ended within a record */
	struct error *damage; /* the first that was met, if any */

	/* Records may straddle compressed records, and others may come between the parts. */
	struct window inflated;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer payload;
	u64 payload_offset;
	bool has_more; /* zstd has not yet given all it can */
	bool lost;     /* damaged: wait for a new frame */
	u64 nr_compressed;
	u64 nr_inflated;

	struct zstd_frames *frames;
	struct frame_ends ends; /* of the frame that came from there */
	size_t next_end;
};

/* Frees all but the damage, and keeps the offset. */
void stream_close(struct stream *stream);

/* Any header is possible in principle; these are not met in a sound file. */
static inline bool record_is_plausible(const struct record_header *record)
{
	return record->size >= sizeof(*record) && record->type - 1 < UINT16_MAX;
}

/*
 * The next record, or NULL at the end. It is valid until the next call, and for
 * as long as a reference to ->chunk is held. Damage is noted, and is no error.
 */
__must_check struct error *stream_next(struct stream *stream, const struct record_header **ret);

/* Takes the @size bytes that follow the last record; see input_take_bytes(). */
__must_check struct error *stream_take_trailer(struct stream *stream, u64 size, struct buffer *out);
