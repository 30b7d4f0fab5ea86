#include "lib/render/text/report_table.h"

#include <inttypes.h>

#include "lib/analysis/profile/unnamed.h"
#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/text/call_graph.h"
#include "lib/render/text/findings_text.h"

enum {
	MAX_HINTED_ROWS = 10
};

enum figure {
	FIGURE_CHILDREN,
	FIGURE_SELF,
	FIGURE_SAMPLES,
	FIGURE_PERIOD,
	FIGURE_WIDTH,
	NR_FIGURES
};

/* Holds a figure of the row, or one of its sort keys. */
struct column {
	const char *heading;
	int width;
	enum figure figure;
	const struct sort_key *key;
};

struct table {
	struct sink *sink;
	const struct style *style;
	const struct report_options *options;
	const struct profile *profile;
	const struct profile_event *event;
	const struct row *rows;
	size_t nr_rows;
	struct column columns[NR_FIGURES + NR_SORT_KEYS];
	size_t nr_columns;
	struct buffer cell;
};

static void table_deinit(struct table *table)
{
	buffer_deinit(&table->cell);
}

/* Appends "  (AVX2 u8, under encode)" if @row is of one function, and that has hints. */
static bool add_hints(struct buffer *out, const struct table *table, const struct row *row)
{
	const struct profile *profile = row->source.profile;
	const struct function *function = profile_function(profile, row->source.place);

	if (!function_has_hints(function) || !sort_order_has(&table->options->rows.order, SORT_SYM))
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

	source.max_name_size = style_name_size(table->style);
	key->format(&table->cell, &source);
	if (key == &sort_keys[SORT_SYM] && has_hints_in_rows(table))
		add_hints(&table->cell, table, row);
}

/* Returns the cell's colour. */
static const char *format_cell(struct table *table, const struct column *column,
			       const struct row *row)
{
	struct buffer *cell = &table->cell;
	double percent;

	cell->size = 0;
	if (column->key) {
		format_key(table, column->key, row);
		return NULL;
	}
	if (column->figure == FIGURE_WIDTH) {
		width_mix_format(cell, &row->widths);
		return NULL;
	}
	if (column->figure == FIGURE_SAMPLES || column->figure == FIGURE_PERIOD) {
		buffer_add_unsigned(
			cell,
			column->figure == FIGURE_SAMPLES ? row->self.samples : row->self.period, 0);
		return NULL;
	}
	percent = percent_of(column->figure == FIGURE_SELF ? row->self.period : row->total.period,
			     report_whole(table->options, table->event));
	buffer_add_percent(cell, percent, 0);
	return percent_color(percent);
}

static void add_column(struct table *table, struct column column)
{
	column.width = max(column.width, (int)strlen(column.heading));
	for (size_t i = 0; i < table->nr_rows; i++) {
		int width;

		if (!report_shows_row(table->options, &table->rows[i]))
			continue;
		format_cell(table, &column, &table->rows[i]);
		width = text_columns(buffer_string(&table->cell));
		column.width = max(column.width, width);
	}
	table->columns[table->nr_columns++] = column;
}

static void choose_columns(struct table *table)
{
	const struct report_options *options = table->options;
	bool children = options->rows.children && table->event->has_stacks;

	table->nr_columns = 0;
	if (children)
		add_column(table, (struct column){ "Children", 8, FIGURE_CHILDREN, NULL });
	add_column(table, (struct column){ children ? "Self" : "Overhead", 8, FIGURE_SELF, NULL });
	if (options->show_samples)
		add_column(table, (struct column){ "Samples", 12, FIGURE_SAMPLES, NULL });
	if (options->show_period)
		add_column(table, (struct column){ "Period", 12, FIGURE_PERIOD, NULL });
	if (options->show_width)
		add_column(table, (struct column){ "Width", 0, FIGURE_WIDTH, NULL });
	sort_order_for_each(key, &options->rows.order)
		add_column(table, (struct column){ .heading = (*key)->heading, .key = *key });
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

static void print_cell(struct table *table, size_t n, const char *text, const char *color)
{
	const struct column *column = &table->columns[n];
	const char *separator = table->options->separator;
	struct buffer *out = &table->sink->text;
	bool last = n == table->nr_columns - 1;

	color_begin(out, table->style, color);
	if (separator)
		print_separated(out, text, separator);
	else
		buffer_add_padded(out, text,
				  !column->key ? column->width :
				  last	       ? 0 :
						 -column->width);
	color_end(out, table->style, color);
	buffer_add_string(out, last ? "\n" : separator ?: "  ");
}

static void print_headings(struct table *table)
{
	struct buffer *out = &table->sink->text;

	buffer_add_string(out, "#\n# ");
	for (size_t n = 0; n < table->nr_columns; n++)
		print_cell(table, n, table->columns[n].heading, NULL);
	if (table->options->separator)
		return;
	buffer_add_char(out, '#');
	for (size_t n = 0; n < table->nr_columns; n++) {
		buffer_add_string(out, n ? "  " : " ");
		buffer_add_repeated(
			out, '.',
			min(table->columns[n].width, n == table->nr_columns - 1 ? 40 : INT32_MAX));
	}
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

static void print_row(struct table *table, const struct row *row)
{
	if (!table->options->separator)
		buffer_add_string(&table->sink->text, "  ");
	for (size_t n = 0; n < table->nr_columns; n++) {
		const char *color = format_cell(table, &table->columns[n], row);

		print_cell(table, n, buffer_string(&table->cell), color);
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
		if (options->rows.visits && table->event->has_stacks)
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
