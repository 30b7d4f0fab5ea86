#include "lib/capture/python/memory_view.h"

#include "arch/host.h"

enum {
	UNREADABLE = UINT8_MAX,
	NOT_YET_NEEDED = UINT8_MAX - 1,
	/* Patience is for so many blocks. */
	FEW_BLOCKS = 48,
	/* In a full view, these take turns. */
	SPARE_BLOCKS = 32,
};

static u8 *guess_for(const struct memory_view *view, u64 block)
{
	const u64 hash = block * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	return &view->room->guesses[hash % ARRAY_SIZE(view->room->guesses)];
}

static u32 add_block(struct memory_view *view, u64 block, u8 idle)
{
	struct view_history *history = view->history;

	if (history->nr == VIEW_MAX_BLOCKS) {
		history->nr -= SPARE_BLOCKS;
		view->nr_fetched = min(view->nr_fetched, history->nr);
	}
	history->blocks[history->nr] = block;
	history->idle[history->nr] = idle;
	*guess_for(view, block) = history->nr;
	return history->nr++;
}

void view_begin(struct memory_view *view)
{
	struct view_history *history = view->history;
	const u32 nr = min(history->nr, VIEW_MAX_BLOCKS);
	const u8 patience = nr > FEW_BLOCKS ? 0 : view->source->patience;

	history->nr = 0;
	for (u32 i = 0; i < nr; i++) {
		if (history->idle[i] <= patience)
			add_block(view, history->blocks[i], history->idle[i] + 1);
	}
}

static u32 number_of(struct memory_view *view, u64 block)
{
	const struct view_history *history = view->history;
	u8 *guess = guess_for(view, block);

	if (*guess < history->nr && history->blocks[*guess] == block)
		return *guess;
	for (u32 i = 0; i < history->nr; i++) {
		if (history->blocks[i] == block)
			return *guess = i;
	}
	return add_block(view, block, NOT_YET_NEEDED);
}

/* For any other, the kernel would refuse the whole call. */
static bool is_user_address(u64 address)
{
	return address >= HOST_PAGE_SIZE && address < BIT(HOST_ADDRESS_BITS) - HOST_PAGE_SIZE;
}

void view_expect(struct memory_view *view, u64 address, size_t size)
{
	const u64 end = address + min(size, VIEW_MAX_EXPECTED);

	for (address -= address % VIEW_BLOCK_SIZE; address < end && is_user_address(address);
	     address += VIEW_BLOCK_SIZE)
		number_of(view, address);
}

/* Gets through one block at least. */
static void fetch(struct memory_view *view)
{
	struct view_history *history = view->history;
	const struct iovec to = { view->room->bytes[view->nr_fetched],
				  (size_t)(history->nr - view->nr_fetched) * VIEW_BLOCK_SIZE };
	struct iovec *spans = view->room->spans;
	size_t nr = 0;

	for (u32 i = view->nr_fetched; i < history->nr; i++) {
		if (!nr || history->blocks[i] != history->blocks[i - 1] + VIEW_BLOCK_SIZE)
			spans[nr++] = (struct iovec){ (void *)history->blocks[i], 0 };
		spans[nr - 1].iov_len += VIEW_BLOCK_SIZE;
	}
	view->nr_fetched += view->source->gather(view->tid, spans, nr, to) / VIEW_BLOCK_SIZE;
	if (view->nr_fetched < history->nr)
		history->idle[view->nr_fetched++] = UNREADABLE;
}

struct byte_span view_bytes(struct memory_view *view, u64 address)
{
	const size_t offset = address % VIEW_BLOCK_SIZE;
	u32 number;

	view->failed |= !is_user_address(address);
	if (view->failed)
		return (struct byte_span){};
	number = number_of(view, address - offset);
	while (number >= view->nr_fetched)
		fetch(view);
	view->failed = view->history->idle[number] == UNREADABLE;
	if (view->failed)
		return (struct byte_span){};
	view->history->idle[number] = 0;
	return (struct byte_span){ view->room->bytes[number] + offset, VIEW_BLOCK_SIZE - offset };
}

u64 view_number(struct memory_view *view, u64 address, size_t size)
{
	const u8 *bytes;

	view->failed |= !!(address & (size - 1));
	bytes = view_bytes(view, address).data;
	if (!bytes)
		return 0;
	if (size == sizeof(u64))
		return *(const unaligned_u64 *)bytes;
	return size == sizeof(u32) ? *(const unaligned_u32 *)bytes : *bytes;
}

void view_stream_fill(struct view_stream *stream)
{
	if (!stream->left)
		return;
	view_expect(stream->view, stream->address, stream->left);
	stream->buffered = view_bytes(stream->view, stream->address);
	stream->buffered.size = min(stream->buffered.size, stream->left);
	stream->address += stream->buffered.size;
	if (!stream->buffered.size)
		stream->left = 0;
}
