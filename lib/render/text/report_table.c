#include "lib/render/text/report_table.h"

#include <inttypes.h>

#include "lib/analysis/profile/unnamed.h"
#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/text/call_graph.h"
#include "lib/render/text/findings_text.h"

enum {
	MAX_HINTED_ROWS = 10,
	LEVEL_INDENT = 3,
	MAX_LAST_RULE = 40,
};

struct column {
	const char *heading;
	int width;
	bool is_fixed; /* longer keys are cut */
	struct row_field field;
};

static const struct column figure_columns[NR_FIGURES] = {
	[FIGURE_CHILDREN] = { "Children", .width = 8 }, [FIGURE_SELF] = { "Overhead", .width = 8 },
	[FIGURE_KERNEL] = { "sys", .width = 8 },	[FIGURE_USER] = { "usr", .width = 8 },
	[FIGURE_SAMPLES] = { "Samples", .width = 12 },	[FIGURE_PERIOD] = { "Period", .width = 12 },
	[FIGURE_WIDTHS] = { "Width", .width = 0 },
};

struct table {
	struct sink *sink;
	const struct style *style;
	const struct report_options *options;
	const struct profile *profile;
	const struct profile_event *event;
	const struct row *rows;
	size_t nr_rows;
	struct column columns[MAX_ROW_FIELDS];
	size_t nr_columns;
	/* In an indented hierarchy, the keys are the last columns, and a row shows just one. */
	size_t nr_levels;
	struct buffer cell;
};

static void table_deinit(struct table *table)
{
	buffer_deinit(&table->cell);
}

/* Whether @row is told from its siblings by @key. */
static bool is_row_of(const struct table *table, const struct row *row, const struct sort_key *key)
{
	const struct histogram_options *rows = &table->options->rows;

	return rows->hierarchy ? rows->order.keys[rows->order.nr - 1 - row->height] == key :
				 sort_order_has(&rows->order, key - sort_keys);
}

/* Appends "  (AVX2 u8, under encode)" if @row is of one function, and that has hints. */
static bool add_hints(struct buffer *out, const struct table *table, const struct row *row)
{
	const struct profile *profile = row->source.profile;
	const struct function *function = profile_function(profile, row->source.place);

	if (!function_has_hints(function) || !is_row_of(table, row, &sort_keys[SORT_SYM]))
		return false;
	buffer_add_string(out, "  (");
	unnamed_add_hints(out, profile, function, style_name_size(table->style));
	buffer_add_char(out, ')');
	return true;
}

/* Scripts take a row's last word for its function, so only a terminal gets more there. */
static bool has_hints_in_rows(const struct table *table)
{
	return table->style->columns && !table->options->separator;
}

static void format_key(struct table *table, const struct sort_key *key, const struct row *row)
{
	struct cell_source source = row->source;

	if (row->height) {
		const struct sort_order keys = row_keys(row, &table->options->rows.order);

		if (!sort_order_has(&keys, key - sort_keys))
			return;
	}
	source.max_name_size = style_name_size(table->style);
	key->format(&table->cell, &source);
	if (key == &sort_keys[SORT_SYM] && has_hints_in_rows(table))
		add_hints(&table->cell, table, row);
}

static bool counts_children(const struct table *table)
{
	return table->options->rows.children && table->event->has_stacks;
}

/* Returns the cell's colour. */
static const char *format_cell(struct table *table, struct row_field field, const struct row *row)
{
	struct buffer *cell = &table->cell;
	double percent;

	cell->size = 0;
	if (field.key) {
		format_key(table, field.key, row);
	} else if (field.figure == FIGURE_WIDTHS) {
		width_mix_format(cell, &row->widths);
	} else if (field.figure == FIGURE_SAMPLES || field.figure == FIGURE_PERIOD) {
		buffer_add_unsigned(cell, row_figure(row, field.figure), 0);
	} else if (field.figure == FIGURE_CHILDREN && !counts_children(table)) {
		buffer_add_string(cell, "N/A");
	} else {
		percent = percent_of(row_figure(row, field.figure),
				     report_whole(table->options, table->event));
		buffer_add_percent(cell, percent, 0);
		return percent_color(percent);
	}
	return NULL;
}

static void add_column(struct table *table, struct row_field field)
{
	const int fixed = table->options->column_widths[table->nr_columns];
	struct column column = figure_columns[field.figure];

	column.field = field;
	if (field.key)
		column.heading = field.key->heading;
	else if (field.figure == FIGURE_SELF && counts_children(table) &&
		 !table->options->named_columns)
		column.heading = "Self";
	column.is_fixed = fixed && field.key;
	column.width = fixed ?: column.width;
	if (!column.is_fixed)
		column.width = max(column.width, (int)strlen(column.heading));
	for (size_t i = 0; i < table->nr_rows && !column.is_fixed; i++) {
		int width;

		if (!report_shows_row(table->options, &table->rows[i]))
			continue;
		format_cell(table, field, &table->rows[i]);
		width = text_columns(buffer_string(&table->cell));
		column.width = max(column.width, width);
	}
	table->columns[table->nr_columns++] = column;
}

static void choose_columns(struct table *table)
{
	const struct report_options *options = table->options;

	table->nr_columns = 0;
	row_fields_for_each(field, &options->columns) {
		if (field->figure == FIGURE_CHILDREN && !counts_children(table) &&
		    !options->named_columns)
			continue;
		if (!field->key || !options->rows.hierarchy)
			add_column(table, *field);
	}
	if (!options->rows.hierarchy)
		return;
	sort_order_for_each(key, &options->rows.order)
		add_column(table, (struct row_field){ .key = *key });
	table->nr_levels = options->separator ? 0 : options->rows.order.nr;
}

/* As in perf, a separator inside a cell becomes a dot. */
static void print_separated(struct buffer *out, const char *text, const char *separator)
{
	const char *found;

	text += strspn(text, " ");
	for (; (found = strstr(text, separator)); text = found + strlen(separator)) {
		buffer_add(out, text, found - text);
		buffer_add_char(out, '.');
	}
	buffer_add_string(out, text);
}

static void print_cell(struct table *table, const struct column *column, const char *text,
		       const char *color, bool last)
{
	const char *separator = table->options->separator;
	struct buffer *out = &table->sink->text;

	color_begin(out, table->style, color);
	if (separator)
		print_separated(out, text, separator);
	else if (!column->field.key)
		buffer_add_padded(out, text, column->width);
	else if (column->is_fixed && text_columns(text) > (size_t)column->width)
		buffer_add_fitted(out, text, column->width);
	else
		buffer_add_padded(out, text, last ? 0 : -column->width);
	color_end(out, table->style, color);
	buffer_add_string(out, last ? "\n" : separator ?: "  ");
}

/* The room in which the figures of a hierarchy move right. */
static int slack_of(const struct table *table)
{
	return table->nr_levels ? LEVEL_INDENT * (table->nr_levels - 1) : 0;
}

static void print_headings(struct table *table)
{
	const size_t nr_plain = table->nr_columns - table->nr_levels;
	struct buffer *out = &table->sink->text;
	size_t start;
	int levels_width;

	buffer_printf(out, "#\n# %*s", slack_of(table), "");
	for (size_t n = 0; n < nr_plain; n++)
		print_cell(table, &table->columns[n], table->columns[n].heading, NULL,
			   n == table->nr_columns - 1);
	start = out->size;
	for (size_t n = nr_plain; n < table->nr_columns; n++) {
		const char *heading = table->columns[n].heading;

		buffer_printf(out, "%s%s", heading + strspn(heading, " "),
			      n == table->nr_columns - 1 ? "\n" : " / ");
	}
	levels_width = out->size - start - 1;
	if (table->options->separator)
		return;

	buffer_add_string(out, "# ");
	buffer_add_repeated(out, '.', slack_of(table));
	for (size_t n = 0; n < nr_plain; n++) {
		const bool last = n == table->nr_columns - 1;

		buffer_add_repeated(out, '.',
				    min(table->columns[n].width, last ? MAX_LAST_RULE : INT32_MAX));
		buffer_add_string(out, last ? "" : "  ");
	}
	buffer_add_repeated(out, '.', max(levels_width, 0));
	buffer_add_string(out, "\n#\n");
}

static void print_count(struct buffer *out, const char *what, u64 count, u64 whole)
{
	buffer_printf(out, "# %s: %" PRIu64 " of %" PRIu64 "\n", what, count, whole);
}

static void print_totals(struct buffer *out, const struct profile *profile,
			 const struct profile_event *event)
{
	const u64 nr_cut = event->cut_stacks[profile->shows_woven];

	buffer_printf(out, "# Samples: %" PRIu64 " of event '", event->all.samples);
	buffer_add_printable(out, event->name);
	buffer_printf(out, "'\n# Event count (approx.): %" PRIu64 "\n", event->all.period);
	print_count(out, "Samples with vectors", event->vector_samples, event->all.samples);
	if (event->matched.samples != event->all.samples)
		print_count(out, "Samples that pass the filters", event->matched.samples,
			    event->all.samples);
	if (nr_cut)
		buffer_printf(out, "# Stacks cut short: %" PRIu64 " (%.2f%%), marked %s\n", nr_cut,
			      percent_of(nr_cut, event->matched.samples), STACK_CUT_NAME);
}

static void print_hints(struct table *table)
{
	struct buffer *out = &table->sink->text;
	size_t nr = 0;

	for (size_t i = 0; i < table->nr_rows && nr < MAX_HINTED_ROWS; i++) {
		const struct row *row = &table->rows[i];
		const struct function *function =
			profile_function(row->source.profile, row->source.place);
		double percent =
			percent_of(row->self.period, report_whole(table->options, table->event));

		table->cell.size = 0;
		if (percent < 1 || !report_shows_row(table->options, row) ||
		    !add_hints(&table->cell, table, row))
			continue;
		buffer_add_string(out, nr++ ? "# " : "#\n# Functions without a name:\n# ");
		buffer_add_percent(out, percent, 8);
		buffer_printf(out, "  %s  %s%s\n", function->dso->name, function->name,
			      buffer_string(&table->cell));
	}
}

static void print_field(struct table *table, size_t n, const struct row *row, bool last)
{
	const char *color = format_cell(table, table->columns[n].field, row);

	print_cell(table, &table->columns[n], buffer_string(&table->cell), color, last);
}

static void print_row(struct table *table, const struct row *row)
{
	const size_t indent = table->nr_levels ? slack_of(table) - LEVEL_INDENT * row->height : 0;
	struct buffer *out = &table->sink->text;

	if (!table->options->separator)
		buffer_add_repeated(out, ' ', 2 + indent);
	for (size_t n = 0; n < table->nr_columns - table->nr_levels; n++)
		print_field(table, n, row, n == table->nr_columns - 1);
	if (table->nr_levels) {
		buffer_add_repeated(out, ' ', slack_of(table));
		print_field(table, table->nr_columns - 1 - row->height, row, true);
	}
}

static struct error *print_event(struct table *table, struct call_graph_printer *graphs)
{
	const struct report_options *options = table->options;
	struct sink *sink = table->sink;

	choose_columns(table);
	if (!options->quiet) {
		print_totals(&sink->text, table->profile, table->event);
		if (!has_hints_in_rows(table))
			print_hints(table);
		print_headings(table);
	}
	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct row *row = &table->rows[i];

		if (!report_shows_row(options, row))
			continue;
		print_row(table, row);
		if (options->rows.visits && table->event->has_stacks && !row->height)
			TRY(call_graph_print(graphs, row, report_whole(options, table->event),
					     &sink->text));
		TRY(sink->drain(&sink->text));
	}
	buffer_add_char(&sink->text, '\n');
	return buffer_error(&table->cell);
}

static void print_losses(struct buffer *out, const struct profile *profile)
{
	struct note_gaps gaps = profile_gaps(profile);
	struct gap_texts texts = gaps_describe(&gaps);

	buffer_printf(out, "# Total Lost Samples: %" PRIu64 "\n", profile_lost_samples(profile));
	for (size_t i = 0; i < texts.nr; i++)
		buffer_printf(out, "# Incomplete: %s\n", texts.items[i]);
	buffer_add_string(out, "#\n");
}

static struct error *print_naming_advice(struct buffer *out, const struct profile *profile)
{
	struct nameless_binaries binaries;

	TRY(unnamed_find_binaries(profile, &binaries));
	for (size_t i = 0; i < binaries.nr; i++) {
		buffer_add_string(out, "# ");
		nameless_binary_describe(out, &binaries.items[i]);
		buffer_add_char(out, '\n');
	}
	return NULL;
}

struct error *report_print_table(struct sink *sink, const struct style *style,
				 const struct profile *profile,
				 const struct report_options *options)
{
	__cleanup(table_deinit) struct table table = {
		.sink = sink, .style = style, .options = options, .profile = profile
	};
	__cleanup(histogram_deinit) struct histogram histogram = {};
	__cleanup(call_graph_printer_deinit) struct call_graph_printer graphs = {
		.profile = profile,
		.options = &options->graph,
		.style = style,
	};
	size_t at = 0;

	TRY(histogram_init(&histogram, profile, &options->rows));
	if (options->rows.visits)
		TRY(call_graph_printer_init(&graphs));
	/* In a pager they are many screens away. */
	if (!options->quiet && style->columns && findings_count(&profile->findings))
		buffer_printf(&sink->text, "# Findings at the end: %zu\n",
			      findings_count(&profile->findings));
	if (!options->quiet) {
		TRY(print_naming_advice(&sink->text, profile));
		print_losses(&sink->text, profile);
	}

	for (u32 event = 0; event < profile->events.nr; event++) {
		table.event = &profile->events.items[event];
		table.rows = at < histogram.nr ? &histogram.items[at] : NULL;
		for (table.nr_rows = 0; at < histogram.nr && histogram.items[at].event == event;
		     at++)
			table.nr_rows++;
		if (profile_shows_event(profile, event))
			TRY(print_event(&table, &graphs));
	}
	if (!options->quiet)
		findings_render(&sink->text, style, &profile->findings);
	return NULL;
}
