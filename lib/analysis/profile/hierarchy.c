#include "lib/analysis/profile/hierarchy.h"

/* Of a row, by its number. The links count from 1. */
struct branching {
	u32 parent;	 /* a number */
	u32 first_child; /* these two are places in the sorted histogram */
	u32 next_sibling;
};

struct row_tree {
	struct histogram *histogram;
	const struct sort_order *order;
	size_t nr_leaves;
	struct intern_table identities; /* of the other rows, which follow the leaves */
	struct buffer identity;
	VECTOR(struct branching) links;
	struct histogram ordered;
};

static void row_tree_deinit(struct row_tree *tree)
{
	intern_table_deinit(&tree->identities);
	buffer_deinit(&tree->identity);
	vector_deinit(&tree->links);
	vector_deinit(&tree->ordered);
}

static void add_to_row(struct row *sum, const struct row *leaf)
{
	weight_add(&sum->self, leaf->self);
	sum->total = sum->self;
	sum->kernel_period += leaf->kernel_period;
	for (size_t width = 0; width < NR_WIDTHS; width++)
		sum->widths.samples[width] += leaf->widths.samples[width];
}

static struct error *add_ancestors(struct row_tree *tree, const struct row leaf)
{
	struct histogram *histogram = tree->histogram;
	u32 parent = 0, id;
	u64 time = 0;

	tree->identity.size = 0;
	buffer_add_u32(&tree->identity, leaf.event);
	for (size_t level = 0; level + 1 < tree->order->nr; level++) {
		const struct sort_key *key = tree->order->keys[level];

		sort_key_identify(&tree->identity, key, &leaf.source);
		TRY(buffer_error(&tree->identity));
		TRY(intern(&tree->identities, tree->identity.data, tree->identity.size, &id));
		id += tree->nr_leaves;
		time = key == &sort_keys[SORT_TIME] ? leaf.time : time;
		if (id == histogram->nr) {
			TRY(vector_append(&tree->links, (struct branching){ .parent = parent }));
			TRY(vector_append(histogram,
					  (struct row){ leaf.source, leaf.event, id, time,
							.height = tree->order->nr - 1 - level }));
		}
		add_to_row(&histogram->items[id], &leaf);
		parent = id + 1;
	}
	tree->links.items[leaf.number].parent = parent;
	return NULL;
}

/* Returns the first row of the top level. */
static u32 link_siblings(struct row_tree *tree)
{
	u32 top = 0;

	for (u32 place = tree->histogram->nr; place; place--) {
		struct branching *links =
			&tree->links.items[tree->histogram->items[place - 1].number];
		u32 *first =
			links->parent ? &tree->links.items[links->parent - 1].first_child : &top;

		links->next_sibling = *first;
		*first = place;
	}
	return top;
}

static void list_rows(struct row_tree *tree, u32 place)
{
	while (place) {
		const struct row *row = &tree->histogram->items[place - 1];
		const struct branching *links = &tree->links.items[row->number];

		tree->ordered.items[tree->ordered.nr++] = *row;
		list_rows(tree, links->first_child);
		place = links->next_sibling;
	}
}

struct error *hierarchy_build(struct histogram *histogram, const struct histogram_options *options)
{
	__cleanup(row_tree_deinit) struct row_tree tree = { histogram, &options->order,
							    .nr_leaves = histogram->nr };

	if (!histogram->nr)
		return NULL;
	TRY(vector_extend(&tree.links, tree.nr_leaves));
	for (size_t i = 0; i < tree.nr_leaves; i++)
		TRY(add_ancestors(&tree, histogram->items[i]));
	TRY(histogram_sort(histogram, options));
	TRY(vector_reserve(&tree.ordered, histogram->nr));
	list_rows(&tree, link_siblings(&tree));
	memcpy(histogram->items, tree.ordered.items, histogram->nr * sizeof(struct row));
	return NULL;
}
