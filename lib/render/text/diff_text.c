#include "lib/render/text/diff_text.h"

#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/text/findings_text.h"
#include "lib/symbol/display_name.h"

static const char *const side_names[NR_SIDES] = { "A", "B" };

static bool measures_time(const struct comparison *comparison)
{
	return event_attr_is_clock(comparison->events[0]->attr);
}

static void format_amount(struct buffer *out, const struct comparison *comparison, u64 period)
{
	if (!measures_time(comparison)) {
		buffer_add_unsigned(out, period, 0);
		return;
	}
	buffer_add_fixed(out, (period + NSEC_PER_MSEC / 2) / NSEC_PER_MSEC, 3, 0);
	buffer_add_char(out, 's');
}

static void format_ratio(struct buffer *out, u64 a, u64 b)
{
	if (a && b)
		buffer_printf(out, "%.2fx", (double)b / a);
	else
		buffer_add_string(out, a ? "gone" : b ? "new" : "-");
}

enum diff_column {
	COLUMN_A,
	COLUMN_B,
	COLUMN_CHANGE,
	COLUMN_RATIO,
	COLUMN_WIDTH, /* the first that is aligned to the left */
	COLUMN_FINDINGS,
	COLUMN_DSO,
	COLUMN_SYM,
	NR_COLUMNS
};

/* "old->new" if the two differ; else the one that there is. */
static void format_transition(struct buffer *out, const char *a, const char *b)
{
	if (a && b && strcmp(a, b))
		buffer_printf(out, "%s->%s", a, b);
	else
		buffer_add_string(out, a ?: b ?: "");
}

static void format_widths(struct buffer *out, const struct comparison *comparison,
			  const struct function_side *sides)
{
	const char *names[NR_SIDES] = {};

	for (int side = 0; side < NR_SIDES; side++) {
		enum insn_width usual = width_mix_usual(&sides[side].widths);
		const char *none = profile_is_decoded(comparison->profiles[side]) ? "none" : "?";

		if (sides[side].dso)
			names[side] = usual ? insn_width_name(usual) : none;
	}
	if (width_mix_usual(&sides[0].widths) || width_mix_usual(&sides[1].widths))
		format_transition(out, names[0], names[1]);
	else
		buffer_add_char(out, '-');
}

static void format_findings(struct buffer *out, u64 a, u64 b)
{
	for_each_bit(kind, a | b) {
		buffer_printf(out, "%s%s%s", (a | b) & low_bits(kind) ? "," : "",
			      a & b & BIT(kind) ? "" :
			      a & BIT(kind)	? "-" :
						  "+",
			      finding_kind_name(kind));
	}
	if (!(a | b))
		buffer_add_char(out, '-');
}

/* Returns the cell's colour. */
static const char *format_cell(struct buffer *cell, const struct style *style,
			       const struct comparison *comparison,
			       const struct compared_function *function, enum diff_column column)
{
	const struct function_side *a = &function->sides[0], *b = &function->sides[1];
	bool slower = b->weight.period >= a->weight.period;

	cell->size = 0;
	switch (column) {
	case COLUMN_A:
	case COLUMN_B:
		format_amount(cell, comparison, function->sides[column].weight.period);
		return NULL;
	case COLUMN_CHANGE:
		buffer_add_char(cell, slower ? '+' : '-');
		format_amount(cell, comparison, compared_distance(function));
		if (percent_of(compared_distance(function), comparison->events[0]->all.period) < 5)
			return NULL;
		return slower ? COLOR_RED : COLOR_GREEN;
	case COLUMN_RATIO:
		format_ratio(cell, a->weight.period, b->weight.period);
		return NULL;
	case COLUMN_WIDTH:
		format_widths(cell, comparison, function->sides);
		return NULL;
	case COLUMN_FINDINGS:
		format_findings(cell, a->findings, b->findings);
		return b->findings & ~a->findings ? COLOR_RED :
		       a->findings & ~b->findings ? COLOR_GREEN :
						    NULL;
	case COLUMN_DSO:
		format_transition(cell, a->dso, b->dso);
		return NULL;
	default:
		if (a->name && b->name && strcmp(a->name, b->name))
			buffer_printf(cell, "%s->", a->name);
		name_add_short(cell, compared_name(function), style_name_size(style));
		return NULL;
	}
}

static void print_cell(struct buffer *out, enum diff_column column, const char *text, int width)
{
	buffer_add_string(out, column ? "  " : " ");
	buffer_add_padded(out, text,
			  column < COLUMN_WIDTH ? width :
			  column == COLUMN_SYM	? 0 :
						  -width);
}

static void print_functions(struct buffer *out, const struct style *style,
			    const struct comparison *comparison, double min_percent)
{
	const char *const headings[NR_COLUMNS] = {
		measures_time(comparison) ? "Time A" : "Count A",
		measures_time(comparison) ? "Time B" : "Count B",
		"Change",
		"Ratio",
		"Width",
		"Findings",
		"Shared Object",
		"Symbol",
	};
	__cleanup_buffer struct buffer cell = {};
	size_t widths[NR_COLUMNS];

	buffer_add_string(out, "#\n#");
	for (enum diff_column column = 0; column < NR_COLUMNS; column++) {
		widths[column] = strlen(headings[column]);
		vector_for_each(function, comparison) {
			if (column == COLUMN_SYM ||
			    !compared_is_shown(comparison, function, min_percent))
				continue;
			format_cell(&cell, style, comparison, function, column);
			widths[column] = max(widths[column], text_columns(buffer_string(&cell)));
		}
		print_cell(out, column, headings[column], widths[column]);
	}
	buffer_add_string(out, "\n#");
	for (enum diff_column column = 0; column < NR_COLUMNS; column++) {
		buffer_add_string(out, column ? "  " : " ");
		buffer_add_repeated(out, '.', widths[column]);
	}
	buffer_add_string(out, "\n#\n");

	vector_for_each(function, comparison) {
		if (!compared_is_shown(comparison, function, min_percent))
			continue;
		buffer_add_char(out, ' ');
		for (enum diff_column column = 0; column < NR_COLUMNS; column++) {
			const char *color = format_cell(&cell, style, comparison, function, column);

			color_begin(out, style, color);
			print_cell(out, column, buffer_string(&cell), widths[column]);
			color_end(out, style, color);
		}
		buffer_add_char(out, '\n');
	}
	out->failed |= cell.failed;
}

static void print_totals(struct buffer *out, const struct comparison *comparison, int side)
{
	const struct profile_event *event = comparison->events[side];
	struct gap_texts gaps = gaps_describe(&compared_recording(comparison, side)->totals.gaps);

	buffer_printf(out, "# %s: ", side_names[side]);
	buffer_add_printable(out, compared_recording(comparison, side)->name);
	buffer_add_string(out, ", ");
	format_amount(out, comparison, event->all.period);
	buffer_add_string(out, " of '");
	buffer_add_printable(out, event->name);
	buffer_printf(out, "' in %" PRIu64 " samples, %" PRIu64 " with vectors, %" PRIu64 " lost\n",
		      event->all.samples, event->vector_samples,
		      profile_lost_samples(comparison->profiles[side]));
	for (size_t i = 0; i < gaps.nr; i++)
		buffer_printf(out, "# %s is incomplete: %s\n", side_names[side], gaps.items[i]);
}

/* A finding that one side lacks may only have gone unjudged there, so its limits are shown too. */
static void print_findings(struct buffer *out, const struct style *style,
			   const struct comparison *comparison, int side)
{
	const struct findings *findings = &comparison->profiles[side]->findings;
	const struct finding *last = NULL;

	vector_for_each(finding, findings) {
		if (compared_finding_is_shared(comparison, side, finding))
			continue;
		if (!last || last->is_note != finding->is_note)
			buffer_printf(out, "\n# %s only in %s\n",
				      finding->is_note ? "Notes" : "Findings", side_names[side]);
		finding_render(out, style, finding, false);
		last = finding;
	}
	if (findings->nr_ignored)
		buffer_printf(out, "\n# Ignored in %s: %zu\n", side_names[side],
			      findings->nr_ignored);
	if (findings->limits.nr)
		buffer_printf(out, "\n# Not judged in full in %s\n", side_names[side]);
	finding_limits_render(out, style, findings);
}

void diff_print_table(struct buffer *out, const struct style *style,
		      const struct comparison *comparison, double min_percent)
{
	for (int side = 0; side < NR_SIDES; side++)
		print_totals(out, comparison, side);
	buffer_add_string(out, "# B against A: ");
	format_ratio(out, comparison->events[0]->all.period, comparison->events[1]->all.period);
	buffer_add_char(out, '\n');
	print_functions(out, style, comparison, min_percent);
	print_findings(out, style, comparison, 1);
	print_findings(out, style, comparison, 0);
}
