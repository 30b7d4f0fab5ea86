/* Records are read in place, from chunks of memory that live while someone holds them. */
#pragma once

#include <stdatomic.h>

#include "lib/base/error.h"
#include "lib/perf/format.h"

struct chunk {
	u8 *data;
	size_t size;
	const char *file_name;
	u64 offset;    /* in the file: of the data, or of the compressed record that it came from */
	bool mapped;   /* from the file, so its pages can be dropped and come back */
	bool inflated; /* from compressed records */
	atomic_uint references;

	u32 nr_runs; /* for order.c */
	u64 holder;  /* for the reader's caller, to tell if it has taken a reference yet */
};

/* These give the caller the first reference, and NULL with errno set if they fail. */
struct chunk *chunk_allocate(const char *file_name, u64 offset, size_t size);
struct chunk *chunk_map(const char *file_name, int fd, u64 offset, size_t size);

static inline struct chunk *chunk_get(struct chunk *chunk)
{
	atomic_fetch_add_explicit(&chunk->references, 1, memory_order_relaxed);
	return chunk;
}

/* Any thread may call it. Accepts NULL. */
void chunk_put(struct chunk *chunk);

/* Takes a mapped chunk out of the resident set until it is read again. */
void chunk_evict(struct chunk *chunk);

/* The best offset in the file to name for @at. */
static inline u64 chunk_offset_of(const struct chunk *chunk, const void *at)
{
	return chunk->offset + (chunk->inflated ? 0 : (const u8 *)at - chunk->data);
}

/* The bytes of a chunk that are yet to be read. It holds a reference. */
struct window {
	struct chunk *chunk;
	u8 *at;
	u8 *end;
};

static inline size_t window_size(const struct window *window)
{
	return window->end - window->at;
}

/* How many bytes may be appended. */
static inline size_t window_room(const struct window *window)
{
	return window->chunk && !window->chunk->mapped ?
		       window->chunk->data + window->chunk->size - window->end :
		       0;
}

/* Takes the next record if all of it is there. Its header may be nonsense. */
static inline const struct record_header *window_take_record(struct window *window)
{
	const struct record_header *record = (const struct record_header *)window->at;

	if (window_size(window) < sizeof(*record) || window_size(window) < record->size)
		return NULL;
	window->at += record->size;
	return record;
}

/* Replaces the window's chunk, taking over the caller's reference. It is then empty. */
void window_reset(struct window *window, struct chunk *chunk);

/* Moves what is left, at most a record, to a new chunk with room for several more. */
__must_check struct error *window_renew(struct window *window, const char *file_name, u64 offset);
