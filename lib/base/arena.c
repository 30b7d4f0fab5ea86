#include "lib/base/arena.h"

#include <stdlib.h>
#include <string.h>

enum {
	MIN_BLOCK_SIZE = 256,
	MAX_BLOCK_SIZE = 65536,
};

struct arena_block {
	struct arena_block *next;
	char bytes[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){};
}

/* Blocks grow with the arena, so that a small one stays small. */
static bool arena_grow(struct arena *arena, size_t needed)
{
	size_t size = max(needed, min(arena->total + MIN_BLOCK_SIZE, (size_t)MAX_BLOCK_SIZE));
	struct arena_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return false;
	block->next = arena->blocks;
	*arena = (struct arena){ block, block->bytes, size, arena->total + size };
	return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size = ALIGN(size ?: 1, sizeof(u64));
	if (size > arena->left && !arena_grow(arena, size))
		return NULL;
	arena->left -= size;
	arena->next += size;
	return arena->next - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, length + 1);

	return copy ? memcpy(copy, text, length) : NULL;
}
