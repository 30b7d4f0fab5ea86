/* The first screen, and where its keys lead. */
#include "lib/render/tui/overview.h"

DEFINE_INTEGER_MAP(periods_by_tid, u64);

static void add_gap_if_room(struct browser *browser)
{
	const size_t roomy = 18;

	if (present_screen(browser)->view.height >= roomy)
		sheet_add_gap(&browser->sheet);
}

static struct error *compose(struct browser *browser)
{
	overview_add_totals(browser);
	add_gap_if_room(browser);
	overview_add_findings(browser);
	add_gap_if_room(browser);
	return overview_add_rows(browser);
}

/* The newest sample of the selected function. */
static struct error *compose_pane(struct browser *browser)
{
	const struct target *target = selected_target(browser);
	const bool has_registers =
		browser->table.profile.events.items[browser->zoom.event].vector_samples;
	struct sheet *pane = &browser->pane;
	const struct study *study;

	if (!target->function || !has_registers) {
		buffer_add_string(&pane->text,
				  has_registers ?
					  "Select a function to see its lanes." :
					  "Lanes: no sample on show has the vector registers");
		sheet_take_plain(pane);
		return NULL;
	}
	study = browser_study(browser, pane,
			      (struct topic){ STUDY_SAMPLES, .function = target->function,
					      .address = ANY_VECTOR_WORK });
	if (!study)
		return NULL;
	if (study->samples.nr) {
		buffer_add_string(&pane->text, "Lanes: ");
		TRY(add_kept_sample(&pane->text, browser, *vector_last(&study->samples),
				    REGS_BRIEF));
	} else {
		buffer_add_string(
			&pane->text,
			"Lanes: no sample with registers caught this function at vector work");
	}
	sheet_take_plain(pane);
	return NULL;
}

static struct error *toggle_fold(struct browser *browser, int key __maybe_unused)
{
	struct viewport *view = &present_screen(browser)->view;
	const struct sheet_line *line = viewport_line(view, &browser->sheet);
	bool *is_open;

	if (!line || !target_folds(&line->target)) {
		browser_say(
			browser, "%s",
			browser->table.profile.events.items[browser->zoom.event].has_stacks ?
				"Nothing is folded here." :
				"These samples have no callers; record with -g or --call-graph dwarf.");
		return NULL;
	}
	is_open = folds_get(&browser->folds.chosen, line->id);
	if (!is_open)
		return &error_no_memory;
	*is_open = line->target.fold != FOLD_OPEN;
	view->cursor_id = line->id;
	browser->is_composed = false;
	return NULL;
}

static struct error *set_all_folds(struct browser *browser, int key)
{
	folds_deinit(&browser->folds.chosen);
	browser->folds = (struct fold_state){ .is_all_open = key == 'E' };
	browser->is_composed = false;
	return NULL;
}

static struct error *find_busiest_thread(const struct row *row, s32 *ret)
{
	__cleanup(periods_by_tid_deinit) struct periods_by_tid periods = {};
	u64 most = 0;

	vector_for_each(visit, &row->visits) {
		const struct profile_entry *entry =
			&row->source.profile->entries.items[visit->entry];
		u64 *period = periods_by_tid_get(&periods, (u32)entry->of.tid);

		if (!period)
			return &error_no_memory;
		*period += entry->weight.period;
		if (*period >= most)
			*ret = entry->of.tid;
		most = max(most, *period);
	}
	return NULL;
}

static struct error *zoom_to_thread(struct browser *browser, int key __maybe_unused)
{
	const struct target *target = selected_target(browser);
	struct zoom *zoom = &browser->zoom;

	if (target->finding)
		zoom->tid = target->finding->evidence.tid;
	else if (target->row)
		TRY(find_busiest_thread(target->row, &zoom->tid));
	zoom->has_tid = !zoom->has_tid && (target->finding || target->row);
	browser_recount(browser);
	return NULL;
}

static struct error *zoom_to_binary(struct browser *browser, int key __maybe_unused)
{
	const char *name = browser->zoom.dso ? NULL : selected_target(browser)->dso;

	if (name)
		TRY(browser_keep_name(browser, &name));
	else if (!browser->zoom.dso)
		browser_say(browser, "This line is not of one binary.");
	browser->zoom.dso = name;
	browser_recount(browser);
	return NULL;
}

/* A row that sums over functions. */
static struct error *open_sum(struct browser *browser)
{
	struct sort_order *order = &browser->sorting.order;
	const bool is_of_thread = order->nr == 1 && sort_order_has(order, SORT_TID);
	const bool is_of_binary = order->nr == 1 && sort_order_has(order, SORT_DSO);

	if (is_of_thread && !browser->zoom.has_tid)
		TRY(zoom_to_thread(browser, 0));
	if (is_of_binary && !browser->zoom.dso)
		TRY(zoom_to_binary(browser, 0));
	if (is_of_thread)
		*order = (struct sort_order){ { &sort_keys[SORT_DSO] }, 1 };
	order->keys[order->nr++] = &sort_keys[SORT_SYM];
	browser_recount(browser);
	present_screen(browser)->view = (struct viewport){};
	return NULL;
}

static struct error *open_function(struct browser *browser, int key)
{
	const struct target *target = selected_target(browser);

	if (key == 'a' && !target->function) {
		browser_say(browser, "This line is not of a function with machine code.");
		return NULL;
	}
	return browser_enter(
		browser,
		(struct screen){ key == 'a' ? &listing_screen : &loops_screen,
				 .function = target->function, .name = target->name,
				 .address = target->address,
				 .finding = target->finding ? finding_id(target->finding) : 0 });
}

static struct error *open_line(struct browser *browser, int key)
{
	const struct target *target = selected_target(browser);

	if (target->function || target->finding)
		return open_function(browser, key);
	if (target->row && !sort_order_has(&browser->sorting.order, SORT_SYM))
		return open_sum(browser);
	return target_folds(target) ? toggle_fold(browser, key) : NULL;
}

static struct error *set_search(struct browser *browser, const char *text)
{
	browser->search.size = 0;
	buffer_add_string(&browser->search, text);
	present_screen(browser)->view = (struct viewport){};
	browser->is_composed = false;
	return buffer_error(&browser->search);
}

static struct error *search(struct browser *browser, int key __maybe_unused)
{
	browser_prompt(browser, "Show lines with", set_search);
	browser->prompt.is_incremental = true;
	return set_search(browser, "");
}

static struct error *choose_order(struct browser *browser, int key __maybe_unused)
{
	return browser_enter(browser, (struct screen){ .type = &sort_screen });
}

static struct error *toggle_figures(struct browser *browser, int key)
{
	*(key == 'F' ? &browser->relative : &browser->shows_samples) ^= true;
	browser->is_composed = false;
	return NULL;
}

static struct error *toggle_python(struct browser *browser, int key __maybe_unused)
{
	browser->shows_native_stacks ^= true;
	browser_say(browser, "Stacks have %s.",
		    browser->shows_native_stacks ? "the interpreter's own frames" :
						   "Python's frames, where there are any");
	browser_recount(browser);
	return NULL;
}

static struct error *switch_event(struct browser *browser, int key)
{
	const size_t nr = browser->table.profile.events.nr;

	if (nr == 1)
		browser_say(browser, "There is no other event.");
	browser->zoom.event = (browser->zoom.event + (key == PRESS_TAB ? 1 : nr - 1)) % nr;
	browser_recount(browser);
	return NULL;
}

static const struct key_binding keys[] = {
	{ { PRESS_ENTER }, "Enter", "open a finding or a function, with its loops", open_line },
	{ { 'a' }, "a", "annotate: go straight to its instructions", open_function },
	{ { '+', '-', 'e', 'c' },
	  "+ - e c",
	  "fold its callers and callees open, or closed",
	  toggle_fold },
	{ { 'E', 'C' }, "E C", "open all folds, or close them", set_all_folds },
	{ { '/' }, "/", "show only the lines that have some text", search },
	{ { 's' }, "s", "sort by total, binary, thread, source line, width ...", choose_order },
	{ { 'd' }, "d", "zoom to its binary, or out again", zoom_to_binary },
	{ { 't' }, "t", "zoom to its busiest thread, or out again", zoom_to_thread },
	{ { 'F' }, "F", "show shares of the zoom, or of all samples", toggle_figures },
	{ { 'n' }, "n", "show or hide the numbers of samples", toggle_figures },
	{ { 'p' }, "p", "in stacks, show Python's frames or the interpreter's", toggle_python },
	{ { PRESS_TAB, PRESS_BACK_TAB }, "Tab", "show the next event", switch_event },
	{},
};

const struct screen_type overview_screen = {
	"First screen", "q quit  Enter open  + calls  / search  s sort  t d T zoom",
	compose,	compose_pane,
	keys,
};
