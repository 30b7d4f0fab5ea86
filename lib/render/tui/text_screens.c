/* The screens that are only to be read: the keys, the facts of the recording, a command's output.
 */
#include "lib/analysis/profile/unnamed.h"
#include "lib/base/text.h"
#include "lib/render/text/findings_text.h"
#include "lib/render/text/header_text.h"
#include "lib/render/text/paragraph.h"
#include "lib/render/tui/screen.h"

enum {
	KEY_COLUMNS = 17
};

static void add_section(struct browser *browser, const char *title)
{
	if (browser->sheet.nr)
		sheet_add_gap(&browser->sheet);
	add_in_color(&browser->sheet.text, &browser->style, COLOR_BOLD, title);
	sheet_take_heading(&browser->sheet);
}

static void add_keys(struct browser *browser, const char *title, const struct key_binding *keys)
{
	add_section(browser, title);
	for (const struct key_binding *key = keys; key->act; key++)
		buffer_printf(&browser->sheet.text, " %-*s%s\n", KEY_COLUMNS, key->names,
			      key->help);
	sheet_take_plain(&browser->sheet);
}

/* Those of the screen that the user came from are the first. */
static struct error *compose_help(struct browser *browser)
{
	static const struct screen_type *const types[] = { &overview_screen, &loops_screen,
							   &listing_screen, &samples_screen,
							   &time_screen };
	const struct screen_type *from = present_screen(browser)[-1].type;

	array_for_each(type, types) {
		if (*type == from)
			add_keys(browser, from->name, from->keys);
	}
	if (browser->live)
		add_keys(browser, "Live", live_keys);
	add_keys(browser, "Anywhere", common_keys);
	add_keys(browser, "To move", moving_keys);
	array_for_each(type, types) {
		if (*type != from)
			add_keys(browser, (*type)->name, (*type)->keys);
	}
	return NULL;
}

static struct error *add_warnings(struct browser *browser)
{
	const struct subject *subject = browser->explorer->subject;
	__cleanup_buffer struct buffer text = {};
	struct nameless_binaries nameless;

	add_section(browser, subject->warnings.size ? "Warnings" : "Warnings: none");
	for (size_t at = 0; at < subject->warnings.size; at++) {
		if (subject->warnings.data[at] == '\n')
			paragraph_add(&browser->sheet.text, &browser->style, &text);
		else
			buffer_add_char(&text, subject->warnings.data[at]);
	}
	sheet_take_plain(&browser->sheet);
	TRY(unnamed_find_binaries(&subject->profile, &nameless));
	if (nameless.nr)
		add_section(browser, "Names that are missing");
	for (size_t i = 0; i < nameless.nr; i++) {
		nameless_binary_describe(&text, &nameless.items[i]);
		paragraph_add(&browser->sheet.text, &browser->style, &text);
	}
	sheet_take_plain(&browser->sheet);
	return NULL;
}

static struct error *compose_facts(struct browser *browser)
{
	const struct findings *findings = browser_findings(browser, NULL);
	struct sheet *sheet = &browser->sheet;

	TRY(add_warnings(browser));
	if (findings && (findings->limits.nr || findings->nr_ignored)) {
		add_section(browser, "Not judged in full");
		finding_limits_render(&sheet->text, &browser->style, findings);
		if (findings->nr_ignored)
			buffer_printf(&sheet->text, "  Left out by --ignore: %zu.",
				      findings->nr_ignored);
		sheet_take_plain(sheet);
	}
	vector_for_each(input, &browser->explorer->subject->profile.inputs) {
		add_section(browser, "Header");
		header_print(&sheet->text, input->recording);
		sheet_take_plain(sheet);
	}
	return NULL;
}

/* The length of the terminal's control sequence at @text, roughly; or 0. */
static size_t control_size(const char *text)
{
	const bool has_parameters = text[0] && text[1] == '[';
	size_t size = 1 + has_parameters;

	if (text[0] != '\033')
		return 0;
	while (text[size] >= ' ' && text[size] < (has_parameters ? '@' : '0'))
		size++;
	return size + !!text[size];
}

/* What a terminal would leave of it, if it did no more than return the carriage. */
static void add_output_line(struct buffer *out, const char *text)
{
	const size_t start = out->size;

	for (size_t size; *text; text += size ?: 1) {
		size = control_size(text);
		if (size)
			continue;
		size = text_printable_char(text);
		if (*text == '\r' && text[strspn(text, "\r")])
			out->size = start;
		else if (*text != '\r')
			buffer_add(out, size ? text : *text == '\t' ? " " : "?", size ?: 1);
	}
	buffer_add_char(out, '\n');
}

/* It follows the end, until the user scrolls away from there. */
static struct error *compose_output(struct browser *browser)
{
	struct screen *screen = present_screen(browser);
	const struct live_state *live = browser->live;
	__cleanup_buffer struct buffer output = {};
	struct sheet *sheet = &browser->sheet;

	live->add_output(&output, live->context);
	if (!output.size)
		buffer_add_string(&output, "Nothing has been printed.");
	for (size_t at = 0; at < output.size; at++)
		output.data[at] = output.data[at] ?: '?';
	buffer_add_char(&output, '\0');
	TRY(buffer_error(&output));
	for (char *rest = output.data; rest && *rest;)
		add_output_line(&sheet->text, strsep(&rest, "\n"));
	sheet_take_plain(sheet);
	if (screen->view.top + screen->view.height >= screen->number)
		screen->view.top = sheet->nr;
	screen->number = sheet->nr;
	return NULL;
}

#define READING_HINTS "Up Down Space scroll  Esc back"

const struct screen_type help_screen = { "Keys", READING_HINTS, .compose = compose_help };
const struct screen_type facts_screen = { "About the recording", READING_HINTS,
					  .compose = compose_facts };
const struct screen_type output_screen = { "Output", READING_HINTS, .compose = compose_output };
