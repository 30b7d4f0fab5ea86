/* A function's loops, and its findings in full. */
#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/render/loop_view.h"
#include "lib/render/text/annotation_text.h"
#include "lib/render/text/findings_text.h"
#include "lib/render/tui/screen.h"

enum {
	ID_OF_ALL = 1,
	MAX_LOOPS_FIRST = 3,
};

struct loop_order {
	VECTOR(const struct loop *);
};

static void loop_order_deinit(struct loop_order *order)
{
	vector_deinit(order);
}

static int compare_loops(const void *left, const void *right)
{
	const struct loop *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(b->own_samples, a->own_samples) ?: compare(a->number, b->number);
}

static u64 id_of_loop(const struct loop *loop)
{
	return hash_integer(flow_loop_address(loop->graph, loop->number));
}

/* The instruction that the user came for, if it is there; else the hottest. */
static u64 address_in(const struct annotated_function *function, const struct loop *loop,
		      u64 wanted)
{
	const struct annotated_insn *hottest = NULL;

	vector_for_each(insn, &function->insns) {
		if (survey_loop_at(function->survey, insn->address) != loop)
			continue;
		if (insn->address == wanted)
			return wanted;
		hottest = !hottest || insn->samples > hottest->samples ? insn : hottest;
	}
	return hottest ? hottest->address : 0;
}

static void add_loop(struct browser *browser, const struct annotated_function *function,
		     const struct loop *loop)
{
	const struct source_line *line = flow_loop_line(loop->graph, loop->number);
	const u64 address = address_in(function, loop, present_screen(browser)->address);
	struct buffer *out = &browser->sheet.text;

	add_overhead(out, &browser->style, loop->own_samples, function->samples, 8);
	buffer_printf(out, "  loop 0x%" PRIx64 "%s", flow_loop_address(loop->graph, loop->number),
		      line->path ? " at " : "");
	source_line_add(out, line);
	buffer_add_string(out, ": ");
	loop_describe_work(out, loop);
	sheet_take_choice(&browser->sheet, id_of_loop(loop), (struct target){ .address = address });
}

/* The one that the user came for is the first. */
static struct error *order_loops(const struct screen *screen,
				 const struct annotated_function *function,
				 struct loop_order *loops)
{
	const struct loop *wanted;

	if (!function->survey || !function->survey->nr)
		return NULL;
	wanted = survey_loop_at(function->survey, screen->address);
	vector_for_each(loop, function->survey) {
		if (loop_is_shown(loop))
			TRY(vector_append(loops, loop));
	}
	vector_sort(loops, compare_loops);
	vector_for_each(loop, loops) {
		if (*loop == wanted) {
			memmove(loops->items + 1, loops->items,
				(loop - loops->items) * sizeof(*loop));
			loops->items[0] = wanted;
		}
	}
	return NULL;
}

static void add_loops(struct browser *browser, const struct annotated_function *function,
		      const char *title, const struct loop *const *loops, size_t nr)
{
	add_in_color(&browser->sheet.text, &browser->style, COLOR_BOLD, title);
	sheet_take_plain(&browser->sheet);
	for (size_t i = 0; i < nr; i++)
		add_loop(browser, function, loops[i]);
}

static bool has_findings(struct browser *browser)
{
	const struct findings *findings = browser_findings(browser, NULL);

	for (size_t i = 0; findings && i < findings->nr; i++) {
		if (finding_mark(&findings->items[i]) == present_screen(browser)->function)
			return true;
	}
	return false;
}

static void add_finding(struct browser *browser, const struct finding *finding)
{
	struct sheet *sheet = &browser->sheet;

	sheet_add_gap(sheet);
	finding_render_body(&sheet->text, &browser->style, finding, false);
	sheet_take_choice(sheet, finding_id(finding),
			  (struct target){ .address = finding->address });
}

/* The one that the user came for is the first. */
static void add_findings(struct browser *browser)
{
	const struct findings *findings = browser_findings(browser, NULL);
	const struct screen *screen = present_screen(browser);
	bool is_there = !screen->finding;

	if (!findings)
		return;
	vector_for_each(finding, findings) {
		if (finding_id(finding) == screen->finding) {
			add_finding(browser, finding);
			is_there = true;
		}
	}
	if (!is_there) {
		buffer_add_string(&browser->sheet.text,
				  "\nThe samples on show do not have that finding.");
		sheet_take_plain(&browser->sheet);
	}
	vector_for_each(finding, findings) {
		if (screen->function && finding_mark(finding) == screen->function &&
		    finding_id(finding) != screen->finding)
			add_finding(browser, finding);
	}
}

/* Many loops would push the findings out of sight, so the lesser ones come after those. */
static struct error *compose(struct browser *browser)
{
	__cleanup(loop_order_deinit) struct loop_order loops = {};
	const struct screen *screen = present_screen(browser);
	const struct annotated_function *function =
		screen->function ? browser_listing(browser) : NULL;
	struct sheet *sheet = &browser->sheet;
	size_t nr_first = 0;

	if (function) {
		TRY(order_loops(screen, function, &loops));
		nr_first = has_findings(browser) ? min(loops.nr, MAX_LOOPS_FIRST) : loops.nr;
		annotation_render_heading(&sheet->text, &browser->style, function);
		sheet_take_plain(sheet);
		add_loops(browser, function,
			  loops.nr ? "Loops, with their share of the function outside inner loops" :
			  function->insns.items->insn.length ? "No loop has samples" :
							       "Its code is not at hand",
			  loops.items, nr_first);
		buffer_add_string(&sheet->text, "          all instructions");
		sheet_take_choice(sheet, ID_OF_ALL, (struct target){ .address = screen->address });
	}
	add_findings(browser);
	if (nr_first < loops.nr) {
		sheet_add_gap(sheet);
		add_loops(browser, function, "Other loops", loops.items + nr_first,
			  loops.nr - nr_first);
	}
	return NULL;
}

static struct error *open_listing(struct browser *browser, int key __maybe_unused)
{
	const struct screen *from = present_screen(browser);

	if (!from->function) {
		browser_say(browser, "This is of a whole thread, not of one function.");
		return NULL;
	}
	return browser_enter(
		browser,
		(struct screen){ &listing_screen, .function = from->function, .name = from->name,
				 .address = selected_target(browser)->address ?: from->address });
}

static const struct key_binding keys[] = {
	{ { PRESS_ENTER, 'a' },
	  "Enter a",
	  "go to the instructions of a loop or a finding",
	  open_listing },
	{},
};

const struct screen_type loops_screen = { "Loops and findings", "Enter instructions  Esc back",
					  compose, .keys = keys };
