/*
 * Picks from a thread's stack the words that may be addresses, which is all that an unwinder
 * needs. That reaches much further than a dump can, and past pages that were never touched.
 */
#pragma once

#include "lib/capture/snapshot.h"

enum {
	STACK_SCAN_MAX_DEPTH = 8 << 20,
	STACK_SCAN_MAX_PAGES = STACK_SCAN_MAX_DEPTH / HOST_PAGE_SIZE + 1,
};

/* What a scan works in; too large for a signal stack. */
struct stack_scan_room {
	u8 chunk[16 << 10];
	u8 touched[STACK_SCAN_MAX_PAGES];
};

struct stack_scan {
	u64 top; /* of the stack that the thread was born with; 0 if unknown */
	struct stack_scan_room *room;
	/* As mincore() does, sets the lowest bit of a byte for each page that holds anything. */
	bool (*find_touched)(pid_t tid, u64 first_page, size_t nr_pages, u8 *ret);
};

/*
 * Follows snapshot_read_data(). A stack that the program made itself, such as a coroutine's, has
 * no known end, and is left alone. Nothing can fault. Async-signal-safe.
 */
void stack_scan(struct snapshot *snapshot, const struct snapshot_shape *shape,
		const struct stack_scan *scan);
