/* The flame graph: "names", and "frames" in preorder as [name, depth, findings, samples...]. */
#include <math.h>

#include "lib/render/page/page_data.h"

/* Narrower frames would not show even after zooming in twice. */
#define MIN_SHARE 1e-5

struct visit {
	const struct call_node *node;
	u32 depth;
};

struct flame {
	const struct profile *profile;
	const struct profile_event *event;
	const struct call_tree *tree;
	struct json_object *names;
	struct json_object *frames;
	u32 *name_numbers; /* by label, from 1 */
	VECTOR(struct visit) pending;
};

static void flame_deinit(struct flame *flame)
{
	free(flame->name_numbers);
	vector_deinit(&flame->pending);
}

struct error *page_flame_build(struct call_tree *tree, const struct profile *profile)
{
	__cleanup_free u32 *labels = calloc(profile->places.nr, sizeof(*labels));
	u32 event = profile_main_event(profile);

	if (!labels)
		return &error_no_memory;
	for (u32 place = 0; place < profile->places.nr; place++)
		labels[place] = profile_function(profile, place)->label;
	*tree = (struct call_tree){
		.from_callers = true,
		.min_period = MIN_SHARE * profile->events.items[event].matched.period,
	};
	vector_for_each(entry, &profile->entries) {
		if (entry->of.event == event)
			TRY(call_tree_add(tree, profile, entry, WHOLE_STACK));
	}
	return call_tree_build(tree, labels);
}

static u64 count_of(const struct flame *flame, struct weight weight)
{
	return profile_event_count(flame->event, weight);
}

/* The fewest samples that a frame needs, so that no more than @max_frames have them. */
static u64 find_cutoff(const struct flame *flame, size_t max_frames)
{
	const struct call_tree *tree = flame->tree;

	for (u64 cutoff = max(ceil(MIN_SHARE * count_of(flame, tree->nodes.items[0].weight)), 1);;
	     cutoff += cutoff / 2 + 1) {
		size_t nr = 0;

		vector_for_each(node, &tree->nodes)
			nr += count_of(flame, node->weight) >= cutoff;
		if (nr <= max_frames)
			return cutoff;
	}
}

static void add_frame(struct flame *flame, struct visit visit)
{
	const struct profile *profile = flame->profile;
	const struct function *function = profile_function(profile, visit.node->place);
	const struct call_path *paths = flame->tree->paths.items + visit.node->first_path;
	struct json_object *frame =
		json_append(flame->frames, json_object_new_array_ext(3 + NR_WIDTHS));
	u32 *name = &flame->name_numbers[function->label];
	struct width_mix mix = {};

	if (!*name) {
		json_append(flame->names, page_name(profile_label(profile, function)));
		*name = json_object_array_length(flame->names);
	}
	for (u32 i = 0; i < visit.node->nr_paths; i++)
		mix.samples[paths[i].entry->of.width] += count_of(flame, paths[i].entry->weight);
	json_append(frame, json_object_new_uint64(*name - 1));
	json_append(frame, json_object_new_uint64(visit.depth));
	json_append(frame,
		    json_object_new_uint64(profile->places.items[visit.node->place].findings));
	page_append_mix(frame, &mix);
}

struct error *page_flame_fill(struct json_object *page, const struct profile *profile,
			      const struct call_tree *tree, size_t max_frames)
{
	struct json_object *object = json_set_object(page, "flame");
	__cleanup(flame_deinit) struct flame flame = {
		.profile = profile,
		.event = &profile->events.items[profile_main_event(profile)],
		.tree = tree,
		.name_numbers = calloc(profile->names.nr, sizeof(u32)),
	};
	u64 cutoff = find_cutoff(&flame, max_frames);

	flame.names = json_set_array(object, "names");
	flame.frames = json_set_array(object, "frames");
	if (!flame.name_numbers || !flame.names)
		return &error_no_memory;
	json_set_u64(object, "cutoff", cutoff);

	TRY(vector_append(&flame.pending, (struct visit){ tree->nodes.items, 0 }));
	while (flame.pending.nr) {
		struct visit visit = flame.pending.items[--flame.pending.nr];

		if (visit.depth)
			add_frame(&flame, visit);
		for (u32 n = visit.node->nr_children; n--;) {
			const struct call_node *child = call_node_child(tree, visit.node, n);

			if (count_of(&flame, child->weight) >= cutoff)
				TRY(vector_append(&flame.pending,
						  (struct visit){ child, visit.depth + 1 }));
		}
	}
	return NULL;
}
