/*
 * Three stages over a ring of slots: fill one at a time, process side by side,
 * consume one at a time in the order filled. Every thread takes whichever step
 * is due, so none sits idle and data tends to stay in one cache.
 */
#pragma once

#include "lib/base/error.h"

struct pipeline_ops {
	struct error *(*fill)(void *context, size_t slot, bool *ret_last);
	/* @worker counts from 0, and belongs to one thread. */
	struct error *(*process)(void *context, size_t slot, size_t worker);
	struct error *(*consume)(void *context, size_t slot);
	/* Disposes of an error that lost to an earlier one. */
	void (*discard)(struct error *err);
};

/*
 * Uses the calling thread, and starts up to @nr_workers - 1 more as work piles
 * up. A slot whose stage fails still goes through the later ones, and is the last.
 */
__must_check struct error *pipeline_run(const struct pipeline_ops *ops, void *context,
					size_t nr_slots, size_t nr_workers);
