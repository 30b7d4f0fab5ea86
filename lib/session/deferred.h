/*
 * Deferred call chains. The kernel may end a sample's chain in a cookie, and write the user
 * frames as a record of their own when the thread next leaves the kernel. This holds such a
 * sample back, and all that follows it, until the two can be joined: PERF_CONTEXT_USER and the
 * frames then take the place of the cookie.
 */
#pragma once

#include "lib/data/order.h"

struct deferred_chain;

struct waiting_record {
	struct record record;
	struct deferred_chain *chain; /* or NULL */
	size_t size;		      /* as counted; a file may change under its map */
};

DEFINE_INTEGER_MAP(deferred_map, struct deferred_chain *);

/* All zeros is an empty one. */
struct deferred_queue {
	VECTOR(struct waiting_record) held;
	size_t first;		    /* those before it were taken */
	struct deferred_map latest; /* by thread */
	u64 size;		    /* of the records and the chains */
	struct chunk *spent;	    /* of the last record taken */
};

void deferred_queue_deinit(struct deferred_queue *queue);

/*
 * Takes the records in time order, while the queue is not ready. Unless it sets *@ret_kept,
 * the record need not wait, and stays the caller's.
 */
__must_check struct error *deferred_queue_add(struct deferred_queue *queue,
					      const struct record *record, bool *ret_kept);

/* No more chains will come. */
void deferred_queue_give_up(struct deferred_queue *queue);

bool deferred_queue_is_ready(const struct deferred_queue *queue);

/* The oldest record of a queue that is ready. Its chunk lives until the next call. */
__must_check struct error *deferred_queue_take(struct deferred_queue *queue, struct record *ret);
