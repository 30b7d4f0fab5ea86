/* The flame graph's frames in preorder, as pairs of a function and a depth. The root is frame 0. */
#include <math.h>

#include "lib/render/page/page_sections.h"

/* Narrower frames would not show even after zooming in twice. */
#define MIN_SHARE 1e-5

/* Frames in a row that are in no known function of one binary tell no more than one does. */
static struct error *squeeze_stack(struct profile *squeezed, const struct profile *profile,
				   const u32 *ids, struct stack_places stack)
{
	const u32 *places = profile->frames.items + stack.first;
	struct stack_places kept = { .first = squeezed->frames.nr };

	for (u32 i = 0; i < stack.nr; i++) {
		if (i && ids[places[i]] == ids[places[i - 1]] &&
		    !profile_function(profile, places[i])->symbol)
			continue;
		TRY(vector_append(&squeezed->frames, places[i]));
		kept.nr++;
	}
	return vector_append(&squeezed->stacks, (struct stack_forms){ kept, kept });
}

struct error *page_prepare_flame(struct page *page)
{
	const struct profile *profile = page->profile;
	__cleanup_free u32 *ids = calloc(profile->places.nr, sizeof(*ids));

	if (!ids)
		return &error_no_memory;
	for (u32 place = 0; place < profile->places.nr; place++)
		ids[place] = page_function_id(profile, place);
	vector_for_each(forms, &profile->stacks)
		TRY(squeeze_stack(&page->squeezed, profile, ids, forms->woven));
	page->tree = (struct call_tree){
		.from_callers = true,
		.min_period = MIN_SHARE * profile->events.items[page->event].matched.period,
	};
	page_for_each_entry(entry, page)
		TRY(call_tree_add(&page->tree, &page->squeezed, entry, WHOLE_STACK));
	return call_tree_build(&page->tree, ids);
}

/* The least period that a frame needs, so that no more than the limit have it. */
static u64 find_cutoff(const struct page *page)
{
	const struct call_tree *tree = &page->tree;
	u64 cutoff = ceil(tree->min_period);

	for (; cutoff < UINT64_MAX / 2; cutoff += cutoff / 2 + 1) {
		size_t nr = 0;

		vector_for_each(node, &tree->nodes)
			nr += node->depth && node->weight.period >= cutoff;
		if (nr <= page->draft.limits.frames)
			break;
	}
	return cutoff;
}

/* A sample counts in its innermost frame on the page, which is the last to come here. */
static void give_keys(struct page *page, const struct call_node *node, u32 frame)
{
	const struct call_path *paths = page->tree.paths.items;

	for (u32 i = node->first_path; i < node->first_path + node->nr_paths; i++)
		keys_of_entry(page, paths[i].entry)->frame = key_with_width(frame, paths[i].entry);
}

struct node_stack {
	VECTOR(const struct call_node *);
};

static void node_stack_deinit(struct node_stack *stack)
{
	vector_deinit(stack);
}

DEFINE_COUNT(frame)

struct error *page_set_flame(struct page *page)
{
	__cleanup(node_stack_deinit) struct node_stack pending = {};
	struct json_object *frames = json_set_array(page->json, "frames");
	const struct call_tree *tree = &page->tree;
	const u64 cutoff = find_cutoff(page);
	bool is_whole = true;
	u32 nr = 0;

	TRY(vector_append(&pending, tree->nodes.items));
	while (pending.nr) {
		const struct call_node *node = pending.items[--pending.nr];
		u64 shown = 0;
		u32 function = 0;

		if (node->depth)
			TRY(page_number_function(page, node->place, &function));
		json_append(frames, json_object_new_uint64(function));
		json_append(frames, json_object_new_uint64(node->depth));
		give_keys(page, node, nr++);
		for (u32 n = node->nr_children; n--;) {
			const struct call_node *child = call_node_child(tree, node, n);

			if (child->weight.period < cutoff)
				continue;
			shown += child->weight.samples;
			TRY(vector_append(&pending, child));
		}
		is_whole &= shown == node->onward.samples;
	}
	json_set_real(page->json, "least_frame",
		      is_whole ? 0 : (double)cutoff / (double)tree->nodes.items[0].weight.period);
	return vector_append(&page->draft.tallies,
			     (struct page_tally){ "frames", nr * NR_WIDTHS, count_frame });
}
