/* The samples at one instruction, as xperf regs shows them. The screen's number is the first. */
#include <inttypes.h>

#include "lib/analysis/findings/detect.h"
#include "lib/render/tui/screen.h"

/* In the order of the key, after each register's own. */
static const enum lane_type lane_types[] = { LANE_F32, LANE_F64, LANE_F16, LANE_BF16, LANE_I8,
					     LANE_U8,  LANE_I16, LANE_U16, LANE_I32,  LANE_U32,
					     LANE_I64, LANE_U64, LANE_NONE };

struct window_finder {
	struct disassembler disassembler;
	struct insn_window_cache windows;
};

static struct window_finder window_finder_of(const struct browser *browser)
{
	const struct profile *profile = &browser->explorer->subject->profile;

	return (struct window_finder){ .disassembler.arch =
					       session_arch(profile->inputs.items->session) };
}

static void window_finder_deinit(struct window_finder *finder)
{
	insn_window_cache_deinit(&finder->windows);
	disassembler_deinit(&finder->disassembler);
}

static struct error *find_window(struct window_finder *finder, const struct kept_sample *sample,
				 const struct insn_window **ret)
{
	return insn_window_find(&finder->windows, &finder->disassembler, sample->at.location,
				&sample->at.sample, ret);
}

struct error *add_kept_sample(struct buffer *out, const struct browser *browser,
			      const struct kept_sample *sample, enum regs_extent extent)
{
	__cleanup(window_finder_deinit) struct window_finder finder = window_finder_of(browser);
	const struct subject *subject = browser->explorer->subject;
	const struct recording *recording = subject->profile.inputs.items->recording;
	const struct reg_set shown = recording_shown_regs(recording);
	const struct typing_options options = {
		.arch = finder.disassembler.arch,
		.wanted = recording->has_shown_regs ? &shown : NULL,
		.force_type = browser->lane_choice,
		.type = browser->lane_choice ? lane_types[browser->lane_choice - 1] : LANE_NONE,
	};
	const struct regs_view view = { &options, browser->style, extent,
					.no_inline = subject->options.no_inline };
	const struct insn_window *window;
	struct typed_regs typed;

	TRY(find_window(&finder, sample, &window));
	typed_regs_take(&options, window, &sample->at.sample, &typed);
	regs_view_render(out, &view, &sample->at, sample->python, &typed);
	return NULL;
}

static const struct study *study_of_screen(struct browser *browser, struct sheet *sheet)
{
	const struct screen *screen = present_screen(browser);

	return browser_study(browser, sheet,
			     (struct topic){ STUDY_SAMPLES, .function = screen->function,
					     .address = screen->address });
}

static void add_heading(struct browser *browser, const struct study *study)
{
	const struct screen *screen = present_screen(browser);
	struct buffer *out = &browser->sheet.text;

	color_begin(out, &browser->style, COLOR_BOLD);
	buffer_printf(out, "Sample %zu of %s%zu with registers at 0x%" PRIx64 "; lanes: %s",
		      screen->number + 1, study->has_more_samples ? "the first " : "",
		      study->samples.nr, screen->address,
		      browser->lane_choice ? lane_type_name(lane_types[browser->lane_choice - 1]) :
					     "auto");
	color_end(out, &browser->style, COLOR_BOLD);
	sheet_take_heading(&browser->sheet);
}

static struct error *compose(struct browser *browser)
{
	struct screen *screen = present_screen(browser);
	struct sheet *sheet = &browser->sheet;
	const struct study *study = study_of_screen(browser, sheet);

	if (!study)
		return NULL;
	if (!study->samples.nr || !window_finder_of(browser).disassembler.arch->nr_vectors) {
		buffer_printf(&sheet->text,
			      "No sample at 0x%" PRIx64 " has vector registers to show.",
			      screen->address);
		sheet_take_plain(sheet);
		return NULL;
	}
	screen->number = min(screen->number, study->samples.nr - 1);
	add_heading(browser, study);
	for (size_t n = screen->number;
	     n < study->samples.nr && (n == screen->number || sheet->nr < screen->view.height);
	     n++) {
		sheet_add_gap(sheet);
		TRY(add_kept_sample(&sheet->text, browser, study->samples.items[n],
				    browser->shows_all_registers ? REGS_ALL : REGS_NEARBY));
		sheet_take_plain(sheet);
	}
	return NULL;
}

static void show_from(struct browser *browser, size_t number)
{
	present_screen(browser)->number = number;
	present_screen(browser)->view.top = 0;
	browser->is_composed = false;
}

static struct error *step_on(struct browser *browser, int key)
{
	show_from(browser, key == PRESS_END ? SIZE_MAX / 2 : present_screen(browser)->number + 1);
	return NULL;
}

static struct error *step_back(struct browser *browser, int key)
{
	const size_t number = present_screen(browser)->number;

	show_from(browser, key == PRESS_HOME ? 0 : number - !!number);
	return NULL;
}

static struct error *find_odd_lane(struct browser *browser, int key __maybe_unused)
{
	__cleanup(window_finder_deinit) struct window_finder finder = window_finder_of(browser);
	const unsigned int odd = BIT(LANE_NAN) | BIT(LANE_INF) | BIT(LANE_DENORMAL);
	const struct study *study = study_of_screen(browser, NULL);

	for (size_t n = 1; study && n <= study->samples.nr; n++) {
		const size_t number = (present_screen(browser)->number + n) % study->samples.nr;
		const struct kept_sample *sample = study->samples.items[number];
		const struct insn_window *window;
		struct sample_facts facts;

		TRY(find_window(&finder, sample, &window));
		sample_facts_init(&facts, finder.disassembler.arch, window, &sample->at.sample);
		if (facts.classes & odd) {
			show_from(browser, number);
			return NULL;
		}
	}
	browser_say(browser,
		    "No sample here has a NaN, an infinity or a denormal in its arithmetic.");
	return NULL;
}

struct error *change_lane_type(struct browser *browser, int key)
{
	const size_t nr = ARRAY_SIZE(lane_types) + 1;

	browser->lane_choice = (browser->lane_choice + (key == 'l' ? 1 : nr - 1)) % nr;
	browser->is_composed = false;
	return NULL;
}

static struct error *toggle_registers(struct browser *browser, int key __maybe_unused)
{
	browser->shows_all_registers ^= true;
	browser->is_composed = false;
	return NULL;
}

static const struct key_binding keys[] = {
	{ { PRESS_DOWN, PRESS_RIGHT, 'n', 'j', PRESS_END },
	  "Down Right n End",
	  "go to the next sample, or the last",
	  step_on },
	{ { PRESS_UP, PRESS_LEFT, 'p', 'k', PRESS_HOME },
	  "Up Left p Home",
	  "go to the one before, or the first",
	  step_back },
	{ { 'x' }, "x", "go to the next with a NaN, an infinity or a denormal", find_odd_lane },
	{ { 'l', 'L' },
	  "l L",
	  "change the type of the lanes: auto, f32, f64 ... hex",
	  change_lane_type },
	{ { 'r' }, "r", "show all registers, or those used nearby", toggle_registers },
	{},
};

const struct screen_type samples_screen = {
	"Samples", "n p step  l lane type  r all registers  x odd lane  Esc back", compose,
	.keys = keys
};
