/* How many samples there are, and how they divide by width and by extension. */
#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/tui/overview.h"

struct portion {
	const char *name;
	u64 period;
};

static int compare_portions(const void *left, const void *right)
{
	const struct portion *a = left, *b = right;

	return compare(b->period, a->period) ?: strcmp(a->name, b->name);
}

static void add_portion(struct buffer *out, struct portion portion, u64 whole)
{
	if (!portion.period)
		return;
	buffer_printf(out, "  %s ", portion.name);
	add_overhead(out, &(struct style){}, portion.period, whole, 0);
}

/* The largest first, and together those that do not fit. The first of @portions is for none. */
static void add_portions(struct browser *browser, const char *label, struct portion *portions,
			 size_t nr)
{
	const size_t columns = browser->style.columns ?: SIZE_MAX;
	const char *rest = browser->table.profile.findings.lacks_code ? "none or unknown" : "none";
	struct portion others = { "others", 0 };
	struct buffer *out = &browser->sheet.text;
	const u64 whole = browser_whole(browser);

	add_in_color(out, &browser->style, COLOR_BOLD, label);
	qsort(portions + 1, nr - 1, sizeof(*portions), compare_portions);
	for (const size_t start = out->size;; out->size = start) {
		for (size_t i = 1; i < nr; i++)
			add_portion(out, portions[i], whole);
		add_portion(out, others, whole);
		add_portion(out, (struct portion){ rest, portions->period }, whole);
		if (strlen(label) + out->size - start <= columns || nr == 1)
			break;
		others.period += portions[--nr].period;
	}
	sheet_take_plain(&browser->sheet);
}

static void add_shares(struct browser *browser)
{
	struct portion widths[NR_WIDTHS], isas[NR_ISAS];

	for (int width = 0; width < NR_WIDTHS; width++)
		widths[width] = (struct portion){ insn_width_name(width), 0 };
	for (int isa = 0; isa < NR_ISAS; isa++)
		isas[isa] = (struct portion){ insn_isa_name(isa), 0 };
	vector_for_each(entry, &browser->table.profile.entries) {
		widths[entry->of.width].period += entry->weight.period;
		isas[entry->of.isa].period += entry->weight.period;
	}
	add_portions(browser, "Width", widths, NR_WIDTHS);
	add_portions(browser, "ISA  ", isas, NR_ISAS);
}

static void add_counts(struct browser *browser)
{
	const struct subject *subject = browser->explorer->subject;
	const struct profile_event *zoomed =
		&browser->table.profile.events.items[browser->zoom.event];
	const struct profile_event *event = browser_event(browser);
	const size_t nr_warnings = subject_count_warnings(subject);
	struct buffer *out = &browser->sheet.text;

	buffer_printf(out, "%" PRIu64, zoomed->matched.samples);
	if (event && event->all.samples != zoomed->matched.samples)
		buffer_printf(out, " of %" PRIu64, event->all.samples);
	buffer_add_string(out, zoomed->matched.samples == 1 ? " sample of " : " samples of ");
	buffer_add_printable(out, zoomed->name);
	if (!browser->zoom.span.last && !browser->filters)
		buffer_printf(out, " in %.1f s", (double)subject_duration(subject) / NSEC_PER_SEC);
	if (event && event->all.samples == zoomed->matched.samples)
		buffer_printf(out, ", %" PRIu64 " with registers", event->vector_samples);
	else if (event)
		buffer_add_string(out, browser->relative ? "; shares are of these" :
							   "; shares are of all");
	if (nr_warnings) {
		color_begin(out, &browser->style, COLOR_YELLOW);
		buffer_printf(out, "; %zu warning%s%s", nr_warnings, nr_warnings == 1 ? "" : "s",
			      browser->max_rows ? "" : " (i)");
		color_end(out, &browser->style, COLOR_YELLOW);
	}
	sheet_take_plain(&browser->sheet);
}

void overview_add_totals(struct browser *browser)
{
	if (browser->filters) {
		add_in_color(&browser->sheet.text, &browser->style, COLOR_BOLD ";" COLOR_MAGENTA,
			     "Filtered:");
		buffer_add_string(&browser->sheet.text, browser->filters);
		sheet_take_plain(&browser->sheet);
	}
	add_counts(browser);
	if (profile_is_decoded(&browser->table.profile) && browser->table.profile.entries.nr)
		add_shares(browser);
}
