#include "lib/render/tui/screen.h"
#include "lib/symbol/display_name.h"

enum {
	MAX_DEPTH = 256,
	STEP = 2,
	SHARE_COLUMNS = 7,
};

/* Of its row: a call with less is left out. */
static const double MIN_SHARE = 0.005;

/* One tree on its way to the sheet. */
struct unfolding {
	struct sheet *sheet;
	const struct call_folds_view *view;
	const struct row *row;
	const struct call_tree *tree;
};

void call_folds_deinit(struct call_folds *calls)
{
	hash_map_for_each(entry, &calls->rows) {
		array_for_each(tree, entry->value.trees)
			call_tree_deinit(tree);
	}
	row_calls_map_deinit(&calls->rows);
	vector_deinit(&calls->functions);
}

struct target target_of_place(const struct row *row, u32 place)
{
	const struct profile *profile = row->source.profile;
	const struct location *location = profile->places.items[place].location;
	const struct function *function = profile_function(profile, place);
	struct target target = { .row = row, .dso = function->dso->name };

	if (!location || location->dso->kind == DSO_PYTHON)
		return target;
	/* An inlined function is listed with the one that holds it. */
	target.function = function_mark_at(location);
	target.name = function_is_inlined(function) && location_function(location) ?
			      location_function(location)->name :
			      function->name;
	if (!function->symbol || function_is_inlined(function))
		target.address = location->address;
	return target;
}

/* In a recursion, callers are those of the innermost call, and callees those of the outermost. */
static u32 depth_of_visit(const struct profile *profile, const struct row *row,
			  const struct profile_entry *entry, bool outermost)
{
	const u32 function = profile->places.items[row->source.place].function;
	u32 nr;
	const u32 *places = profile_stack(profile, entry, &nr);

	for (u32 i = 0; i < nr; i++) {
		const u32 depth = outermost ? nr - 1 - i : i;

		if (profile->places.items[places[depth]].function == function)
			return depth;
	}
	return WHOLE_STACK;
}

static struct error *build_tree(const struct call_folds *calls, const struct row *row,
				struct call_tree *tree)
{
	const struct profile *profile = row->source.profile;

	tree->min_period = MIN_SHARE * (double)row->total.period;
	tree->max_depth = MAX_DEPTH;
	vector_for_each(visit, &row->visits) {
		const struct profile_entry *entry = &profile->entries.items[visit->entry];
		const u32 depth = depth_of_visit(profile, row, entry, tree->from_callers);

		if (depth != WHOLE_STACK)
			TRY(call_tree_add(tree, profile, entry, depth));
	}
	TRY(call_tree_build(tree, calls->functions.items));
	vector_deinit(&tree->paths);
	return NULL;
}

static struct error *find_calls(struct call_folds *calls, const struct row *row,
				const struct row_calls **ret)
{
	const struct profile *profile = row->source.profile;
	struct row_calls *found = row_calls_map_get(&calls->rows, row->number);

	*ret = found;
	if (!found)
		return &error_no_memory;
	for (size_t place = calls->functions.nr; place < profile->places.nr; place++)
		TRY(vector_append(&calls->functions, profile->places.items[place].function));
	array_for_each(tree, found->trees) {
		tree->from_callers = tree != found->trees;
		if (!tree->nodes.nr)
			TRY(build_tree(calls, row, tree));
	}
	return NULL;
}

static u64 id_of_node(const struct unfolding *at, const struct call_node *node, u64 parent)
{
	return hash_combine(
		parent, hash_string(profile_function(at->row->source.profile, node->place)->name));
}

static void finish_line(const struct unfolding *at, const struct call_node *node, u64 id,
			enum fold_mark fold)
{
	const struct function *function = profile_function(at->row->source.profile, node->place);
	struct target target = target_of_place(at->row, node->place);

	name_add_short(&at->sheet->text, function->name, style_name_size(at->view->style));
	if (function_is_inlined(function))
		buffer_add_string(&at->sheet->text, " (inlined)");
	target.fold = fold;
	sheet_take_choice(at->sheet, id, target);
}

/* As in perf, a call that is the only one from there has no share and no fold of its own. */
static void add_children(const struct unfolding *at, const struct call_node *parent, u64 parent_id,
			 int indent)
{
	const struct call_folds_view *view = at->view;
	struct buffer *out = &at->sheet->text;

	for (u32 n = 0; n < parent->nr_children; n++) {
		const struct call_node *node = call_node_child(at->tree, parent, n), *next;
		u64 id = id_of_node(at, node, parent_id);
		const enum fold_mark fold = fold_mark_of(
			node->nr_children, fold_is_open(view->folds, id, view->folds->is_all_open));

		buffer_printf(out, "%*s%c", indent, "", fold);
		add_overhead(out, view->style, node->weight.period, view->whole, SHARE_COLUMNS + 1);
		buffer_add_string(out, "  ");
		finish_line(at, node, id, fold);
		if (fold != FOLD_OPEN)
			continue;
		for (; (next = call_node_only_child(at->tree, node)); node = next) {
			id = id_of_node(at, next, id);
			buffer_add_repeated(out, ' ', indent + SHARE_COLUMNS + 4);
			finish_line(at, next, id, FOLD_NONE);
		}
		add_children(at, node, id, indent + STEP);
	}
}

struct error *call_folds_add(struct call_folds *calls, struct sheet *sheet,
			     const struct call_folds_view *view, const struct row *row, u64 id)
{
	const struct row_calls *found;

	TRY(find_calls(calls, row, &found));
	array_for_each(tree, found->trees) {
		const struct call_node *root = tree->nodes.items;
		const struct call_node *own =
			root->nr_children ? call_node_child(tree, root, 0) : root;

		buffer_printf(&sheet->text, "%*s", view->indent, "");
		add_in_color(&sheet->text, view->style, COLOR_BLUE,
			     tree->from_callers ? "callees" : "callers");
		buffer_add_string(&sheet->text, own->nr_children ? ":" : ": none");
		sheet_take_plain(sheet);
		add_children(&(struct unfolding){ sheet, view, row, tree }, own,
			     hash_combine(id, tree->from_callers), view->indent);
	}
	return NULL;
}
