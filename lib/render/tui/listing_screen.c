/* A function's instructions and source, as xperf annotate lists them. */
#include <inttypes.h>

#include "lib/render/text/annotation_text.h"
#include "lib/render/tui/screen.h"

static void listing_marks_deinit(struct listing_marks *marks)
{
	vector_deinit(marks);
}

const struct annotated_function *browser_listing(struct browser *browser)
{
	const struct study *study = browser_study(
		browser, &browser->sheet,
		(struct topic){ STUDY_LISTING, .function = present_screen(browser)->function });

	if (!study || study->listing.nr)
		return study ? study->listing.items : NULL;
	buffer_add_string(&browser->sheet.text,
			  "No sample on show is in this function's own code.");
	sheet_take_plain(&browser->sheet);
	return NULL;
}

/* The next hottest after @line, or before it; the hottest if there is none. */
static size_t find_by_heat(const struct sheet *sheet, size_t line, int direction)
{
	const u64 heat = line < sheet->nr ? sheet->items[line].target.number : 0;
	size_t hottest = sheet->nr, best = sheet->nr;

	for (size_t i = 0; i < sheet->nr; i++) {
		const u64 samples = sheet->items[i].target.number;

		if (!samples)
			continue;
		if (hottest == sheet->nr || samples > sheet->items[hottest].target.number)
			hottest = i;
		if (!heat || (compare(heat, samples) ?: compare(i, line)) != direction)
			continue;
		if (best == sheet->nr || (compare(samples, sheet->items[best].target.number) ?:
						  compare(best, i)) == direction)
			best = i;
	}
	return best < sheet->nr ? best : hottest;
}

static void place_cursor(struct screen *screen, const struct sheet *sheet)
{
	size_t line = 0;

	while (line < sheet->nr &&
	       (!screen->address || sheet->items[line].target.address != screen->address))
		line++;
	viewport_move_to(&screen->view, sheet,
			 line < sheet->nr ? line : find_by_heat(sheet, line, 1));
	screen->is_placed = true;
}

static struct error *compose(struct browser *browser)
{
	__cleanup(listing_marks_deinit) struct listing_marks marks = {};
	const struct annotated_function *function = browser_listing(browser);
	struct screen *screen = present_screen(browser);
	struct sheet_line line = { .is_heading = true };
	struct sheet *sheet = &browser->sheet;

	if (!function)
		return NULL;
	annotation_render(
		&sheet->text, &browser->style,
		&(struct listing_options){ .no_source = browser->hides_source, .marks = &marks },
		function);
	vector_for_each(mark, &marks) {
		sheet_take_up_to(sheet, mark->start, line);
		line = (struct sheet_line){ .id = hash_integer(mark->insn->address + 1),
					    .target = { .address = mark->insn->address,
							.number = mark->insn->samples } };
	}
	sheet_take(sheet, line);
	if (!screen->is_placed)
		place_cursor(screen, sheet);
	return NULL;
}

/* A timer's sample lands after the instruction that took the time, and shows that one too. */
static struct error *open_samples(struct browser *browser, int key __maybe_unused)
{
	const struct screen *from = present_screen(browser);
	const struct sheet *sheet = &browser->sheet;
	size_t line = from->view.cursor;

	if (!viewport_line(&from->view, sheet))
		return NULL;
	while (line < sheet->nr && !sheet->items[line].target.number)
		line++;
	if (line == sheet->nr) {
		browser_say(browser,
			    "No sample is at this instruction or after it; H goes to the hottest.");
		return NULL;
	}
	if (line != from->view.cursor)
		browser_say(browser,
			    "0x%" PRIx64 " has no samples; these are of the next that has.",
			    selected_target(browser)->address);
	return browser_enter(browser,
			     (struct screen){ &samples_screen, .function = from->function,
					      .name = from->name,
					      .address = sheet->items[line].target.address });
}

static struct error *go_by_heat(struct browser *browser, int key)
{
	struct viewport *view = &present_screen(browser)->view;
	const struct sheet *sheet = &browser->sheet;

	viewport_move_to(view, sheet,
			 find_by_heat(sheet, key == 'H' ? sheet->nr : view->cursor,
				      key == PRESS_BACK_TAB ? -1 : 1));
	return NULL;
}

/* A line of source stands for the instruction after it. */
static struct error *find_next(struct browser *browser, int key __maybe_unused)
{
	struct viewport *view = &present_screen(browser)->view;
	const char *wanted = buffer_string(&browser->sought);
	const struct sheet *sheet = &browser->sheet;

	for (size_t n = 1; *wanted && n <= sheet->nr; n++) {
		size_t line = (view->cursor + n) % sheet->nr;

		if (!strcasestr(sheet_text(sheet, line), wanted))
			continue;
		while (line + 1 < sheet->nr && !sheet->items[line].id)
			line++;
		viewport_move_to(view, sheet, line);
		return NULL;
	}
	browser_say(browser, *wanted ? "No line has '%s'." : "Type / and what to look for%s.",
		    wanted);
	return NULL;
}

static struct error *find_first(struct browser *browser, const char *text)
{
	browser->sought.size = 0;
	buffer_add_string(&browser->sought, text);
	return find_next(browser, 0);
}

static struct error *search(struct browser *browser, int key __maybe_unused)
{
	browser_prompt(browser, "Find", find_first);
	return NULL;
}

static struct error *toggle_source(struct browser *browser, int key __maybe_unused)
{
	browser->hides_source ^= true;
	browser->is_composed = false;
	return NULL;
}

static const struct key_binding keys[] = {
	{ { PRESS_ENTER },
	  "Enter",
	  "show the samples that were taken there, with their lanes",
	  open_samples },
	{ { 'H', PRESS_TAB, PRESS_BACK_TAB },
	  "H Tab",
	  "go to the hottest instruction, or the next hottest",
	  go_by_heat },
	{ { '/' }, "/", "find some text", search },
	{ { 'n' }, "n", "find it again", find_next },
	{ { 's' }, "s", "hide or show the text of the source", toggle_source },
	{},
};

const struct screen_type listing_screen = { "Instructions",
					    "Enter samples  Tab next hottest  / find  Esc back",
					    compose, .keys = keys };
