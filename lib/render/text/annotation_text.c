#include "lib/render/text/annotation_text.h"

#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/annotation_view.h"
#include "lib/render/loop_view.h"
#include "lib/render/text/lanes.h"
#include "lib/symbol/display_name.h"

enum {
	PERCENT_COLUMNS = 7,
	BYTE_COLUMNS = 3,
	MAX_ASSEMBLY_COLUMNS = 48,
	MIN_VECTOR_BYTES = 16,
};

#define CULPRIT_MARK "  <-"

static void add_share(struct buffer *out, const struct style *style, const char *color,
		      const char *name, u64 count, u64 total)
{
	if (!count)
		return;
	buffer_add_string(out, "  ");
	color_begin(out, style, color);
	buffer_printf(out, "%s ", name);
	buffer_add_share(out, count, total, 0);
	color_end(out, style, color);
}

void lane_stats_describe(struct buffer *out, const struct style *style,
			 const struct lane_stats *stats)
{
	u64 total = lane_stats_total(stats);

	if (!total)
		return;
	buffer_add_string(out, stats->type ? lane_type_name(stats->type) : "lanes");
	if (stats->has_range) {
		buffer_add_char(out, ' ');
		buffer_add_brief_lane(out, stats->min, stats->type, 0);
	}
	if (stats->has_range && stats->max != stats->min) {
		buffer_add_string(out, " .. ");
		buffer_add_brief_lane(out, stats->max, stats->type, 0);
	}
	for (enum lane_class class = LANE_ZERO; class < NR_LANE_CLASSES; class ++)
		add_share(out, style, lane_class_color(class), lane_class_name(class),
			  stats->classes[class], total);
	if (!stats->type && !stats->inactive)
		buffer_add_string(out, "  all active");
	add_share(out, style, NULL, "inactive", stats->inactive, total);
}

struct listing {
	const struct style *style;
	const struct listing_options *view;
	const struct annotated_function *function;
	int measure_columns;
	int address_columns;
	int bytes_columns;
	size_t assembly_columns;
	size_t culprit_columns;
	VECTOR(bool) has_headed; /* by loop */
	struct source_files sources;
	struct buffer scratch;
};

static void listing_deinit(struct listing *listing)
{
	source_files_deinit(&listing->sources);
	buffer_deinit(&listing->scratch);
	vector_deinit(&listing->has_headed);
}

static void render_source(struct buffer *out, struct listing *listing,
			  const struct source_line *line)
{
	const char *text =
		!listing->view->no_source ?
			source_files_text(&listing->sources, listing->function->location, line) :
			"";

	buffer_add_repeated(out, ' ', listing->measure_columns + 2);
	color_begin(out, listing->style, COLOR_BLUE);
	buffer_printf(out, "%s:%u%s", listing->view->full_paths ? line->path : line->name,
		      line->line, *text ? "  " : "");
	color_end(out, listing->style, COLOR_BLUE);
	buffer_add_printable(out, text);
	buffer_add_char(out, '\n');
}

static void describe_indices(struct buffer *out, const struct index_stats *stats)
{
	buffer_printf(out, "%s indices, as",
		      index_pattern_name(index_pattern_usual(stats->patterns)));
	for (unsigned int i = 0; i < stats->nr; i++)
		buffer_printf(out, " %" PRId64, stats->first[i]);
}

static void describe_alignment(struct buffer *out, const struct style *style,
			       const struct step_facts *facts)
{
	enum {
		PARTS = 1000
	};

	buffer_add_string(out, facts->nr_aligned == facts->nr_addresses ? "aligned" : "unaligned");
	add_share(out, style, COLOR_YELLOW, "splits a line", facts->split_share * PARTS, PARTS);
}

/* What the registers tell of @insn. */
static void describe_values(struct buffer *out, const struct style *style,
			    const struct annotated_insn *insn)
{
	const size_t start = out->size;

	if (insn->indices.nr) {
		describe_indices(out, &insn->indices);
		return;
	}
	lane_stats_describe(out, style, &insn->lanes);
	if (!insn->step || !insn->facts->nr_addresses ||
	    insn->step->effects.memory.size < MIN_VECTOR_BYTES)
		return;
	buffer_add_string(out, out->size > start ? "  " : "");
	describe_alignment(out, style, insn->facts);
}

/* They go beside the instruction if there is room after its @used columns, else below it. */
static void render_values(struct buffer *out, struct listing *listing,
			  const struct annotated_insn *insn, size_t margin, size_t used)
{
	size_t start = margin + listing->assembly_columns + listing->culprit_columns;
	size_t gap = 2 + start - min(used, start);
	size_t columns = listing->style->columns ?: SIZE_MAX;

	listing->scratch.size = 0;
	describe_values(&listing->scratch, &(struct style){}, insn);
	if (!listing->scratch.size)
		return;
	if (used + gap + listing->scratch.size > columns) {
		buffer_add_char(out, '\n');
		gap = margin + 4;
	}
	buffer_add_repeated(out, ' ', gap);
	describe_values(out, listing->style, insn);
}

/* Appends @label, and then @part: samples, or with @by_period their period. */
static void render_measure(struct buffer *out, const struct listing *listing, const char *label,
			   u64 part, bool by_period)
{
	const struct listing_measure *measure = &listing->view->measure;
	const struct annotated_function *function = listing->function;
	const struct recorded_event *event = measure->whole;
	const u64 samples = event ? event->span_samples : function->samples;
	const u64 period = event ? event->span_period : function->period;
	const double percent = percent_of(part, by_period ? period : samples);

	color_begin(out, listing->style, percent_color(percent));
	buffer_add_string(out, label);
	if (measure->as_count && by_period == measure->by_period)
		buffer_add_unsigned(out, part, listing->measure_columns);
	else
		buffer_add_percent(out, percent, listing->measure_columns);
	color_end(out, listing->style, percent_color(percent));
}

static void render_bytes(struct buffer *out, const struct listing *listing, const struct insn *insn)
{
	for (unsigned int i = 0; i < insn->length; i++)
		buffer_printf(out, "%02x ", insn->bytes[i]);
	buffer_add_repeated(out, ' ', listing->bytes_columns - BYTE_COLUMNS * insn->length);
}

/* It comes after the instruction, so that the fields before that stay where scripts expect them. */
static size_t render_culprit(struct buffer *out, const struct listing *listing,
			     const struct annotated_insn *insn, size_t assembly_columns)
{
	const size_t gap =
		listing->assembly_columns - min(assembly_columns, listing->assembly_columns);

	if (!insn->blamed)
		return 0;
	buffer_add_repeated(out, ' ', gap);
	render_measure(out, listing, CULPRIT_MARK, insn->blamed, false);
	return gap + listing->culprit_columns;
}

static void render_insn(struct buffer *out, struct listing *listing,
			const struct annotated_insn *insn)
{
	const bool by_period = listing->view->measure.by_period;
	const char *color = insn_is_vector(&insn->insn) ? COLOR_CYAN : NULL;
	const struct style *style = listing->style;
	const size_t margin =
		listing->measure_columns + listing->address_columns + listing->bytes_columns + 5;
	size_t start, size;

	if (insn->samples)
		render_measure(out, listing, "", by_period ? insn->period : insn->samples,
			       by_period);
	else
		buffer_add_repeated(out, ' ', listing->measure_columns);
	color_begin(out, style, COLOR_DIM);
	buffer_add_hex(out, insn->address, listing->address_columns + 2);
	color_end(out, style, COLOR_DIM);
	buffer_add_string(out, insn->is_target ? " > " : "   ");
	if (listing->view->shows_bytes)
		render_bytes(out, listing, &insn->insn);
	color_begin(out, style, color);
	start = out->size;
	annotated_insn_format(out, listing->function, insn, style_name_size(style));
	size = out->size - start;
	color_end(out, style, color);
	size += render_culprit(out, listing, insn, size);
	render_values(out, listing, insn, margin, margin + size);
	buffer_add_char(out, '\n');
}

void annotation_render_heading(struct buffer *out, const struct style *style,
			       const struct annotated_function *function)
{
	char label[FUNCTION_LABEL_MAX];

	color_begin(out, style, COLOR_BOLD);
	name_add_short(out, function_label(function->location, label), style_name_size(style));
	color_end(out, style, COLOR_BOLD);
	if (!function_of(function->location))
		buffer_add_string(out, " and other code of no known function");
	buffer_printf(out, "  %s  %" PRIu64 " sample%s, ", function->location->dso->name,
		      function->samples, function->samples == 1 ? "" : "s");
	buffer_add_percent(out, function->percent, 0);
	buffer_add_string(out, " of all\n\n");
}

/* Before the first instruction of each that is listed; the outermost first. */
static void render_loops(struct buffer *out, struct listing *listing, const struct loop *loop)
{
	if (!loop->number || listing->has_headed.items[loop->number])
		return;
	listing->has_headed.items[loop->number] = true;
	/* Only a studied loop has studied ones around it, which bounds the recursion. */
	if (loop->flow.steps.nr)
		render_loops(out, listing, &listing->function->survey->items[loop_parent(loop)]);
	if (!loop_is_shown(loop))
		return;
	color_begin(out, listing->style, COLOR_BOLD);
	loop_describe(out, loop, listing->function->samples, listing->measure_columns + 2);
	color_end(out, listing->style, COLOR_BOLD);
	buffer_add_char(out, '\n');
}

static void measure_columns(struct listing *listing)
{
	const struct annotated_function *function = listing->function;
	const struct listing_measure *measure = &listing->view->measure;
	const u64 most = measure->by_period ? function->period : function->samples;

	listing->measure_columns =
		max(measure->as_count ? snprintf(NULL, 0, "%" PRIu64, most) : 0, PERCENT_COLUMNS);
	vector_for_each(insn, &function->insns) {
		if (listing->view->shows_bytes)
			listing->bytes_columns =
				max(listing->bytes_columns, BYTE_COLUMNS * insn->insn.length + 1);
		if (!insn->blamed && !lane_stats_total(&insn->lanes))
			continue;
		listing->scratch.size = 0;
		annotated_insn_format(&listing->scratch, function, insn,
				      style_name_size(listing->style));
		listing->assembly_columns = max(listing->assembly_columns,
						min(listing->scratch.size, MAX_ASSEMBLY_COLUMNS));
	}
	listing->culprit_columns =
		function->survey ? strlen(CULPRIT_MARK) + listing->measure_columns : 0;
}

static bool same_line(const struct source_line *a, const struct source_line *b)
{
	return a->line == b->line && a->path && !strcmp(a->path, b->path);
}

void annotation_render(struct buffer *out, const struct style *style,
		       const struct listing_options *view,
		       const struct annotated_function *function)
{
	__cleanup(listing_deinit) struct listing listing = {
		.style = style,
		.view = view,
		.function = function,
		.address_columns =
			snprintf(NULL, 0, "%" PRIx64, vector_last(&function->insns)->address),
	};
	const struct annotated_insn *last = NULL;

	out->failed |= vector_extend(&listing.has_headed,
				     function->survey ? function->survey->nr : 0) != NULL;
	measure_columns(&listing);
	annotation_render_heading(out, style, function);
	vector_for_each(insn, &function->insns) {
		if (view->only_hot && !insn->is_hot)
			continue;
		if (last ? last->address + last->insn.length != insn->address && last->insn.length :
			   insn != function->insns.items)
			buffer_printf(out, "%*s...\n", listing.measure_columns + 2, "");
		if (listing.has_headed.nr)
			render_loops(out, &listing,
				     survey_loop_at(function->survey, insn->address));
		if (insn->line->path && (!last || !same_line(last->line, insn->line)))
			render_source(out, &listing, insn->line);
		if (view->marks)
			out->failed |= !!vector_append(view->marks,
						       (struct listing_mark){ out->size, insn });
		render_insn(out, &listing, insn);
		last = insn;
	}
	if (last != vector_last(&function->insns))
		buffer_printf(out, "%*s...\n", listing.measure_columns + 2, "");
}
