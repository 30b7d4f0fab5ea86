/* A treap: ordered by address, and a heap by a hash of the address. */
#include "lib/symbol/map_tree.h"

#include "lib/base/hash_map.h"

struct map_tree {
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
	const struct map_tree *copy = arena_copy(&builder->arena, &node, sizeof(node));

	builder->failed |= !copy;
	return copy;
}

static const struct map_tree *with_children(struct map_tree_builder *builder,
					    const struct map_tree *node,
					    const struct map_tree *left,
					    const struct map_tree *right)
{
	if (left == node->left && right == node->right)
		return node;
	return node_new(builder,
			(struct map_tree){ node->start, node->end, node->map, left, right });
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

/* The nodes that end at or below @address. */
static const struct map_tree *part_below(struct map_tree_builder *builder,
					 const struct map_tree *tree, u64 address)
{
	while (tree && tree->end > address)
		tree = tree->left;
	if (!tree)
		return NULL;
	return with_children(builder, tree, tree->left, part_below(builder, tree->right, address));
}

/* The nodes that start at or above @address. */
static const struct map_tree *part_above(struct map_tree_builder *builder,
					 const struct map_tree *tree, u64 address)
{
	while (tree && tree->start < address)
		tree = tree->right;
	if (!tree)
		return NULL;
	return with_children(builder, tree, part_above(builder, tree->left, address), tree->right);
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

	if (first && first->start < map->start)
		middle = join(builder, leaf(builder, first->start, map->start, first->map), middle);
	if (last && last->start < map->end)
		middle = join(builder, middle, leaf(builder, map->end, last->end, last->map));
	middle = join(builder, part_below(builder, *tree, map->start), middle);
	middle = join(builder, middle, part_above(builder, *tree, map->end));
	if (builder->failed)
		return &error_no_memory;
	*tree = middle;
	return NULL;
}

const struct map *map_tree_find(const struct map_tree *tree, u64 address)
{
	tree = find_node(tree, address);
	return tree ? tree->map : NULL;
}
