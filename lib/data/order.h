/*
 * Puts records in time order. A file consists of long runs that are in order
 * already, each drained from one ring buffer, so this merges runs in place and
 * keeps nothing per record. Records of equal time keep their order.
 */
#pragma once

#include "lib/data/chunk.h"
#include "lib/data/event_index.h"

struct record {
	const struct record_header *header;
	const struct recorded_event *event; /* NULL for perf's and xperf's own types */
	u64 time;			    /* 0: unknown, and to be delivered at once */
	struct chunk *chunk;
};

struct run {
	struct record first;
	const u8 *end;
	u64 sequence;
};

struct order {
	const struct event_index *index;
	VECTOR(struct run) heap;
	struct run open; /* still growing, and not in the heap */
	u64 open_time;	 /* of its last record */
	u64 nr_runs_seen;
	struct chunk *spent; /* of the last record taken, if that ended its run */

	/* What the runs keep alive. */
	u64 allocated_bytes;
	u64 mapped_bytes;
};

void order_deinit(struct order *order);

/* Only its size leads from a record to the next, which stalls the CPU; but most are alike. */
static inline void record_prefetch_later(const struct record_header *header)
{
	const u8 *later = (const u8 *)header + 16 * header->size;

	__builtin_prefetch(later);
	__builtin_prefetch(later + 31);
}

/* Completes a record of which only the header and the chunk are known. */
static inline void record_identify(struct record *record, const struct event_index *index)
{
	const struct record_header *header = record->header;

	record->event = header->type < RECORD_USER_START ? event_index_find(index, header) : NULL;
	record->time = record->event && index->timed ? event_record_time(record->event, header) : 0;
}

__must_check struct error *order_start_run(struct order *order, const struct record *record);

static inline __must_check struct error *order_add(struct order *order, const struct record *record)
{
	if ((const u8 *)record->header != order->open.end ||
	    record->chunk != order->open.first.chunk || record->time < order->open_time)
		return order_start_run(order, record);
	order->open.end += record->header->size;
	order->open_time = record->time;
	return NULL;
}

/* Makes all that was added available to order_oldest() and order_take(). */
__must_check struct error *order_close_run(struct order *order);

/* Looks up the events of what is available again, since adding one may move the others. */
void order_renew_events(struct order *order);

/* NULL if there is none. */
static inline const struct record *order_oldest(const struct order *order)
{
	return order->heap.nr ? &order->heap.items[0].first : NULL;
}

/* Removes the oldest record. Its chunk lives until the next call. */
void order_take(struct order *order, struct record *ret);
