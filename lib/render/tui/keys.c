/* The keys that work on every screen, and the way of any key to its action. */
#include <limits.h>
#include <wchar.h>
#include <wctype.h>

#include "lib/base/text.h"
#include "lib/render/tui/screen.h"

enum {
	SHIFT_STEP = 16
};

static struct error *move_cursor(struct browser *browser, int key)
{
	struct viewport *view = &present_screen(browser)->view;
	const struct sheet *sheet = &browser->sheet;

	if (key == PRESS_UP || key == 'k' || key == PRESS_DOWN || key == 'j')
		viewport_step(view, sheet, key == PRESS_UP || key == 'k' ? -1 : 1);
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN || key == ' ')
		viewport_turn_page(view, sheet, key == PRESS_PAGE_UP ? -1 : 1);
	else if (key == PRESS_LEFT || key == PRESS_RIGHT)
		view->shift = max(view->shift + (key == PRESS_LEFT ? -SHIFT_STEP : SHIFT_STEP), 0);
	else
		viewport_move_to_end(view, sheet, key == PRESS_HOME || key == 'g' ? -1 : 1);
	return NULL;
}

const struct key_binding moving_keys[] = {
	{ { PRESS_UP, PRESS_DOWN, 'k', 'j' }, "Up Down k j", "a line", move_cursor },
	{ { PRESS_PAGE_UP, PRESS_PAGE_DOWN, ' ' }, "PgUp PgDn Space", "a page", move_cursor },
	{ { PRESS_HOME, PRESS_END, 'g', 'G' },
	  "Home End g G",
	  "to the start or the end",
	  move_cursor },
	{ { PRESS_LEFT, PRESS_RIGHT }, "Left Right", "along lines that are too long", move_cursor },
	{},
};

/* On the first screen, the search goes first and the span of time last. */
static struct error *go_back(struct browser *browser, int key __maybe_unused)
{
	struct zoom *zoom = &browser->zoom;

	if (browser->nr_screens > 1) {
		browser_leave(browser);
		return NULL;
	}
	if (browser->search.size)
		browser->search.size = 0;
	else if (zoom->dso)
		zoom->dso = NULL;
	else if (zoom->has_tid)
		zoom->has_tid = false;
	else if (zoom->span.last)
		zoom->span = (struct filter_range){};
	else
		browser_say(browser, "This is the first screen; q quits.");
	browser_recount(browser);
	return NULL;
}

static struct error *quit(struct browser *browser, int key)
{
	browser->has_quit = key != 'q' || browser->nr_screens == 1;
	browser->nr_screens = 1;
	browser->is_composed = false;
	return NULL;
}

static struct error *open_screen(struct browser *browser, int key)
{
	const struct screen_type *type = key == 'T' ? &time_screen :
					 key == 'i' ? &facts_screen :
					 key == 'o' ? &output_screen :
						      &help_screen;

	/* A span counts from the first sample on show. */
	if (browser->live && key == 'T')
		browser->live->is_frozen = true;
	if (present_screen(browser)->type != type)
		return browser_enter(browser, (struct screen){ .type = type });
	browser_leave(browser);
	return NULL;
}

static struct error *redraw(struct browser *browser __maybe_unused, int key __maybe_unused)
{
	terminal_distrust();
	return NULL;
}

static struct error *freeze(struct browser *browser, int key __maybe_unused)
{
	browser->live->is_frozen ^= true;
	if (!browser->live->is_frozen && browser->zoom.span.last) {
		browser->zoom.span = (struct filter_range){};
		browser_recount(browser);
	}
	return NULL;
}

static struct error *save_as(struct browser *browser, const char *text)
{
	const struct subject *subject = browser->explorer->subject;
	const char *home = text_starts_with(text, "~/") ? getenv("HOME") : NULL;
	__cleanup_buffer struct buffer path = {};
	struct error *err;

	buffer_printf(&path, "%s%s", home ?: "", text + !!home);
	TRY(buffer_error(&path));
	if (!subject) {
		browser_say(browser, "There are no samples yet.");
		return NULL;
	}
	err = subject_save(subject, buffer_string(&path));
	if (err)
		browser_say(browser, "%s", err->message);
	else
		browser_say(browser, "Saved %zu sample%s as '%s'.", subject->profile.timeline.nr,
			    subject->profile.timeline.nr == 1 ? "" : "s", text);
	error_destroy(err);
	return NULL;
}

static struct error *save(struct browser *browser, int key __maybe_unused)
{
	browser_prompt(browser, "Save as", save_as);
	browser->prompt.fallback = browser->live->output_name;
	return NULL;
}

const struct key_binding common_keys[] = {
	{ { PRESS_ESCAPE, PRESS_BACKSPACE },
	  "Escape",
	  "go back; on the first screen, undo the search or a zoom",
	  go_back },
	{ { 'q' }, "q", "go to the first screen; there, quit", quit },
	{ { 'Q', PRESS_INTERRUPT }, "Q Ctrl-C", "quit", quit },
	{ { 'T' }, "T", "zoom to a span of time", open_screen },
	{ { 'i' }, "i", "show the warnings, what was not judged, and the header", open_screen },
	{ { '?', 'h', PRESS_HELP }, "? h F1", "show these keys", open_screen },
	{ { PRESS_REDRAW }, "Ctrl-L", "draw the screen anew", redraw },
	{},
};

const struct key_binding live_keys[] = {
	{ { 'f' }, "f", "freeze what is on show, or go live again", freeze },
	{ { 'w' }, "w", "write the samples on show to a recording", save },
	{ { 'l', 'L' }, "l L", "change the type of the lanes", change_lane_type },
	{ { 'o' }, "o", "show what the command has printed", open_screen },
	{},
};

static void erase_character(struct buffer *text)
{
	const u8 continuation_mask = 0xc0, continuation = 0x80;

	while (text->size && (text->data[--text->size] & continuation_mask) == continuation)
		;
}

static void add_character(struct buffer *text, int key)
{
	char bytes[MB_LEN_MAX];
	const int size = key < PRESS_UP && iswprint(key) ? wctomb(bytes, key) : 0;

	buffer_add(text, bytes, max(size, 0));
}

static struct error *edit_prompt(struct browser *browser, int key)
{
	struct prompt *prompt = &browser->prompt;
	__cleanup_free char *copy = NULL;
	const char *text;

	if (key == PRESS_ESCAPE || key == PRESS_ERASE_ALL)
		prompt->text.size = 0;
	else if (key == PRESS_BACKSPACE)
		erase_character(&prompt->text);
	else
		add_character(&prompt->text, key);
	if (key == PRESS_ENTER || key == PRESS_ESCAPE)
		prompt->label = NULL;
	if (prompt->is_incremental ? key == PRESS_ENTER : key != PRESS_ENTER)
		return NULL;
	TRY(buffer_error(&prompt->text));
	copy = strdup(buffer_string(&prompt->text));
	if (!copy)
		return &error_no_memory;
	text = text_trim(copy);
	return prompt->accept(browser, *text ? text : prompt->fallback ?: "");
}

static const struct key_binding *find_in(const struct key_binding *bindings, int key)
{
	for (const struct key_binding *binding = bindings; binding && binding->act; binding++) {
		array_for_each(bound, binding->keys) {
			if (key && *bound == key)
				return binding;
		}
	}
	return NULL;
}

static const struct key_binding *find_binding(struct browser *browser, int key)
{
	const struct key_binding *const tables[] = {
		browser->explorer->subject ? present_screen(browser)->type->keys : NULL,
		browser->live ? live_keys : NULL,
		common_keys,
		moving_keys,
	};
	const struct key_binding *binding = NULL;

	array_for_each(table, tables)
		binding = binding ?: find_in(*table, key);
	return binding;
}

static struct error *obey(struct browser *browser, int key)
{
	const struct key_binding *binding = find_binding(browser, key);

	browser->message.size = 0;
	if (browser->prompt.label)
		return edit_prompt(browser, key);
	if (binding)
		return binding->act(browser, key);
	browser_say(browser, "That key does nothing here; ? lists the keys.");
	return NULL;
}

static bool has_way_out(const struct browser *browser)
{
	vector_for_each(key, &browser->typed) {
		if (find_in(common_keys, *key))
			return true;
	}
	return false;
}

/* Keys that were typed ahead are meant for lines that may still be on their way. */
struct error *browser_compose(struct browser *browser)
{
	for (;;) {
		int key;

		TRY(browser_lay_out(browser));
		if (!browser->typed.nr || browser->has_quit ||
		    (browser->awaits_lines && !has_way_out(browser)))
			return NULL;
		key = browser->typed.items[0];
		memmove(browser->typed.items, browser->typed.items + 1,
			--browser->typed.nr * sizeof(key));
		TRY(obey(browser, key));
	}
}

struct error *browser_press(struct browser *browser, int key)
{
	return vector_append(&browser->typed, key);
}
