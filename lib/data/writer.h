/*
 * Writes a perf.data in the pipe layout, which is only ever appended to: a
 * recording that is cut off is whole up to its last flush.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/perf/format.h"

struct writer;

/* @level is zstd's, or 0 for none. The caller keeps @fd. @name is for messages. */
__must_check struct error *writer_create(int fd, const char *name, int level, struct writer **ret);
void writer_destroy(struct writer *writer);
DEFINE_CLEANUP(struct writer, writer_destroy)

/* Adds records that stay uncompressed: the header, notes, build ids. */
void writer_add_plain(struct writer *writer, const struct buffer *records);

/* Adds one record of the kernel's. */
void writer_add(struct writer *writer, const struct buffer *record);

/* Ends the round and writes it out. The first failure of any writer function is reported here. */
__must_check struct error *writer_flush(struct writer *writer);

/* The same for the last round, which also closes the zstd frame with its checksum. */
__must_check struct error *writer_finish(struct writer *writer);

u64 writer_file_size(const struct writer *writer);

/* The most that one compressed record inflates to; stock perf allocates this much for each. */
enum {
	WRITER_CHUNK_SIZE = 65000
};
