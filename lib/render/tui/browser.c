/* The state of a browser, and what all its screens draw on. */
#include "lib/base/clock.h"
#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/text/paragraph.h"
#include "lib/render/tui/screen.h"

struct error *browser_create(struct explorer *explorer, const struct browser_options *options,
			     struct browser **ret)
{
	const struct sort_order by_function = { { &sort_keys[SORT_DSO], &sort_keys[SORT_SYM] }, 2 };

	*ret = malloc(sizeof(**ret));
	if (!*ret)
		return &error_no_memory;
	**ret = (struct browser){
		.explorer = explorer,
		.live = options->live,
		.filters = options->filters,
		.style.color = true,
		.zoom.event =
			explorer->subject ? profile_main_event(&explorer->subject->profile) : 0,
		.given_order = options->order,
		.sorting = { .order = options->order.nr ? options->order : by_function,
			     .only_named = options->only_named,
			     .children = options->children,
			     .sort_by_self = true },
		.relative = options->relative,
		.shows_samples = options->shows_samples,
		.min_percent = options->min_percent,
		.screens = { { .type = &overview_screen } },
		.nr_screens = 1,
	};
	return NULL;
}

static void tabulation_deinit(struct tabulation *table)
{
	call_folds_deinit(&table->calls);
	histogram_deinit(&table->rows);
	zoomed_profile_deinit(&table->profile);
	*table = (struct tabulation){};
}

void browser_destroy(struct browser *browser)
{
	if (!browser)
		return;
	tabulation_deinit(&browser->table);
	finding_ages_deinit(&browser->ages);
	folds_deinit(&browser->folds.chosen);
	sheet_deinit(&browser->sheet);
	sheet_deinit(&browser->pane);
	buffer_deinit(&browser->search);
	buffer_deinit(&browser->sought);
	buffer_deinit(&browser->prompt.text);
	buffer_deinit(&browser->message);
	vector_deinit(&browser->typed);
	intern_table_deinit(&browser->names);
	free(browser);
}

void browser_recount(struct browser *browser)
{
	browser->table.is_current = browser->is_composed = false;
}

void browser_refresh(struct browser *browser)
{
	const struct explorer *explorer = browser->explorer;

	browser->is_composed = false;
	if (!explorer->subject || browser->table.subject != explorer->nr_subjects)
		browser_recount(browser);
}

static struct error *tabulate(struct browser *browser)
{
	const struct profile *whole = &browser->explorer->subject->profile;
	struct histogram_options options = browser->sorting;
	struct tabulation *table = &browser->table;

	if (browser->live && table->subject != browser->explorer->nr_subjects)
		TRY(finding_ages_update(&browser->ages, &whole->findings, clock_now()));
	tabulation_deinit(table);
	TRY(zoom_count(&browser->zoom, whole, &table->profile));
	table->profile.shows_woven = !browser->shows_native_stacks;
	options.visits = true;
	options.children &= sort_order_has(&options.order, SORT_SYM);
	TRY(histogram_init(&table->rows, &table->profile, &options));
	table->subject = browser->explorer->nr_subjects;
	table->is_current = true;
	return NULL;
}

struct error *browser_compose_sheet(struct browser *browser)
{
	struct screen *screen = present_screen(browser);

	if (browser->is_composed)
		return NULL;
	sheet_clear(&browser->sheet);
	explorer_forget_topics(browser->explorer);
	browser->is_composed = true;
	browser->awaits_lines = false;
	if (!browser->explorer->subject)
		return NULL;
	if (!browser->table.is_current)
		TRY(tabulate(browser));
	TRY(screen->type->compose(browser));
	viewport_settle(&screen->view, &browser->sheet);
	return buffer_error(&browser->sheet.text);
}

struct error *browser_print(struct browser *browser, const struct style *style, size_t max_rows,
			    struct buffer *out)
{
	browser->style = *style;
	browser->max_rows = max_rows;
	TRY(browser_compose_sheet(browser));
	for (size_t line = 0; line < browser->sheet.nr; line++)
		buffer_printf(out, "%s\n", sheet_text(&browser->sheet, line));
	return NULL;
}

bool browser_has_quit(const struct browser *browser)
{
	return browser->has_quit;
}

bool browser_holds_still(const struct browser *browser)
{
	return (browser->live && browser->live->is_frozen) ||
	       (browser->prompt.label && !browser->prompt.is_incremental);
}

const struct target *selected_target(struct browser *browser)
{
	static const struct target nothing;
	const struct sheet_line *line =
		viewport_line(&present_screen(browser)->view, &browser->sheet);

	return line ? &line->target : &nothing;
}

struct error *browser_keep_name(struct browser *browser, const char **name)
{
	u32 id;

	TRY(intern_string(&browser->names, *name, &id));
	*name = interned_string(&browser->names, id);
	return NULL;
}

/* A screen of a kind that is open already takes the place of that one. */
struct error *browser_enter(struct browser *browser, struct screen screen)
{
	size_t nr = 1;

	if (screen.name)
		TRY(browser_keep_name(browser, &screen.name));
	while (nr < min(browser->nr_screens, MAX_SCREENS - 1) &&
	       browser->screens[nr].type != screen.type)
		nr++;
	screen.view.height = present_screen(browser)->view.height;
	browser->screens[nr] = screen;
	browser->nr_screens = nr + 1;
	browser->is_composed = false;
	return NULL;
}

void browser_leave(struct browser *browser)
{
	browser->nr_screens -= browser->nr_screens > 1;
	browser->is_composed = false;
}

void browser_say(struct browser *browser, const char *format, ...)
{
	__cleanup_buffer struct buffer text = {};
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	browser->message.size = 0;
	buffer_add_printable(&browser->message, buffer_string(&text));
}

void browser_prompt(struct browser *browser, const char *label,
		    struct error *(*accept)(struct browser *browser, const char *text))
{
	struct prompt *prompt = &browser->prompt;

	*prompt = (struct prompt){ label, prompt->text, .accept = accept };
	prompt->text.size = 0;
}

const struct study *browser_study(struct browser *browser, struct sheet *sheet, struct topic topic)
{
	__cleanup_buffer struct buffer text = {};
	const struct study *study;

	topic.zoom = browser->zoom;
	study = explorer_ask(browser->explorer, &topic);
	if (study && !study->failure)
		return study;
	browser->awaits_lines |= !study && sheet == &browser->sheet && browser->nr_screens > 1;
	if (!sheet)
		return NULL;
	buffer_add_printable(&text, study ? study->failure->message : "(reading)");
	paragraph_add(&sheet->text, &browser->style, &text);
	sheet_take_plain(sheet);
	return NULL;
}

const struct findings *browser_findings(struct browser *browser, struct sheet *sheet)
{
	const struct study *study;

	if (!zoom_narrows(&browser->zoom))
		return &browser->explorer->subject->profile.findings;
	study = browser_study(browser, sheet, (struct topic){ .kind = STUDY_FINDINGS });
	return study ? &study->judged.findings : NULL;
}

const struct profile_event *browser_event(struct browser *browser)
{
	const struct study *study;

	if (zoom_knows_totals(&browser->zoom, &browser->explorer->subject->profile))
		return &browser->table.profile.events.items[browser->zoom.event];
	study = browser_study(browser, NULL, (struct topic){ .kind = STUDY_FINDINGS });
	return study ? &study->judged.events.items[browser->zoom.event] : NULL;
}

u64 browser_whole(struct browser *browser)
{
	const struct profile_event *event;

	if (browser->relative)
		return browser->table.profile.events.items[browser->zoom.event].matched.period;
	event = browser_event(browser);
	return event ? event->all.period : 0;
}

void add_overhead(struct buffer *out, const struct style *style, u64 period, u64 whole, int width)
{
	const double percent = percent_of(period, whole);

	if (!whole && period) {
		buffer_add_padded(out, "...", width);
		return;
	}
	color_begin(out, style, percent_color(percent));
	buffer_add_percent(out, percent, width);
	color_end(out, style, percent_color(percent));
}

void add_elapsed(struct buffer *out, u64 nanoseconds)
{
	buffer_add_seconds(out, nanoseconds);
	buffer_add_string(out, " s");
}
