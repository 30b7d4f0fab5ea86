/* A treap: ordered by address, and a heap by a hash of the address. */
#include "lib/symbol/map_tree.h"

#include "lib/base/hash_map.h"

#define MAX_MEMORY (UINT64_C(2) << 30)

struct map_tree {
	u64 epoch; /* of the builder, when the node was made */
	u64 start; /* the part of the map that is left */
	u64 end;
	const struct map *map;
	const struct map_tree *left;
	const struct map_tree *right;
};

static u64 priority(const struct map_tree_builder *builder, const struct map_tree *node)
{
	return hash_combine(hash_combine(hash_integer(node->start), builder->seed), 0);
}

static const struct map_tree *node_new(struct map_tree_builder *builder, struct map_tree node)
{
	const struct map_tree *copy;

	node.epoch = builder->epoch;
	copy = arena_copy(&builder->arena, &node, sizeof(node));
	builder->failed |= !copy;
	return copy;
}

static const struct map_tree *with_children(struct map_tree_builder *builder,
					    const struct map_tree *node,
					    const struct map_tree *left,
					    const struct map_tree *right)
{
	struct map_tree changed = *node;

	if (left == node->left && right == node->right)
		return node;
	changed.left = left;
	changed.right = right;
	if (node->epoch != builder->epoch)
		return node_new(builder, changed);
	*(struct map_tree *)node = changed;
	return node;
}

/* All of @low lies below all of @high. */
static const struct map_tree *join(struct map_tree_builder *builder, const struct map_tree *low,
				   const struct map_tree *high)
{
	if (!low || !high)
		return low ?: high;
	if (priority(builder, low) > priority(builder, high))
		return with_children(builder, low, low->left, join(builder, low->right, high));
	return with_children(builder, high, join(builder, low, high->left), high->right);
}

struct halves {
	const struct map_tree *low; /* the nodes that start below the address */
	const struct map_tree *high;
};

static struct halves split(struct map_tree_builder *builder, const struct map_tree *tree,
			   u64 address)
{
	struct halves halves = {};

	if (tree && tree->start < address) {
		halves = split(builder, tree->right, address);
		halves.low = with_children(builder, tree, tree->left, halves.low);
	} else if (tree) {
		halves = split(builder, tree->left, address);
		halves.high = with_children(builder, tree, halves.high, tree->right);
	}
	return halves;
}

static const struct map_tree *find_node(const struct map_tree *tree, u64 address)
{
	while (tree && (address < tree->start || address >= tree->end))
		tree = address < tree->start ? tree->left : tree->right;
	return tree;
}

static const struct map_tree *leaf(struct map_tree_builder *builder, u64 start, u64 end,
				   const struct map *map)
{
	return node_new(builder, (struct map_tree){ .start = start, .end = end, .map = map });
}

struct error *map_tree_insert(struct map_tree_builder *builder, const struct map_tree **tree,
			      const struct map *map)
{
	const struct map_tree *first = find_node(*tree, map->start);
	const struct map_tree *last = find_node(*tree, map->end);
	const struct map_tree *middle = leaf(builder, map->start, map->end, map);
	struct halves halves = split(builder, *tree, first ? first->start : map->start);

	if (first && first->start < map->start)
		middle = join(builder, leaf(builder, first->start, map->start, first->map), middle);
	if (last && last->start < map->end)
		middle = join(builder, middle, leaf(builder, map->end, last->end, last->map));
	middle = join(builder, halves.low, middle);
	*tree = join(builder, middle, split(builder, halves.high, map->end).high);
	if (builder->arena.total > MAX_MEMORY)
		return error_new(
			ERROR_OTHER,
			"the recording's maps need more than the limit of 2 GiB; record a shorter run");
	return builder->failed ? &error_no_memory : NULL;
}

const struct map *map_tree_find(const struct map_tree *tree, u64 address)
{
	tree = find_node(tree, address);
	return tree ? tree->map : NULL;
}
