#include "lib/data/order.h"

void order_deinit(struct order *order)
{
	vector_for_each(run, &order->heap)
		chunk_put(run->first.chunk);
	vector_deinit(&order->heap);
	chunk_put(order->open.first.chunk);
	chunk_put(order->spent);
}

static u64 *held_bytes(struct order *order, const struct chunk *chunk)
{
	return chunk->mapped ? &order->mapped_bytes : &order->allocated_bytes;
}

static bool precedes(const struct run *a, const struct run *b)
{
	return a->first.time != b->first.time ? a->first.time < b->first.time :
						a->sequence < b->sequence;
}

struct error *order_close_run(struct order *order)
{
	size_t at = order->heap.nr;
	struct run *runs;

	if (!order->open.first.chunk)
		return NULL;
	TRY(vector_reserve(&order->heap, at + 1));
	order->heap.nr++;
	runs = order->heap.items;
	for (; at && precedes(&order->open, &runs[(at - 1) / 2]); at = (at - 1) / 2)
		runs[at] = runs[(at - 1) / 2];
	runs[at] = order->open;
	order->open = (struct run){};
	return NULL;
}

struct error *order_start_run(struct order *order, const struct record *record)
{
	struct chunk *chunk = record->chunk;

	TRY(order_close_run(order));
	order->open = (struct run){ .first = *record,
				    .end = (const u8 *)record->header + record->header->size,
				    .sequence = order->nr_runs_seen++ };
	order->open_time = record->time;
	chunk_get(chunk);
	if (!chunk->nr_runs++)
		*held_bytes(order, chunk) += chunk->size;
	return NULL;
}

void order_renew_events(struct order *order)
{
	vector_for_each(run, &order->heap) {
		if (run->first.event)
			run->first.event = event_index_find(order->index, run->first.header);
	}
}

static void sift_down(struct run *runs, size_t nr)
{
	for (size_t at = 0, child; (child = 2 * at + 1) < nr; at = child) {
		struct run parent;

		child += child + 1 < nr && precedes(&runs[child + 1], &runs[child]);
		if (precedes(&runs[at], &runs[child]))
			break;
		parent = runs[at];
		runs[at] = runs[child];
		runs[child] = parent;
	}
}

void order_take(struct order *order, struct record *ret)
{
	struct run *run = order->heap.items;
	const u8 *next = (const u8 *)run->first.header + run->first.header->size;

	*ret = run->first;
	/* A record has no size if the file was truncated since the run was made. */
	if (next < run->end && next > (const u8 *)ret->header) {
		record_prefetch_later(ret->header);
		run->first.header = (const struct record_header *)next;
		record_identify(&run->first, order->index);
	} else {
		chunk_put(order->spent);
		order->spent = ret->chunk;
		if (!--ret->chunk->nr_runs)
			*held_bytes(order, ret->chunk) -= ret->chunk->size;
		*run = order->heap.items[--order->heap.nr];
	}
	sift_down(order->heap.items, order->heap.nr);
}
