#include "lib/render/text/call_graph.h"

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/symbol/display_name.h"

#define MARGIN "            "
#define INDENT "          "
#define OMITTED "[...]"

/* Each frame of a stack may get a row and a tree, so the text would grow with its depth squared. */
enum {
	MAX_TREE_DEPTH = 256
};

static void format_frame(struct buffer *out, const struct call_graph_printer *printer, u32 place)
{
	const size_t max_name_size = style_name_size(printer->style);
	const struct profile *profile = printer->profile;
	const struct function *function = profile_function(profile, place);

	name_add_short(out, function->name, max_name_size);
	if (printer->options->by_line && place != CUT_PLACE) {
		buffer_add_char(out, ' ');
		sort_keys[SORT_SRCLINE].format(
			out, &(struct cell_source){ profile, NULL, place, max_name_size });
	}
	if (function_is_inlined(function))
		buffer_add_string(out, " (inlined)");
}

struct error *call_graph_printer_init(struct call_graph_printer *printer)
{
	const struct profile *profile = printer->profile;
	__cleanup_buffer struct buffer text = {};

	for (u32 place = 0; place < profile->places.nr; place++) {
		u32 name;

		text.size = 0;
		format_frame(&text, printer, place);
		TRY(intern_string(&printer->texts, buffer_string(&text), &name));
		TRY(vector_append(&printer->names, name));
	}
	printer->tree.from_callers = printer->options->order == GRAPH_CALLER;
	printer->tree.max_depth = MAX_TREE_DEPTH;
	return buffer_error(&text);
}

void call_graph_printer_deinit(struct call_graph_printer *printer)
{
	intern_table_deinit(&printer->texts);
	vector_deinit(&printer->names);
	call_tree_deinit(&printer->tree);
	buffer_deinit(&printer->prefix);
}

static const char *node_name(const struct call_graph_printer *printer, const struct call_node *node)
{
	return interned_string(&printer->texts, printer->names.items[node->place]);
}

static void print_value(struct call_graph_printer *printer, struct weight weight, u64 whole)
{
	double percent = percent_of(weight.period, whole);
	enum graph_value value = printer->options->value;

	color_begin(printer->out, printer->style, percent_color(percent));
	if (value == GRAPH_PERCENT)
		buffer_add_percent(printer->out, percent, 0);
	else
		buffer_add_unsigned(printer->out,
				    value == GRAPH_COUNT ? weight.samples : weight.period, 0);
	color_end(printer->out, printer->style, percent_color(percent));
}

static void start_line(struct call_graph_printer *printer, const char *text)
{
	buffer_add(printer->out, printer->prefix.data, printer->prefix.size);
	buffer_add_string(printer->out, text);
}

static void end_line(struct call_graph_printer *printer, const char *text)
{
	buffer_add_string(printer->out, text);
	buffer_add_char(printer->out, '\n');
}

static void start_branch(struct call_graph_printer *printer, struct weight weight, u64 whole,
			 bool last)
{
	start_line(printer, "|\n");
	start_line(printer, last ? " --" : "|--");
	print_value(printer, weight, whole);
	buffer_add_string(printer->out, "--");
}

static void print_chain(struct call_graph_printer *printer, const struct call_node *node,
			const char *indent);

static void print_branches(struct call_graph_printer *printer, const struct call_node *node)
{
	const struct graph_options *options = printer->options;
	bool fractal = options->shape == GRAPH_FRACTAL;
	u64 whole = fractal ? node->onward.period : printer->event_period;
	u32 nr = min(node->nr_children, options->max_branches ?: UINT32_MAX);
	struct weight rest = node->onward;

	for (u32 i = 0; i < nr; i++) {
		const struct call_node *child = call_node_child(&printer->tree, node, i);
		bool last;

		rest.samples -= child->weight.samples;
		rest.period -= child->weight.period;
		last = i == nr - 1 && !(fractal && rest.samples);
		start_branch(printer, child->weight, whole, last);
		print_chain(printer, child, last ? " " INDENT : "|" INDENT);
	}
	if (fractal && nr && rest.samples) {
		start_branch(printer, rest, whole, true);
		end_line(printer, OMITTED);
	}
}

/* Ends the line with @node, and goes on below it as far as there is only one way. */
static void print_chain(struct call_graph_printer *printer, const struct call_node *node,
			const char *indent)
{
	size_t prefix_size = printer->prefix.size;
	const struct call_node *next;

	end_line(printer, node_name(printer, node));
	buffer_add_string(&printer->prefix, indent);
	for (; (next = call_node_only_child(&printer->tree, node)); node = next) {
		start_line(printer, "");
		end_line(printer, node_name(printer, next));
	}
	if (call_node_is_cut(&printer->tree, node))
		start_line(printer, OMITTED "\n");
	print_branches(printer, node);
	printer->prefix.size = prefix_size;
}

static void print_tree(struct call_graph_printer *printer, const struct call_node *root)
{
	const struct call_node *first = call_node_only_child(&printer->tree, root);

	buffer_add_string(&printer->prefix, MARGIN);
	if (first) {
		start_line(printer, "|\n");
		start_line(printer, "---");
		print_chain(printer, first, "   ");
	} else {
		print_branches(printer, root);
	}
	buffer_add_char(printer->out, '\n');
}

static struct weight ending_at(const struct call_node *node)
{
	if (node->depth == MAX_TREE_DEPTH)
		return node->weight;
	return (struct weight){ node->weight.samples - node->onward.samples,
				node->weight.period - node->onward.period };
}

static int compare_endings(const void *left, const void *right)
{
	const struct call_node *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(ending_at(b).period, ending_at(a).period) ?: compare(a, b);
}

static void print_path(struct call_graph_printer *printer, const struct call_node *end)
{
	const struct call_tree *tree = &printer->tree;
	bool flat = printer->options->shape == GRAPH_FLAT;
	const char *between = flat ? "\n" MARGIN "    " : ";";

	buffer_add_string(printer->out, flat ? " " INDENT : "");
	print_value(printer, ending_at(end), printer->event_period);
	for (const struct call_node *node = tree->nodes.items; node != end;) {
		const char *separator = node == tree->nodes.items && !flat ? " " : between;

		/* A node's paths are a range within its parent's. */
		node = call_node_child(tree, node, 0);
		while (end->first_path - node->first_path >= node->nr_paths)
			node++;
		buffer_add_string(printer->out, separator);
		buffer_add_string(printer->out, node_name(printer, node));
	}
	if (call_node_is_cut(tree, end))
		buffer_printf(printer->out, "%s" OMITTED, between);
	end_line(printer, flat ? "\n" : "");
}

static struct error *print_paths(struct call_graph_printer *printer)
{
	const struct call_tree *tree = &printer->tree;
	__cleanup_free const struct call_node **ends = calloc(tree->nodes.nr, sizeof(*ends));
	size_t nr = 0;

	if (!ends)
		return &error_no_memory;
	vector_for_each(node, &tree->nodes) {
		if (ending_at(node).samples && ending_at(node).period >= tree->min_period)
			ends[nr++] = node;
	}
	qsort(ends, nr, sizeof(*ends), compare_endings);
	for (size_t i = 0; i < min(nr, printer->options->max_branches ?: nr); i++)
		print_path(printer, ends[i]);
	return NULL;
}

struct error *call_graph_print(struct call_graph_printer *printer, const struct row *row,
			       u64 event_period, struct buffer *out)
{
	const struct graph_options *options = printer->options;
	const struct profile *profile = printer->profile;
	struct call_tree *tree = &printer->tree;

	if (options->shape == GRAPH_FRACTAL)
		tree->min_share = options->min_percent / 100;
	else
		tree->min_period = options->min_percent / 100 * event_period;
	if (row->total.period < tree->min_period)
		return NULL;

	call_tree_clear(tree);
	vector_for_each(visit, &row->visits)
		TRY(call_tree_add(tree, profile, &profile->entries.items[visit->entry],
				  visit->depth));
	TRY(call_tree_build(tree, printer->names.items));

	printer->out = out;
	printer->event_period = event_period;
	printer->prefix.size = 0;
	if (options->shape == GRAPH_FLAT || options->shape == GRAPH_FOLDED)
		return print_paths(printer);
	if (tree->nodes.nr > 1)
		print_tree(printer, tree->nodes.items);
	return buffer_error(&printer->prefix);
}
