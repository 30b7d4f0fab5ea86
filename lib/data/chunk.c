#include "lib/data/chunk.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
	RENEWED_SIZE = 256 * 1024
};

static struct chunk *chunk_new(const char *file_name, u64 offset, size_t extra)
{
	struct chunk *chunk = malloc(sizeof(*chunk) + extra);

	if (chunk)
		*chunk =
			(struct chunk){ .file_name = file_name, .offset = offset, .references = 1 };
	return chunk;
}

struct chunk *chunk_allocate(const char *file_name, u64 offset, size_t size)
{
	struct chunk *chunk = chunk_new(file_name, offset, size);

	if (chunk) {
		chunk->data = (u8 *)(chunk + 1);
		chunk->size = size;
	}
	return chunk;
}

struct chunk *chunk_map(const char *file_name, int fd, u64 offset, size_t size)
{
	struct chunk *chunk = chunk_new(file_name, offset, 0);

	if (!chunk)
		return NULL;
	chunk->data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, offset);
	if (chunk->data == MAP_FAILED) {
		free(chunk);
		return NULL;
	}
	chunk->size = size;
	chunk->mapped = true;
	return chunk;
}

void chunk_put(struct chunk *chunk)
{
	if (!chunk || atomic_fetch_sub(&chunk->references, 1) > 1)
		return;
	if (chunk->mapped)
		munmap(chunk->data, chunk->size);
	free(chunk);
}

void chunk_evict(struct chunk *chunk)
{
	if (chunk->mapped)
		madvise(chunk->data, chunk->size, MADV_DONTNEED);
}

void window_reset(struct window *window, struct chunk *chunk)
{
	chunk_put(window->chunk);
	window->chunk = chunk;
	window->at = window->end = chunk ? chunk->data : NULL;
}

struct error *window_renew(struct window *window, const char *file_name, u64 offset)
{
	struct chunk *chunk = chunk_allocate(file_name, offset, RENEWED_SIZE);
	size_t left = window_size(window);

	if (!chunk)
		return &error_no_memory;
	if (left)
		memcpy(chunk->data, window->at, left);
	window_reset(window, chunk);
	window->end += left;
	return NULL;
}
