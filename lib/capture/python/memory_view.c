#include "lib/capture/python/memory_view.h"

#include "arch/host.h"

enum {
	NO_NUMBER = VIEW_MAX_BLOCKS,
	/* In place of how long a block has been idle. */
	UNREADABLE = UINT8_MAX,
	NOT_YET_NEEDED = UINT8_MAX - 1,
	/* For so many samples a block is fetched in vain, while there are few. */
	PATIENCE = 2,
	FEW_BLOCKS = 48,
	/* In a full view, these take turns. */
	SPARE_BLOCKS = 32,
};

/* See struct memory_view. A block is fetched once, and read as often as it is needed. */
enum {
	COST_OF_CALL = 2000,
	COST_OF_FETCH = 100,
	COST_OF_READ = 30,
	COST_OF_STREAMED_BYTE = 2,
};

static u8 *chain_of(const struct memory_view *view, u64 block)
{
	return &view->room->newest[view_hash(block)];
}

static u32 find_block(const struct memory_view *view, u64 block)
{
	u32 number = *chain_of(view, block);

	while (number != NO_NUMBER && view->history->blocks[number] != block)
		number = view->room->older[number];
	return number;
}

static void drop_spare_blocks(struct memory_view *view)
{
	struct view_history *history = view->history;

	while (history->nr > VIEW_MAX_BLOCKS - SPARE_BLOCKS) {
		history->nr--;
		*chain_of(view, history->blocks[history->nr]) = view->room->older[history->nr];
	}
	view->nr_fetched = min(view->nr_fetched, history->nr);
	view->last_block = 0;
}

static u32 add_block(struct memory_view *view, u64 block, u8 idle)
{
	struct view_history *history = view->history;
	u8 *chain = chain_of(view, block);

	if (history->nr == VIEW_MAX_BLOCKS)
		drop_spare_blocks(view);
	history->blocks[history->nr] = block;
	history->idle[history->nr] = idle;
	view->room->older[history->nr] = *chain;
	*chain = history->nr;
	return history->nr++;
}

void view_begin(struct memory_view *view)
{
	struct view_history *history = view->history;
	const u32 nr = min(history->nr, VIEW_MAX_BLOCKS);
	const u8 patience = nr > FEW_BLOCKS ? 0 : PATIENCE;

	array_for_each(number, view->room->newest)
		*number = NO_NUMBER;
	history->nr = 0;
	for (u32 i = 0; i < nr; i++) {
		if (history->idle[i] <= patience)
			add_block(view, history->blocks[i], history->idle[i] + 1);
	}
}

/* For any other, the kernel would refuse the whole call. */
static bool is_user_address(u64 address)
{
	return address >= HOST_PAGE_SIZE && address < BIT(HOST_ADDRESS_BITS) - HOST_PAGE_SIZE;
}

bool view_expect(struct memory_view *view, u64 address, size_t size)
{
	const u64 first = address - address % VIEW_BLOCK_SIZE;
	u64 block = first;

	for (; block < address + min(size, VIEW_MAX_EXPECTED) && is_user_address(block) &&
	       find_block(view, block) == NO_NUMBER;
	     block += VIEW_BLOCK_SIZE)
		add_block(view, block, NOT_YET_NEEDED);
	return block != first;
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
	view->cost += COST_OF_CALL + COST_OF_FETCH * (to.iov_len / VIEW_BLOCK_SIZE);
	view->nr_fetched += view->gather(view->tid, spans, nr, to) / VIEW_BLOCK_SIZE;
	if (view->nr_fetched < history->nr)
		history->idle[view->nr_fetched++] = UNREADABLE;
}

bool view_turn_to(struct memory_view *view, u64 block)
{
	u32 number;

	view->failed |= !is_user_address(block);
	if (view->failed)
		return false;
	number = find_block(view, block);
	if (number == NO_NUMBER)
		number = add_block(view, block, NOT_YET_NEEDED);
	while (number >= view->nr_fetched)
		fetch(view);
	view->failed = view->history->idle[number] == UNREADABLE;
	if (view->failed)
		return false;
	view->history->idle[number] = 0;
	view->cost += COST_OF_READ;
	view->last_block = block;
	view->last_bytes = view->room->bytes[number];
	return true;
}

struct view_stream view_stream_fill(struct view_stream stream)
{
	if (!stream.left)
		return stream;
	view_expect(stream.view, stream.address, stream.left);
	stream.buffered = view_bytes(stream.view, stream.address);
	stream.buffered.size = min(stream.buffered.size, stream.left);
	stream.address += stream.buffered.size;
	stream.view->cost += COST_OF_STREAMED_BYTE * stream.buffered.size;
	if (!stream.buffered.size)
		stream.left = 0;
	return stream;
}
