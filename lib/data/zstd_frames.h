/*
 * xperf's files consist of independent zstd frames, each spread over several
 * compressed records. This inflates them ahead of the stream, on other threads.
 */
#pragma once

#include "lib/base/vector.h"
#include "lib/data/input.h"
#include "lib/perf/sample.h"

struct zstd_frames;

struct frame_ends {
	VECTOR(u32);
};

/* The zstd bytes of either type of compressed record; ->data is NULL if it is malformed. */
struct byte_span compressed_payload(const struct record_header *record);

bool payload_starts_frame(struct byte_span payload);

static inline bool record_is_compressed(const struct record_header *record)
{
	return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

/* Starts with the next frame after the position of the seekable @input. */
__must_check struct error *zstd_frames_create(const struct input *input, unsigned int nr_threads,
					      struct zstd_frames **ret);
void zstd_frames_destroy(struct zstd_frames *frames);

/*
 * The contents of the frame that starts in the record at @offset, and in @ends
 * how far each of its records takes them. NULL for a frame that is damaged,
 * unfinished or very large: the caller must inflate that one itself.
 */
struct chunk *zstd_frames_take(struct zstd_frames *frames, u64 offset, struct frame_ends *ends);
