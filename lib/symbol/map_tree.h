/*
 * An address space as a persistent tree: a change copies the path that it
 * touches and leaves the old tree whole. So a sample keeps its maps, and a
 * fork inherits them, for the price of a pointer. NULL is an empty tree.
 */
#pragma once

#include "lib/base/arena.h"
#include "lib/symbol/machine.h"

struct map_tree_builder {
	struct arena arena;
	u64 seed; /* random, so that no file can unbalance the trees */
	u64 epoch;
	bool failed;
};

/* Call before a tree gets a second holder. Until then, changes reuse its new nodes. */
static inline void map_tree_share(struct map_tree_builder *builder)
{
	builder->epoch++;
}

/* Makes *@tree a tree in which @map has replaced all that it overlaps. */
__must_check struct error *map_tree_insert(struct map_tree_builder *builder,
					   const struct map_tree **tree, const struct map *map);

const struct map *map_tree_find(const struct map_tree *tree, u64 address);
