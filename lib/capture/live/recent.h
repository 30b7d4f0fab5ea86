/*
 * lib/capture/live: a recording that never ends, in memory that does not grow.
 *
 * The last seconds of what a recorder writes to a pipe without compression. They can be had as
 * a whole recording at any time, so a live view is that of a file like any other.
 */
#pragma once

#include "lib/capture/live/baseline.h"

/* Whole records that came together. */
struct stretch {
	u64 time;
	size_t size;
	u8 *records;
};

/* All zeros, but for the first two members, is empty. It must not move. */
struct recent {
	u64 span; /* in nanoseconds */
	size_t max_size;

	bool has_begun;	   /* the recorder has finished a round */
	bool has_finished; /* and the recording, whose last span then stays */

	/* Private. */
	struct baseline baseline;
	VECTOR(struct stretch) stretches;
	size_t size;
	struct buffer incoming;
	bool is_past_magic;
};

void recent_deinit(struct recent *recent);

/* Takes any piece of the stream. */
__must_check struct error *recent_add(struct recent *recent, struct byte_span bytes, u64 now);

/* Drops what is too old by @now. */
__must_check struct error *recent_expire(struct recent *recent, u64 now);

/* Gives a file in memory. */
__must_check struct error *recent_write(const struct recent *recent, int *ret_fd);
