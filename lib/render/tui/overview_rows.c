/* The report's table, with each row's callers and callees folded under it. */
#include "lib/analysis/profile/unnamed.h"
#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/tui/overview.h"

enum {
	SHARE_COLUMNS = 8,
	CALLS_INDENT = 4,
	MIN_NAME_SIZE = 30,
	/* Later rows may have their cells cut. */
	MEASURED_ROWS = 500,
};

/* As in the report, a row with less gets no call graph unless it is asked for by itself. */
static const double MIN_PERCENT_TO_UNFOLD = 0.5;

struct row_lines {
	struct browser *browser;
	const struct sort_order *order;
	const struct findings *findings; /* or NULL */
	u64 whole;
	bool has_calls;
	bool has_children;
	int width_columns; /* 0 if a key shows the width */
	size_t key_columns[NR_SORT_KEYS];
	size_t max_name_size;
	struct buffer cell;
};

static void row_lines_deinit(struct row_lines *lines)
{
	buffer_deinit(&lines->cell);
}

static const char *format_key(struct row_lines *lines, const struct sort_key *key,
			      const struct row *row, size_t max_name_size)
{
	struct cell_source source = row->source;

	source.max_name_size = max_name_size;
	lines->cell.size = 0;
	key->format(&lines->cell, &source);
	return buffer_string(&lines->cell);
}

/* 0 if the search does not find it. */
static u64 identify(struct row_lines *lines, const struct row *row)
{
	bool is_sought = false;
	u64 id = 0;

	sort_order_for_each(key, lines->order) {
		const char *cell = format_key(lines, *key, row, 0);

		is_sought |= search_finds(lines->browser, cell);
		id = hash_combine(id, hash_string(cell));
	}
	/* Static functions share their names. */
	if (sort_order_has(lines->order, SORT_SYM)) {
		const struct function *function =
			profile_function(row->source.profile, row->source.place);

		id = hash_combine(id, function->symbol ? function->symbol->key : 0);
	}
	return is_sought ? id ?: 1 : 0;
}

static const char *format_widths(struct row_lines *lines, const struct row *row)
{
	lines->cell.size = 0;
	width_mix_format(&lines->cell, &row->widths);
	return buffer_string(&lines->cell);
}

static void measure_widths(struct row_lines *lines, const struct histogram *rows)
{
	if (sort_order_has(lines->order, SORT_WIDTH))
		return;
	lines->width_columns = strlen("scalar");
	for (size_t i = 0; i < min(rows->nr, MEASURED_ROWS); i++) {
		const int width = (int)strlen(format_widths(lines, &rows->items[i]));

		lines->width_columns = max(lines->width_columns, width);
	}
}

/* The last key has the rest of the line. */
static void measure_keys(struct row_lines *lines, const struct histogram *rows)
{
	const size_t columns = lines->browser->style.columns;
	const size_t limit = columns ? columns / (2 * lines->order->nr) : SIZE_MAX;
	size_t used =
		2 +
		(1 + lines->has_children + lines->browser->shows_samples) * (SHARE_COLUMNS + 1) +
		lines->width_columns + 2;

	for (size_t n = 0; n + 1 < lines->order->nr; n++) {
		const struct sort_key *key = lines->order->keys[n];
		size_t widest = 0;

		for (size_t i = 0; i < min(rows->nr, MEASURED_ROWS); i++) {
			const size_t width =
				text_columns(format_key(lines, key, &rows->items[i], 0));

			widest = max(widest, width);
		}
		lines->key_columns[n] = max(min(widest, limit), strlen(key->heading));
		used += lines->key_columns[n] + 2;
	}
	lines->max_name_size =
		columns ? max(columns - min(used + strlen("[.] "), columns), MIN_NAME_SIZE) : 0;
}

static void add_key_cell(struct row_lines *lines, size_t n, const char *text)
{
	struct buffer *out = &lines->browser->sheet.text;

	buffer_add_string(out, "  ");
	if (n + 1 < lines->order->nr)
		buffer_add_fitted(out, text, lines->key_columns[n]);
	else
		buffer_add_string(out, text);
}

static void add_heading(struct row_lines *lines)
{
	struct browser *browser = lines->browser;
	struct buffer *out = &browser->sheet.text;

	color_begin(out, &browser->style, COLOR_BOLD);
	if (lines->has_children)
		buffer_printf(out, " %*s", SHARE_COLUMNS, "Children");
	buffer_printf(out, " %*s", SHARE_COLUMNS, lines->has_children ? "Self" : "Overhead");
	if (browser->shows_samples)
		buffer_printf(out, " %*s", SHARE_COLUMNS, "Samples");
	if (lines->width_columns)
		buffer_printf(out, " %*s", lines->width_columns, "Width");
	for (size_t n = 0; n < lines->order->nr; n++)
		add_key_cell(lines, n, lines->order->keys[n]->heading);
	color_end(out, &browser->style, COLOR_BOLD);
	if (browser->search.size) {
		buffer_add_string(out, "  with '");
		buffer_add_printable(out, buffer_string(&browser->search));
		buffer_add_char(out, '\'');
	}
	sheet_take_heading(&browser->sheet);
}

/* What was found in it; and for one without a name, what it seems to be. */
static void add_remarks(struct row_lines *lines, const struct row *row, const struct target *target)
{
	const struct function *function = profile_function(row->source.profile, row->source.place);
	struct browser *browser = lines->browser;
	struct buffer *out = &browser->sheet.text;

	if (!sort_order_has(lines->order, SORT_SYM) || function_is_inlined(function) ||
	    browser->max_rows)
		return;
	for (size_t i = 0; lines->findings && row->self.samples && i < lines->findings->nr; i++) {
		const struct finding *finding = &lines->findings->items[i];

		if (finding->is_note ||
		    finding->function != (function->symbol ? function->symbol->key : 0) ||
		    finding_mark(finding) != target->function)
			continue;
		color_begin(out, &browser->style, finding_color(finding));
		buffer_printf(out, "  [%s]", finding_kind_name(finding->kind));
		color_end(out, &browser->style, finding_color(finding));
	}
	if (!function_has_hints(function))
		return;
	buffer_add_string(out, "  (");
	unnamed_add_hints(out, row->source.profile, function, lines->max_name_size);
	buffer_add_char(out, ')');
}

static struct target target_of_row(const struct row_lines *lines, const struct row *row)
{
	struct target target = target_of_place(row, row->source.place);
	const struct sort_order *order = lines->order;

	if (sort_order_has(order, SORT_SRCLINE) || sort_order_has(order, SORT_ADDRESS) ||
	    sort_order_has(order, SORT_LOOP))
		target.address =
			row->source.profile->places.items[row->source.place].location->address;
	else if (!sort_order_has(order, SORT_SYM))
		target = (struct target){ .row = row,
					  .dso = sort_order_has(order, SORT_DSO) ? target.dso :
										   NULL };
	return target;
}

static struct error *add_row(struct row_lines *lines, const struct row *row, u64 id)
{
	struct browser *browser = lines->browser;
	const struct call_folds_view view = { &browser->style, &browser->folds, lines->whole,
					      CALLS_INDENT };
	const bool is_large = percent_of(row->total.period, lines->whole) >= MIN_PERCENT_TO_UNFOLD;
	struct target target = target_of_row(lines, row);
	struct buffer *out = &browser->sheet.text;

	target.fold = fold_mark_of(
		lines->has_calls && !browser->max_rows,
		fold_is_open(&browser->folds, id, browser->folds.is_all_open && is_large));
	buffer_add_char(out, (char)target.fold);
	if (lines->has_children) {
		add_overhead(out, &browser->style, row->total.period, lines->whole, SHARE_COLUMNS);
		buffer_add_char(out, ' ');
	}
	add_overhead(out, &browser->style, row->self.period, lines->whole, SHARE_COLUMNS);
	if (browser->shows_samples)
		buffer_add_unsigned(out, row->self.samples, SHARE_COLUMNS + 1);
	if (lines->width_columns)
		buffer_printf(out, " %*s", lines->width_columns, format_widths(lines, row));
	for (size_t n = 0; n < lines->order->nr; n++)
		add_key_cell(lines, n,
			     format_key(lines, lines->order->keys[n], row, lines->max_name_size));
	add_remarks(lines, row, &target);
	sheet_take_choice(&browser->sheet, id, target);
	if (target.fold != FOLD_OPEN)
		return NULL;
	return call_folds_add(&browser->table.calls, &browser->sheet, &view, row, id);
}

struct error *overview_add_rows(struct browser *browser)
{
	const struct tabulation *table = &browser->table;
	__cleanup(row_lines_deinit) struct row_lines lines = {
		.browser = browser,
		.order = &browser->sorting.order,
		.findings = browser_findings(browser, NULL),
		.whole = browser_whole(browser),
		.has_calls = table->profile.events.items[browser->zoom.event].has_stacks &&
			     sort_order_has(&browser->sorting.order, SORT_SYM),
	};
	size_t nr = 0;

	lines.has_children = lines.has_calls && browser->sorting.children;
	measure_widths(&lines, &table->rows);
	measure_keys(&lines, &table->rows);
	add_heading(&lines);
	vector_for_each(row, &table->rows) {
		const bool is_large =
			100.0 * row->total.period >= browser->min_percent * lines.whole;
		const u64 id = is_large ? identify(&lines, row) : 0;

		if (id)
			TRY(add_row(&lines, row, id));
		if (id && ++nr == browser->max_rows)
			break;
	}
	if (!nr) {
		buffer_add_string(&browser->sheet.text,
				  table->rows.nr ? "  No row passes." : "  There are no samples.");
		sheet_take_plain(&browser->sheet);
	}
	return buffer_error(&lines.cell);
}
