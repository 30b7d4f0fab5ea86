/* A line for each finding and note, in the report's order: wrong results, then by gain. */
#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/finding_prose.h"
#include "lib/render/text/findings_text.h"
#include "lib/render/tui/overview.h"
#include "lib/symbol/display_name.h"

enum {
	KIND_COLUMNS = 13,
	SHARE_COLUMNS = 8,
	GAIN_COLUMNS = 7,
	MIN_SHOWN = 3,
	ID_OF_THE_REST = 2,
};

static void add_gain(struct buffer *out, const struct finding *finding)
{
	__cleanup_buffer struct buffer gain = {};

	if (finding->is_note)
		buffer_add_string(&gain, "note");
	else if (finding->saving.basis)
		finding_add_gain(&gain, finding);
	else
		buffer_add_string(&gain,
				  finding_kinds[finding->kind]->tone == TONE_WRONG ? "wrong" : "?");
	buffer_add_padded(out, buffer_string(&gain), GAIN_COLUMNS);
}

/* The user's own line says most. */
static const char *place_of(const struct finding *finding)
{
	if (finding_kinds[finding->kind]->scope == SCOPE_THREADS)
		return "";
	if (finding->python.nr)
		return finding->python.items->place.line->label;
	return *finding->srcline ? finding->srcline : finding->dso;
}

static void add_finding(struct browser *browser, const struct finding *finding)
{
	const struct style *style = &browser->style;
	struct buffer *out = &browser->sheet.text;

	buffer_add_string(out, "  ");
	color_begin(out, style, finding_color(finding));
	buffer_add_padded(out, finding_kind_name(finding->kind), -KIND_COLUMNS);
	color_end(out, style, finding_color(finding));
	buffer_add_percent(out, finding->percent, SHARE_COLUMNS);
	add_gain(out, finding);
	buffer_add_string(out, "  ");
	name_add_short(out, finding_subject(finding), style->columns / 3);
	buffer_printf(out, "%s%s", *place_of(finding) ? "  " : "", place_of(finding));
	if (finding_is_new(&browser->ages, finding))
		add_in_color(out, style, COLOR_BOLD, "  new");
	sheet_take(&browser->sheet,
		   (struct sheet_line){ .id = finding_id(finding),
					.is_minor = finding->is_note,
					.target = { finding_mark(finding), finding_subject(finding),
						    finding->address, finding->dso,
						    .finding = finding } });
}

static void add_faded(struct browser *browser)
{
	const struct finding_ages *ages = &browser->ages;
	struct buffer *out = &browser->sheet.text;

	vector_for_each(age, ages) {
		if (!finding_age_has_faded(ages, age))
			continue;
		color_begin(out, &browser->style, COLOR_DIM);
		buffer_printf(out, "  %-*s%*s  ", KIND_COLUMNS, finding_kind_name(age->kind),
			      SHARE_COLUMNS + GAIN_COLUMNS, "gone");
		name_add_short(out, age->subject, browser->style.columns / 3);
		color_end(out, &browser->style, COLOR_DIM);
		sheet_take_plain(&browser->sheet);
	}
}

static void add_heading(struct browser *browser, const struct findings *findings)
{
	struct buffer *out = &browser->sheet.text;

	color_begin(out, &browser->style, COLOR_BOLD);
	if (!findings)
		buffer_add_string(out, "Findings");
	else if (!findings_count(findings))
		buffer_add_string(out, "Findings: none");
	else
		buffer_printf(out, "%-*s%*s%*s  Where", KIND_COLUMNS + 2, "Findings", SHARE_COLUMNS,
			      "Share", GAIN_COLUMNS, "Gain");
	color_end(out, &browser->style, COLOR_BOLD);
	if (findings && findings->limits.nr)
		buffer_printf(out, "  (not judged in full%s)", browser->max_rows ? "" : ": i");
	sheet_take_heading(&browser->sheet);
}

static bool is_sought(struct browser *browser, const struct finding *finding)
{
	return search_finds(browser, finding_subject(finding)) ||
	       search_finds(browser, finding->dso) || search_finds(browser, place_of(finding)) ||
	       search_finds(browser, finding_kind_name(finding->kind));
}

/* They leave room for the functions. */
static void add_findings(struct browser *browser, const struct findings *findings)
{
	const size_t room = max(present_screen(browser)->view.height / 3, MIN_SHOWN);
	const bool is_open = browser->max_rows || fold_is_open(&browser->folds, ID_OF_THE_REST,
							       browser->folds.is_all_open);
	size_t nr = 0, seen = 0;

	vector_for_each(finding, findings)
		nr += is_sought(browser, finding);
	vector_for_each(finding, findings) {
		if (!is_sought(browser, finding))
			continue;
		if (++seen == room && nr > room && !browser->max_rows) {
			const enum fold_mark fold = fold_mark_of(true, is_open);

			buffer_printf(&browser->sheet.text, "%c %zu more", fold, nr - room + 1);
			sheet_take(&browser->sheet, (struct sheet_line){ .id = ID_OF_THE_REST,
									 .is_minor = true,
									 .target.fold = fold });
			if (!is_open)
				return;
		}
		add_finding(browser, finding);
	}
}

void overview_add_findings(struct browser *browser)
{
	const struct findings *findings = browser_findings(browser, NULL);

	add_heading(browser, findings);
	if (findings)
		add_findings(browser, findings);
	else
		browser_findings(browser, &browser->sheet);
	if (!zoom_narrows(&browser->zoom) && !browser->search.size)
		add_faded(browser);
}
