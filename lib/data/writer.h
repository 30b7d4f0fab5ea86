/* Writes a perf.data. In either layout, one that is cut off is whole up to its last flush. */
#pragma once

#include "lib/data/outline.h"

struct writer;

/*
 * The caller keeps @fd, and all that @outline points to. The file layout needs a regular file that
 * is empty. @name is for messages.
 */
__must_check struct error *writer_create(int fd, const char *name, const struct outline *outline,
					 struct writer **ret);
void writer_destroy(struct writer *writer);
DEFINE_CLEANUP(struct writer, writer_destroy)

/* Adds records that stay uncompressed: notes and build ids. They may overtake the others. */
void writer_add_plain(struct writer *writer, const struct buffer *records);

/* Adds one record of the kernel's, other than a sample. */
void writer_add(struct writer *writer, const struct buffer *record);

/* False if @sample is too large for a record, by *@ret_excess bytes, and so was not added. */
bool writer_add_sample(struct writer *writer, size_t event, const struct sample *sample,
		       size_t *ret_excess);

/* Ends the round and writes it out. The first failure of any writer function is reported here. */
__must_check struct error *writer_flush(struct writer *writer);

/* Writes the last round, then the plain records in @last, and completes the file. */
__must_check struct error *writer_finish(struct writer *writer, const struct buffer *last);

/* With what only waits to be written, but not what waits for compression. */
u64 writer_file_size(const struct writer *writer);
