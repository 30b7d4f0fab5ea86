#include "lib/capture/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/event/kernel_calls.h"

static u8 *ring_data(const struct ring *ring)
{
	return (u8 *)ring->control + getpagesize();
}

bool ring_map_event(struct ring *ring, int fd, size_t size)
{
	*ring = (struct ring){ kernel_ring_map(fd, getpagesize() + size), size, true };
	return ring->control;
}

struct error *ring_map_shared(struct ring *ring, size_t size)
{
	void *memory = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return error_system(errno, "cannot map %zu bytes of shared memory", size);
	*ring = (struct ring){ memory, size, false };
	return NULL;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control && ring->is_kernels)
		kernel_ring_unmap(ring->control, getpagesize() + ring->size);
	else if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	ring->control = NULL;
}

bool ring_drain(struct ring *ring, ring_record_fn *consume, void *context)
{
	static u64 unwrapped[(UINT16_MAX + 1) / sizeof(u64)];
	u64 head, tail, start;

	if (!ring->control)
		return false;
	start = ring->control->data_tail;
	head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	for (tail = start; tail < head;) {
		size_t at = tail & (ring->size - 1), to_end = ring->size - at;
		/* Sizes are multiples of 8, so a header never wraps. */
		const struct record_header *record = (const void *)(ring_data(ring) + at);
		size_t size = record->size;

		if (size > to_end) {
			memcpy(mempcpy(unwrapped, record, to_end), ring_data(ring), size - to_end);
			record = (const void *)unwrapped;
		}
		consume(record, context);
		tail += size;
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
	head = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED);
	return head - start + min(ring->size / 2, sizeof(unwrapped)) > ring->size;
}

void records_drain(struct buffer *records, ring_record_fn *consume, void *context)
{
	for (size_t at = 0; at < records->size && !records->failed;) {
		const struct record_header *record = (const void *)(records->data + at);

		consume(record, context);
		at += record->size;
	}
	records->size = 0;
}

bool ring_write(struct ring *ring, const struct record_header *record)
{
	u64 tail = __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
	u64 head = ring->control->data_head;
	size_t at = head & (ring->size - 1), first = min((size_t)record->size, ring->size - at);

	if (head - tail + record->size > ring->size)
		return false;
	memcpy(ring_data(ring) + at, record, first);
	memcpy(ring_data(ring), (const u8 *)record + first, record->size - first);
	__atomic_store_n(&ring->control->data_head, head + record->size, __ATOMIC_RELEASE);
	return true;
}
