/*
 * lib/data: perf.data, written and read.
 *
 * The records of a recording in any layout, in time order and in bounded memory.
 */
#pragma once

#include "lib/data/read_stats.h"

struct reader;

/*
 * @path is a file, a directory or "-". Reads as far as the first sample, which
 * completes the header. Up to @nr_threads further threads may decompress.
 */
__must_check struct error *reader_open(const char *path, unsigned int nr_threads,
				       struct reader **ret);
void reader_destroy(struct reader *reader);
DEFINE_CLEANUP(struct reader, reader_destroy)

/* The caller counts samples in the totals, and adds what it cannot parse to the stats. */
struct recording *reader_recording(struct reader *reader);
struct read_stats *reader_stats(struct reader *reader);
struct sources *reader_sources(struct reader *reader);
const struct event_index *reader_events(const struct reader *reader);

/*
 * Yields the kernel's records, RECORD_BUILD_ID and notes; ->header is NULL at
 * the end. The record is valid until the next call, and for as long as a
 * reference to its chunk is held. Damage ends the records early, and is no error.
 */
__must_check struct error *reader_next(struct reader *reader, struct record *ret);

/* Whether reader_next() has a record at hand, and need not read. */
bool reader_has_next(const struct reader *reader);
bool reader_is_pipe(const struct reader *reader);

/* Whether the recording, or another mapped file, has changed. Any thread may call it. */
bool reader_is_stale(const struct reader *reader);

/* Passes over up to @size bytes of records, only for the stats. */
__must_check struct error *reader_skip(struct reader *reader, size_t size);

/* Lets go of the files and the records. The recording and the warnings stay. */
void reader_close(struct reader *reader);

/* In bytes of the file. The total is 0 for a pipe. */
void reader_progress(const struct reader *reader, u64 *ret_done, u64 *ret_total);

/* Warns of what was lost, skipped, damaged or cut off, as far as it has been read. */
void reader_warn(const struct reader *reader);
