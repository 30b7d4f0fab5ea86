#include "lib/capture/stack_scan.h"

#include "lib/capture/remote_memory.h"

enum {
	LOWEST_ADDRESS = 64 << 10, /* vm.mmap_min_addr */
	/* So much is read without asking which pages were touched. */
	SHALLOW = 64 << 10,
	/* A stack that holds more would slow the program, and only its shallow part is read. */
	MAX_TOUCHED_PAGES = (256 << 10) / HOST_PAGE_SIZE,
};

struct scanner {
	const struct snapshot *snapshot;
	struct stack_scan_room *room;
	u64 sp;
	struct stack_word *next, *end;
};

static inline bool may_be_address(u64 value)
{
	return value - LOWEST_ADDRESS < BIT(HOST_ADDRESS_BITS) - LOWEST_ADDRESS;
}

/* The chunk has @size bytes from @address. Returns how many it got through while there was room. */
static inline size_t pick_words(struct scanner *scanner, u64 address, size_t size, size_t word_size)
{
	const u8 *chunk = scanner->room->chunk;
	size_t at;

	for (at = 0; at + word_size <= size; at += word_size) {
		u64 value = word_size == sizeof(u64) ? *(const unaligned_u64 *)(chunk + at) :
						       *(const unaligned_u32 *)(chunk + at);

		if (__builtin_expect(!may_be_address(value), true))
			continue;
		if (scanner->next == scanner->end)
			break;
		*scanner->next++ = (struct stack_word){ address + at - scanner->sp, value };
	}
	return at;
}

/* Returns where it stopped. */
static u64 scan_range(struct scanner *scanner, u64 at, u64 end)
{
	while (at < end) {
		size_t wanted = min(end - at, sizeof(scanner->room->chunk));
		size_t size = remote_read(scanner->snapshot->tid, at, scanner->room->chunk, wanted);

		size = host_is_64_bit(scanner->snapshot->gprs) ?
			       pick_words(scanner, at, size, sizeof(u64)) :
			       pick_words(scanner, at, size, sizeof(u32));
		at += size;
		if (size < wanted)
			break;
	}
	return at;
}

/* Large frames are mostly unused: OpenBLAS has one of 2 MiB. */
static u64 scan_touched(struct scanner *scanner, const struct stack_scan *scan)
{
	const u64 base = scanner->sp - scanner->sp % HOST_PAGE_SIZE;
	size_t nr_pages = ALIGN(scan->top - base, HOST_PAGE_SIZE) / HOST_PAGE_SIZE, nr_touched = 0;
	u8 *touched = scan->room->touched;

	if (!scan->find_touched(scanner->snapshot->tid, base, nr_pages, touched))
		return scanner->sp;
	for (size_t page = 0; page < nr_pages; page++)
		nr_touched += touched[page] & 1;
	if (nr_touched > MAX_TOUCHED_PAGES)
		nr_pages = SHALLOW / HOST_PAGE_SIZE;

	for (size_t page = 0; page < nr_pages; page++) {
		u64 start = max(base + page * HOST_PAGE_SIZE, scanner->sp), end;

		while (page < nr_pages && touched[page] & 1)
			page++;
		end = min(base + page * HOST_PAGE_SIZE, scan->top);
		start = scan_range(scanner, start, end);
		if (start < end)
			return start;
	}
	return min(base + nr_pages * HOST_PAGE_SIZE, scan->top);
}

void stack_scan(struct snapshot *snapshot, const struct snapshot_shape *shape,
		const struct stack_scan *scan)
{
	const size_t offset = snapshot_words_offset(snapshot);
	const size_t max_words = min((SNAPSHOT_MAX_SIZE - offset) / sizeof(struct stack_word),
				     (size_t)SNAPSHOT_MAX_STACK_WORDS);
	struct stack_word *words = (void *)((u8 *)snapshot + offset);
	const u64 sp = snapshot->gprs[HOST_SP], depth = scan->top - sp;
	struct scanner scanner = { snapshot, scan->room, sp, words, words + max_words };
	u64 end;

	if (!(shape->scanned_kinds & BIT(snapshot->kind)) || depth > STACK_SCAN_MAX_DEPTH)
		return;
	end = depth <= SHALLOW ? scan_range(&scanner, sp, scan->top) : scan_touched(&scanner, scan);
	snapshot->stack_reach = end - sp;
	snapshot->nr_stack_words = scanner.next - words;
}
