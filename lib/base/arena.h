/* Many small objects that are freed together. All zeros is an empty arena. */
#pragma once

#include "lib/base/util.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
	size_t total;
};

void arena_deinit(struct arena *arena);

/* Zeroed and aligned for a u64. These return NULL without memory. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *text, size_t length);

#define arena_new(arena, type, ...) \
	((type *)arena_copy(arena, &(type){ __VA_ARGS__ }, sizeof(type)))
