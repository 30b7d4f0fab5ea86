/*
 * The memory of a thread that stands still. It is read through the kernel, so that nothing can
 * fault, but a system call for each pointer would cost more than the sample. So the first call
 * fetches all that the thread's last samples needed, which is mostly what this one will. Only
 * addresses are remembered: every byte is from this instant. Async-signal-safe.
 */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include "lib/base/hash_map.h"

enum {
	VIEW_BLOCK_SIZE = 256,
	VIEW_MAX_BLOCKS = UINT8_MAX,
	VIEW_MAX_EXPECTED = 12 * VIEW_BLOCK_SIZE,
};

/* One thread's. All zeros is empty. */
struct view_history {
	u32 nr;
	u8 idle[VIEW_MAX_BLOCKS]; /* how many samples have not needed each */
	u64 blocks[VIEW_MAX_BLOCKS];
};

/* What a view works in; it may hold anything at the start. */
struct view_room {
	u8 bytes[VIEW_MAX_BLOCKS][VIEW_BLOCK_SIZE]; /* first, so that a few lie in one page */
	/* Blocks by a hash of their address: the number of the newest, and of each one's next. */
	u8 newest[VIEW_MAX_BLOCKS + 1];
	u8 older[VIEW_MAX_BLOCKS];
	struct iovec spans[VIEW_MAX_BLOCKS];
};

/* Joins the spans in @to. Returns how many bytes came before the first unreadable page. */
typedef size_t view_gather_fn(pid_t tid, const struct iovec *from, size_t count, struct iovec to);

/* Set the first four members. A failure is sticky, and what could not be read is 0. */
struct memory_view {
	pid_t tid;
	view_gather_fn *gather;
	struct view_history *history;
	struct view_room *room;
	u32 nr_fetched;
	bool failed;
	u64 cost;	/* so far: a rough guess, in nanoseconds, that no preemption can distort */
	u64 last_block; /* that was read, or 0 */
	const u8 *last_bytes;
};

static inline u8 view_hash(u64 address)
{
	return hash_integer(address) >> 56;
}

void view_begin(struct memory_view *view);

/* For what other threads change: all is fetched anew. */
static inline void view_refresh(struct memory_view *view)
{
	view->nr_fetched = view->last_block = 0;
}

/* If @address is new, has up to VIEW_MAX_EXPECTED bytes come along with the next call. Returns
 * whether it is. */
bool view_expect(struct memory_view *view, u64 address, size_t size);

/* For view_bytes(): makes @block the last that was read. */
bool view_turn_to(struct memory_view *view, u64 block);

/* From @address to the end of its block, until the view is next used. Empty after a failure. */
static inline struct byte_span view_bytes(struct memory_view *view, u64 address)
{
	const size_t offset = address % VIEW_BLOCK_SIZE;
	const u64 block = address - offset;

	if ((view->failed || !block || block != view->last_block) && !view_turn_to(view, block))
		return (struct byte_span){};
	return (struct byte_span){ view->last_bytes + offset, VIEW_BLOCK_SIZE - offset };
}

/* A number of @size bytes, which is aligned to that. */
static inline u64 view_number(struct memory_view *view, u64 address, size_t size)
{
	const u8 *bytes;

	view->failed |= !!(address % size);
	bytes = view_bytes(view, address).data;
	if (!bytes)
		return 0;
	if (size == sizeof(u64))
		return *(const unaligned_u64 *)bytes;
	return size == sizeof(u32) ? *(const unaligned_u32 *)bytes : *bytes;
}

static inline u64 view_word(struct memory_view *view, u64 address)
{
	return view_number(view, address, sizeof(u64));
}

/* For a run of bytes. */
struct view_stream {
	struct memory_view *view;
	u64 address; /* of what follows the buffered bytes */
	u64 left;    /* with them */
	struct byte_span buffered;
};

/* Returns @stream with its next bytes buffered. By value, so that a caller's stays in registers. */
struct view_stream view_stream_fill(struct view_stream stream);

/* As many as are at hand; none at the end. */
static inline struct byte_span view_stream_take(struct view_stream *stream)
{
	struct byte_span run;

	if (!stream->buffered.size)
		*stream = view_stream_fill(*stream);
	run = stream->buffered;
	stream->left -= run.size;
	stream->buffered.size = 0;
	return run;
}

/* 0 at the end. */
static inline u8 view_stream_next(struct view_stream *stream)
{
	if (!stream->buffered.size)
		*stream = view_stream_fill(*stream);
	if (!stream->buffered.size)
		return 0;
	stream->left--;
	stream->buffered.size--;
	return *stream->buffered.data++;
}
