#include "lib/analysis/profile/call_tree.h"

/* The name of a path that has no place ahead. It sorts last. */
#define PATH_ENDED UINT32_MAX

void call_tree_deinit(struct call_tree *tree)
{
	vector_deinit(&tree->paths);
	vector_deinit(&tree->nodes);
}

struct error *call_tree_add(struct call_tree *tree, const struct profile *profile,
			    const struct profile_entry *entry, u32 depth)
{
	struct call_path path = { .entry = entry };

	path.places = profile_stack(profile, entry, &path.nr);
	if (depth == WHOLE_STACK)
		depth = tree->from_callers ? path.nr - 1 : 0;
	path.places += depth;
	path.nr = tree->from_callers ? depth + 1 : path.nr - depth;
	return vector_append(&tree->paths, path);
}

static int compare_paths(const void *left, const void *right)
{
	const struct call_path *a = left, *b = right;

	return compare(a->name, b->name) ?: compare(a->entry, b->entry);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;

	return compare(b->weight.period, a->weight.period) ?: compare(a->first_path, b->first_path);
}

/* Brings together the paths of @node that go on to the same name. */
static void group_paths(struct call_tree *tree, const u32 *names, struct call_node *node)
{
	struct call_path *paths = tree->paths.items + node->first_path;
	bool alike = true;

	for (u32 i = 0; i < node->nr_paths; i++) {
		paths[i].name = paths[i].nr ? names[*paths[i].places] : PATH_ENDED;
		alike &= paths[i].name == paths[0].name;
		if (paths[i].nr)
			weight_add(&node->onward, paths[i].entry->weight);
	}
	if (!alike)
		qsort(paths, node->nr_paths, sizeof(*paths), compare_paths);
}

/* Takes one step along the group of paths that starts at @first. */
static struct call_node follow_group(struct call_tree *tree, u32 first, u32 end)
{
	struct call_path *paths = tree->paths.items;
	struct call_node node = { .place = *paths[first].places, .first_path = first };

	for (u32 i = first; i < end && paths[i].name == paths[first].name; i++) {
		if (--paths[i].nr)
			paths[i].places += tree->from_callers ? -1 : 1;
		weight_add(&node.weight, paths[i].entry->weight);
		node.nr_paths++;
	}
	return node;
}

static struct error *add_children(struct call_tree *tree, const u32 *names, u32 index)
{
	struct call_node parent = tree->nodes.items[index];
	u32 at = parent.first_path, end = at + parent.nr_paths;

	group_paths(tree, names, &parent);
	parent.first_child = tree->nodes.nr;
	if (call_node_is_cut(tree, &parent))
		at = end;
	while (at < end && tree->paths.items[at].name != PATH_ENDED) {
		struct call_node child = follow_group(tree, at, end);

		at += child.nr_paths;
		child.depth = parent.depth + 1;
		if (child.weight.period >= tree->min_period &&
		    child.weight.period >= tree->min_share * parent.onward.period)
			TRY(vector_append(&tree->nodes, child));
	}
	parent.nr_children = tree->nodes.nr - parent.first_child;
	qsort(tree->nodes.items + parent.first_child, parent.nr_children, sizeof(parent),
	      compare_nodes);
	tree->nodes.items[index] = parent;
	return NULL;
}

struct error *call_tree_build(struct call_tree *tree, const u32 *names)
{
	struct call_node root = { .nr_paths = tree->paths.nr };

	vector_for_each(path, &tree->paths)
		weight_add(&root.weight, path->entry->weight);
	TRY(vector_append(&tree->nodes, root));
	for (u32 i = 0; root.nr_paths && i < tree->nodes.nr; i++)
		TRY(add_children(tree, names, i));
	return NULL;
}
