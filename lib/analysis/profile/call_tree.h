/*
 * Stacks, merged where they begin alike. The tree is built from the root down,
 * so that what is too light to show costs nothing.
 */
#pragma once

#include "lib/analysis/profile/profile.h"

/* Part of an entry's stack, in either direction. */
struct call_path {
	const struct profile_entry *entry;
	const u32 *places; /* the first that is still ahead */
	u32 nr;		   /* how many are */
	u32 name;	   /* private */
};

struct call_node {
	u32 place; /* one of those with its name; none at the root */
	u32 depth; /* 0 at the root */
	u32 first_child;
	u32 nr_children; /* the heaviest first */
	u32 first_path;
	u32 nr_paths; /* that reach it */
	struct weight weight;
	struct weight onward; /* of the paths that go on, also to children too light to keep */
};

/* Fill in the first members, and add paths. The memory serves again after call_tree_clear(). */
struct call_tree {
	bool from_callers; /* paths lead from the outermost frame inwards */
	double min_period; /* that a node needs */
	double min_share;  /* that it needs of its parent's onward period */
	u32 max_depth;	   /* 0: no limit */

	VECTOR(struct call_path) paths;
	VECTOR(struct call_node) nodes; /* the root first */
};

void call_tree_deinit(struct call_tree *tree);

static inline void call_tree_clear(struct call_tree *tree)
{
	tree->paths.nr = tree->nodes.nr = 0;
}

/* Adds @entry's stack from the frame at @depth on, or WHOLE_STACK. */
__must_check struct error *call_tree_add(struct call_tree *tree, const struct profile *profile,
					 const struct profile_entry *entry, u32 depth);

/* @names has a number for each place; those with equal numbers merge. */
__must_check struct error *call_tree_build(struct call_tree *tree, const u32 *names);

static inline const struct call_node *call_node_child(const struct call_tree *tree,
						      const struct call_node *node, u32 n)
{
	return &tree->nodes.items[node->first_child + n];
}

/* The child that takes all of @node's samples, or NULL. */
static inline const struct call_node *call_node_only_child(const struct call_tree *tree,
							   const struct call_node *node)
{
	const struct call_node *child = call_node_child(tree, node, 0);

	return node->nr_children && child->nr_paths == node->nr_paths ? child : NULL;
}

/* Whether paths go on below @node, deeper than the tree does. */
static inline bool call_node_is_cut(const struct call_tree *tree, const struct call_node *node)
{
	return tree->max_depth && node->depth == tree->max_depth && node->onward.samples;
}
