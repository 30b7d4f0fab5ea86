/*
 * From the top of the terminal: the title, the zoom if there is one, the sheet, the pane if
 * there is one, and a line for a prompt, a message or the keys.
 */
#include "lib/base/text.h"
#include "lib/render/tui/screen.h"
#include "lib/symbol/display_name.h"

#define LIVE_HINTS "q quit  f freeze  w save  Enter open  / search  s sort  o output"

enum {
	MIN_ROWS_FOR_PANE = 16,
	MAX_PANE_ROWS = 20,
};

static int pane_rows(struct browser *browser)
{
	if (!browser->live || !present_screen(browser)->type->compose_pane ||
	    browser->rows < MIN_ROWS_FOR_PANE)
		return 0;
	return min(browser->rows / 3, MAX_PANE_ROWS);
}

static int first_row_of_sheet(const struct browser *browser)
{
	return 1 + zoom_narrows(&browser->zoom);
}

struct error *browser_lay_out(struct browser *browser)
{
	const struct screen_size size = terminal_size();
	struct screen *screen = present_screen(browser);
	size_t height;

	browser->rows = size.rows;
	height = max(size.rows - first_row_of_sheet(browser) - pane_rows(browser) - 1, 1);
	if (browser->style.columns != (unsigned int)size.columns || screen->view.height != height)
		browser->is_composed = false;
	browser->style.columns = size.columns;
	screen->view.height = height;
	TRY(browser_compose_sheet(browser));

	sheet_clear(&browser->pane);
	if (pane_rows(browser) && browser->explorer->subject)
		TRY(screen->type->compose_pane(browser));
	return buffer_error(&browser->pane.text);
}

static void add_state(struct buffer *out, const struct browser *browser)
{
	const struct live_state *live = browser->live;

	if (explorer_owes(browser->explorer))
		buffer_printf(out, "reading %.0f%%", explorer_percent());
	else if (live)
		buffer_add_string(out, live->is_frozen ? "frozen" : live->ending ?: "live");
}

static void add_source_name(struct buffer *out, const struct browser *browser)
{
	const struct subject *subject = browser->explorer->subject;

	buffer_add_string(out, browser->live ? "xperf top: " : "xperf report: ");
	buffer_add_printable(out,
			     browser->live ? browser->live->name : subject->inputs.items->path);
	if (!browser->live && subject->inputs.nr > 1)
		buffer_printf(out, " and %zu more", subject->inputs.nr - 1);
}

static void paint_title(struct browser *browser)
{
	const struct screen *screen = present_screen(browser);
	__cleanup_buffer struct buffer title = {}, state = {}, line = {};
	size_t room;

	if (browser->nr_screens == 1)
		add_source_name(&title, browser);
	else
		buffer_printf(&title, "%s%s", screen->type->name, screen->name ? " of " : "");
	if (screen->name)
		name_add_short(&title, screen->name, style_name_size(&browser->style));
	add_state(&state, browser);
	room = browser->style.columns - min(state.size + 2, browser->style.columns);
	buffer_add_fitted(&line, buffer_string(&title), room);
	buffer_printf(&line, " %s", buffer_string(&state));
	terminal_paint(0, buffer_string(&line), 0, true);
}

static const char *name_of_thread(const struct profile *profile, s32 tid)
{
	vector_for_each(thread, &profile->timeline.threads) {
		if (thread->tid == tid)
			return thread->comm;
	}
	return "no samples";
}

static void paint_zoom(struct browser *browser)
{
	const struct zoom *zoom = &browser->zoom;
	__cleanup_buffer struct buffer line = {};
	const char *separator = " ";

	if (!zoom_narrows(zoom) || !browser->explorer->subject)
		return;
	add_in_color(&line, &browser->style, COLOR_BOLD ";" COLOR_MAGENTA, "Zoom:");
	if (zoom->has_tid) {
		buffer_printf(&line, " thread %d (%s)", zoom->tid,
			      name_of_thread(&browser->table.profile, zoom->tid));
		separator = ", ";
	}
	if (zoom->span.last) {
		buffer_add_string(&line, separator);
		add_elapsed(&line, zoom->span.first);
		buffer_add_string(&line, " to ");
		/* A slice ends a nanosecond before the next. */
		add_elapsed(&line, zoom->span.last + (zoom->span.last % 10 == 9));
		separator = ", ";
	}
	if (zoom->dso)
		buffer_printf(&line, "%s%s", separator, zoom->dso);
	terminal_paint(1, buffer_string(&line), 0, false);
}

/* The cursor has a mark as well, for terminals and eyes that miss reverse video. */
static void paint_sheet(struct browser *browser)
{
	const struct viewport *view = &present_screen(browser)->view;
	const struct sheet *sheet = &browser->sheet;

	for (size_t row = 0; row < view->height && view->top + row < sheet->nr; row++) {
		const size_t line = viewport_line_in(view, sheet, row);
		const bool is_selected = &sheet->items[line] == viewport_line(view, sheet);
		const int at = first_row_of_sheet(browser) + (int)row;

		terminal_paint(at, sheet_text(sheet, line), view->shift, is_selected);
		if (is_selected)
			terminal_mark(at);
	}
}

static void paint_pane(struct browser *browser)
{
	const int nr = pane_rows(browser), first = browser->rows - 1 - nr;

	for (int row = 0; row < nr && (size_t)row < browser->pane.nr; row++)
		terminal_paint(first + row, sheet_text(&browser->pane, row),
			       row ? present_screen(browser)->view.shift : 0, !row);
}

static void add_more_mark(struct buffer *line, struct browser *browser)
{
	const struct viewport *view = &present_screen(browser)->view;
	const size_t end = line->size + strlen(" more");

	if (view->top + view->height < browser->sheet.nr && end < browser->style.columns)
		buffer_printf(line, "%*s more", (int)(browser->style.columns - end - 1), "");
}

static void paint_last_line(struct browser *browser)
{
	struct prompt *prompt = &browser->prompt;
	__cleanup_buffer struct buffer line = {};
	size_t excess = 0;

	if (prompt->label) {
		buffer_add_string(&line, prompt->label);
		if (prompt->fallback)
			buffer_printf(&line, " (%s)", prompt->fallback);
		buffer_add_string(&line, ": ");
		buffer_add_printable(&line, buffer_string(&prompt->text));
		buffer_add_char(&line, '_');
		excess = text_columns(buffer_string(&line));
		excess -= min(excess, browser->style.columns - 1);
	} else if (browser->message.size) {
		buffer_add_string(&line, buffer_string(&browser->message));
	} else {
		buffer_printf(&line, "? keys  %s",
			      browser->live && browser->nr_screens == 1 ?
				      LIVE_HINTS :
				      present_screen(browser)->type->hints);
		add_more_mark(&line, browser);
	}
	terminal_paint(browser->rows - 1, buffer_string(&line), (int)excess, true);
}

void browser_paint(struct browser *browser)
{
	terminal_begin_frame();
	paint_sheet(browser);
	paint_pane(browser);
	paint_zoom(browser);
	paint_title(browser);
	paint_last_line(browser);
	terminal_end_frame();
}
