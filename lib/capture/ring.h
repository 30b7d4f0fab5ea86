/* A ring of records in the kernel's layout, with one writer and one reader. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/perf/format.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL if not mapped */
	size_t size;			      /* of the data, a power of two */
	bool is_kernels;
};

/* Maps the ring of the event at @fd. False and errno on failure. */
bool ring_map_event(struct ring *ring, int fd, size_t size);

/* A ring for ring_write(), which a forked child shares. */
__must_check struct error *ring_map_shared(struct ring *ring, size_t size);

void ring_unmap(struct ring *ring);

/* The record is valid only during the call. */
typedef void ring_record_fn(const struct record_header *record, void *context);

/*
 * Consumes every record that is there now. Returns whether the ring was so full that the
 * writer may have dropped some. Not reentrant.
 */
bool ring_drain(struct ring *ring, ring_record_fn *consume, void *context);

/* The same for records built in a buffer, which it empties. */
void records_drain(struct buffer *records, ring_record_fn *consume, void *context);

/* False if there is no room. */
bool ring_write(struct ring *ring, const struct record_header *record);
