/* All that a recording says of itself outside its records, and how each layout puts that. */
#pragma once

#include "lib/data/recording.h"

enum file_layout {
	LAYOUT_FILE, /* which all readers know; it is in the pipe layout until it is finished */
	LAYOUT_PIPE, /* which is only ever appended to */
};

#define DEFAULT_COMPRESSION_LEVEL 1

/* It owns nothing. */
struct outline {
	enum file_layout layout;
	int compression_level; /* zstd's, or 0 for none */
	const struct recorded_event *events;
	size_t nr_events;
	/* Those that follow from the other members, or from the records, are ignored. */
	const struct feature_set *features;
};

/* What the file layout says once the records are known. */
struct outline_end {
	struct file_section data;
	struct buffer build_ids; /* their records */
	u64 first_sample_time;
	u64 last_sample_time;
	u64 compressed_from; /* bytes */
	u64 compressed_to;
};

/* The most that one compressed record inflates to; stock perf allocates this much for each. */
enum {
	COMPRESSED_CHUNK_SIZE = 65000
};

/* The attr that the samples of event @index must keep to. */
struct event_attr outline_sample_attr(const struct outline *outline, size_t index);

/* Fills the empty @out with the start of the file. Returns where the data begins. */
u64 outline_write_start(const struct outline *outline, struct buffer *out);

/* Fills the empty @out with what follows the data in the file layout. Returns the new header. */
struct file_header outline_write_end(const struct outline *outline, const struct outline_end *end,
				     struct buffer *out);
