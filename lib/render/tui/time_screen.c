/* What ran when, in slices of time to zoom to. The screen's number is the marked one, from 1. */
#include <inttypes.h>

#include "lib/base/text.h"
#include "lib/render/tui/screen.h"
#include "lib/symbol/display_name.h"

enum {
	MAX_SLICES = 20,
	BAR_COLUMNS = 24,
};

struct slice {
	struct weight weight;
	u64 packed; /* these are parts of its period */
	u64 scalar;
	u32 function; /* the busiest */
	u64 of_function;
};

struct slicing {
	struct filter_range span;
	u64 step;
	u64 first; /* in steps */
	size_t nr;
};

DEFINE_INTEGER_MAP(slice_functions, u64);

/* Steps of 1, 2 or 5 times a power of ten. */
static struct slicing slicing_of(const struct browser *browser)
{
	const struct filter_range all = { 0, subject_duration(browser->explorer->subject) };
	struct slicing slicing = { browser->zoom.span.last ? browser->zoom.span : all,
				   .step = NSEC_PER_USEC };

	slicing.span.last = max(min(slicing.span.last, all.last), slicing.span.first);
	for (int n = 0;; n++) {
		slicing.first = slicing.span.first / slicing.step;
		slicing.nr = slicing.span.last / slicing.step - slicing.first + 1;
		if (slicing.nr <= MAX_SLICES)
			return slicing;
		slicing.step = n % 3 == 1 ? slicing.step / 2 * 5 : slicing.step * 2;
	}
}

static struct error *count_slices(const struct browser *browser, const struct slicing *slicing,
				  struct slice *slices)
{
	__cleanup(slice_functions_deinit) struct slice_functions periods = {};
	const struct profile *profile = &browser->explorer->subject->profile;

	vector_for_each(moment, &profile->timeline) {
		const struct profile_entry *entry = &profile->entries.items[moment->entry];
		struct slice *slice;
		u32 function;
		u64 *period;

		if (!range_holds(slicing->span, moment->elapsed) ||
		    !zoom_admits(&browser->zoom, profile, entry))
			continue;
		slice = &slices[moment->elapsed / slicing->step - slicing->first];
		function = profile->places.items[entry->of.place].function;
		period = slice_functions_get(&periods, (u64)(slice - slices) << 32 | function);
		if (!period)
			return &error_no_memory;
		weight_add(&slice->weight, (struct weight){ 1, moment->period });
		if (entry->of.width)
			*(entry->of.width > WIDTH_SCALAR ? &slice->packed : &slice->scalar) +=
				moment->period;
		*period += moment->period;
		if (*period >= slice->of_function)
			slice->function = function;
		slice->of_function = max(slice->of_function, *period);
	}
	return NULL;
}

static void add_bar(struct buffer *out, const struct style *style, const struct slice *slice,
		    u64 most)
{
	const struct {
		u64 end;
		char mark;
		const char *color;
	} parts[] = { { slice->packed, '#', COLOR_GREEN },
		      { slice->packed + slice->scalar, '=', COLOR_YELLOW },
		      { slice->weight.period, '.', NULL },
		      { most, ' ', NULL } };
	size_t used = 0;

	array_for_each(part, parts) {
		const size_t end = (size_t)(percent_of(part->end, most) * BAR_COLUMNS / 100 + 0.5);

		color_begin(out, style, part->color);
		buffer_add_repeated(out, part->mark, end - used);
		color_end(out, style, part->color);
		used = end;
	}
}

static struct error *compose(struct browser *browser)
{
	const struct profile *profile = &browser->explorer->subject->profile;
	const struct slicing slicing = slicing_of(browser);
	__cleanup_buffer struct buffer start = {};
	struct buffer *out = &browser->sheet.text;
	struct slice slices[MAX_SLICES] = {};
	u64 most = 1;

	TRY(count_slices(browser, &slicing, slices));
	array_for_each(slice, slices)
		most = max(most, slice->weight.period);
	color_begin(out, &browser->style, COLOR_BOLD);
	buffer_printf(out, "%11s %9s  %-*s  Busiest function", "From", "Samples", BAR_COLUMNS,
		      "# packed = scalar . none");
	color_end(out, &browser->style, COLOR_BOLD);
	sheet_take_heading(&browser->sheet);
	for (size_t n = 0; n < slicing.nr; n++) {
		start.size = 0;
		add_elapsed(&start, max((slicing.first + n) * slicing.step, slicing.span.first));
		buffer_printf(out, "%c%10s %9" PRIu64 "  ",
			      present_screen(browser)->number == n + 1 ? '*' : ' ',
			      buffer_string(&start), slices[n].weight.samples);
		add_bar(out, &browser->style, &slices[n], most);
		buffer_add_string(out, "  ");
		if (slices[n].weight.samples)
			name_add_short(out, profile->functions.items[slices[n].function].name,
				       browser->style.columns / 3);
		sheet_take_choice(&browser->sheet, n + 1, (struct target){ .number = n + 1 });
	}
	return NULL;
}

static void zoom_to(struct browser *browser, struct filter_range span)
{
	browser->zoom.span = span;
	browser_leave(browser);
	browser_recount(browser);
}

static struct error *zoom_to_slices(struct browser *browser, int key __maybe_unused)
{
	const struct slicing slicing = slicing_of(browser);
	const u64 here = selected_target(browser)->number;
	const u64 marked = present_screen(browser)->number ?: here;
	const u64 first = (slicing.first + min(here, marked) - 1) * slicing.step;
	const u64 last = (slicing.first + max(here, marked)) * slicing.step - 1;

	zoom_to(browser, (struct filter_range){ max(first, slicing.span.first),
						min(last, browser->zoom.span.last ?: last) });
	return NULL;
}

static struct error *mark(struct browser *browser, int key __maybe_unused)
{
	struct screen *screen = present_screen(browser);
	const u64 here = selected_target(browser)->number;

	screen->number = screen->number == here ? 0 : here;
	browser->is_composed = false;
	return NULL;
}

/* In seconds, unless it has a unit. Nothing leaves *@ret as it is. */
static bool parse_end(char *text, u64 *ret)
{
	const char *rest = text_trim(text);

	rest += *rest == '+';
	return !*rest || text_to_seconds(rest, ret);
}

static struct error *zoom_to_typed(struct browser *browser, const char *text)
{
	struct filter_range span = { 0, subject_duration(browser->explorer->subject) };
	__cleanup_free char *copy = strdup(text);
	char *stop = copy;
	char *start = strsep(&stop, ",-");

	if (!copy)
		return &error_no_memory;
	if (stop && parse_end(start, &span.first) && parse_end(stop, &span.last) &&
	    span.first < span.last)
		zoom_to(browser, span);
	else
		browser_say(browser, "'%s' is no span of this recording; try 0.5,1.25", text);
	return NULL;
}

static struct error *type_span(struct browser *browser, int key __maybe_unused)
{
	browser_prompt(browser, "Seconds from the start, as in 0.5,1.25", zoom_to_typed);
	return NULL;
}

static const struct key_binding keys[] = {
	{ { PRESS_ENTER },
	  "Enter",
	  "zoom to this slice, or to all from the marked one to it",
	  zoom_to_slices },
	{ { ' ' }, "Space", "mark this slice", mark },
	{ { '/' }, "/", "type a span", type_span },
	{},
};

const struct screen_type time_screen = { "Time",
					 "Enter zoom  Space mark one end  / type a span  Esc back",
					 compose, .keys = keys };
