/* The tagged, sized items that xperf appends to samples and notes. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"
#include "lib/perf/format.h"

/* Starts an item; append its payload, then pass the result to item_end(). */
static inline size_t item_begin(struct buffer *out, u32 tag)
{
	buffer_add(out, &(struct item_header){ .tag = tag }, sizeof(struct item_header));
	return out->size;
}

static inline void item_end(struct buffer *out, size_t payload_at)
{
	size_t size = out->size - payload_at;

	if (out->failed)
		return;
	((struct item_header *)(out->data + payload_at))[-1].size = size;
	buffer_add_repeated(out, 0, -size % 8);
}

static inline void item_add(struct buffer *out, u32 tag, const void *payload, size_t size)
{
	size_t payload_at = item_begin(out, tag);

	buffer_add(out, payload, size);
	item_end(out, payload_at);
}

/* False at the end of @items, or when they overrun. */
static inline bool item_next(struct cursor *items, u32 *ret_tag, struct cursor *ret_payload)
{
	const void *payload;
	u64 size;

	if (!cursor_left(items))
		return false;
	*ret_tag = cursor_u32(items);
	size = cursor_u32(items);
	payload = cursor_bytes(items, ALIGN(size, 8));
	if (items->overrun)
		return false;
	*ret_payload = cursor_over(payload, size);
	return true;
}
