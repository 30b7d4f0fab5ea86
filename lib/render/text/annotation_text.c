#include "lib/render/text/annotation_text.h"

#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/annotation_view.h"
#include "lib/render/text/lanes.h"
#include "lib/symbol/display_name.h"

enum {
	PERCENT_COLUMNS = 7,
	ASSEMBLY_COLUMNS = 36,
};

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
	const struct annotated_function *function;
	int address_columns;
	struct source_files sources;
	struct buffer scratch;
};

static void listing_deinit(struct listing *listing)
{
	source_files_deinit(&listing->sources);
	buffer_deinit(&listing->scratch);
}

static void render_source(struct buffer *out, struct listing *listing,
			  const struct source_line *line, bool with_text)
{
	const char *text = with_text ? source_files_text(&listing->sources,
							 listing->function->location, line) :
				       "";

	buffer_add_repeated(out, ' ', PERCENT_COLUMNS + 2);
	color_begin(out, listing->style, COLOR_BLUE);
	buffer_printf(out, "%s:%u%s", line->name, line->line, *text ? "  " : "");
	color_end(out, listing->style, COLOR_BLUE);
	buffer_add_printable(out, text);
	buffer_add_char(out, '\n');
}

/* Beside the instruction if there is room, else below it. */
static void render_lanes(struct buffer *out, struct listing *listing,
			 const struct lane_stats *lanes, size_t margin, size_t assembly_columns)
{
	size_t gap = 2 + ASSEMBLY_COLUMNS - min(assembly_columns, ASSEMBLY_COLUMNS);
	size_t columns = listing->style->columns ?: SIZE_MAX;

	listing->scratch.size = 0;
	lane_stats_describe(&listing->scratch, &(struct style){}, lanes);
	if (!listing->scratch.size)
		return;
	if (margin + assembly_columns + gap + listing->scratch.size > columns) {
		buffer_add_char(out, '\n');
		gap = margin + 4;
	}
	buffer_add_repeated(out, ' ', gap);
	lane_stats_describe(out, listing->style, lanes);
}

static void render_insn(struct buffer *out, struct listing *listing,
			const struct annotated_insn *insn)
{
	double percent = percent_of(insn->samples, listing->function->samples);
	const char *color = insn_is_vector(&insn->insn) ? COLOR_CYAN : NULL;
	const struct style *style = listing->style;
	size_t start, size;

	color_begin(out, style, percent_color(percent));
	if (insn->samples)
		buffer_add_percent(out, percent, PERCENT_COLUMNS);
	else
		buffer_add_repeated(out, ' ', PERCENT_COLUMNS);
	color_end(out, style, percent_color(percent));
	color_begin(out, style, COLOR_DIM);
	buffer_add_hex(out, insn->address, listing->address_columns + 2);
	color_end(out, style, COLOR_DIM);
	buffer_add_string(out, insn->is_target ? " > " : "   ");
	color_begin(out, style, color);
	start = out->size;
	annotated_insn_format(out, listing->function, insn, style_name_size(style));
	size = out->size - start;
	color_end(out, style, color);
	render_lanes(out, listing, &insn->lanes, PERCENT_COLUMNS + listing->address_columns + 5,
		     size);
	buffer_add_char(out, '\n');
}

static void render_heading(struct buffer *out, const struct style *style,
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
		.function = function,
		.address_columns =
			snprintf(NULL, 0, "%" PRIx64, vector_last(&function->insns)->address),
	};
	const struct annotated_insn *last = NULL;

	render_heading(out, style, function);
	vector_for_each(insn, &function->insns) {
		if (view->only_hot && !insn->is_hot)
			continue;
		if (last ? last->address + last->insn.length != insn->address && last->insn.length :
			   insn != function->insns.items)
			buffer_printf(out, "%*s...\n", PERCENT_COLUMNS + 2, "");
		if (insn->line->path && (!last || !same_line(last->line, insn->line)))
			render_source(out, &listing, insn->line, !view->no_source);
		render_insn(out, &listing, insn);
		last = insn;
	}
	if (last != vector_last(&function->insns))
		buffer_printf(out, "%*s...\n", PERCENT_COLUMNS + 2, "");
}
