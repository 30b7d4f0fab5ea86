/* What was recorded, which filters it has passed, its threads, and the tally of its totals. */
#include <inttypes.h>

#include "lib/render/json/report_json.h"
#include "lib/render/page/page_sections.h"

enum {
	MAX_LISTED_INPUTS = 64 /* in a command */
};

/* Added to a width, these make the key. */
enum {
	WORK_IS_CUT = NR_WIDTHS,
	WORK_HAS_REGISTERS = 2 * NR_WIDTHS,
	NR_WORK_KEYS = 4 * NR_WIDTHS,
};

/* In nanoseconds from the first sample. Returns false if it is outside the recording. */
static bool clip_span(const struct profile_input *input, const struct time_span *span,
		      struct filter_range *ret)
{
	const u64 start = input->recording->totals.first_time;
	const struct filter_range range = span->range;

	if (!span->last_is_relative && range.last < start)
		return false;
	ret->first = range.first - (span->first_is_relative ? 0 : min(range.first, start));
	ret->last = min(range.last - (span->last_is_relative ? 0 : start),
			recording_duration(input->recording));
	return ret->first <= ret->last;
}

struct filter_range page_span(const struct profile *profile)
{
	struct filter_range all = { UINT64_MAX, 0 }, one;

	vector_for_each(input, &profile->inputs) {
		const struct span_list *times = session_times(input->session);

		if (!times->nr)
			all = (struct filter_range){ 0, max(all.last,
							    recording_duration(input->recording)) };
		vector_for_each(span, times) {
			if (clip_span(input, span, &one))
				all = (struct filter_range){ min(all.first, one.first),
							     max(all.last, one.last) };
		}
	}
	return all;
}

static struct json_object *range_json(struct filter_range range)
{
	struct json_object *pair = json_object_new_array();

	json_append(pair, json_object_new_uint64(range.first));
	json_append(pair, json_object_new_uint64(range.last));
	return pair;
}

struct json_object *page_input(const struct profile_input *input)
{
	const struct span_list *times = session_times(input->session);
	struct json_object *object = json_object_new_object(), *spans;
	struct filter_range range;

	json_set(object, "file", json_clipped_text(input->recording->name));
	if (input->recording->rank >= 0)
		json_set_s64(object, "rank", input->recording->rank);
	if (!times->nr)
		return object;
	spans = json_set_array(object, "spans");
	vector_for_each(span, times) {
		if (clip_span(input, span, &range))
			json_append(spans, range_json(range));
	}
	return object;
}

static void set_names(struct json_object *filters, const char *option,
		      const struct name_list *names)
{
	struct json_object *values = json_set_array(filters, option);

	vector_for_each(name, names)
		json_append(values, json_text(*name));
}

static void set_ranges(struct json_object *filters, const char *option,
		       const struct range_list *ranges)
{
	struct json_object *values = json_set_array(filters, option);
	char text[48];

	vector_for_each(range, ranges) {
		int size = snprintf(text, sizeof(text), "%" PRIu64, range->first);

		if (range->last != range->first)
			snprintf(text + size, sizeof(text) - size, "-%" PRIu64, range->last);
		json_append(values, json_text(text));
	}
}

/* By their options. The times are with the inputs. */
static void set_filters(struct json_object *json, const struct filter *filter)
{
	struct json_object *filters = json_set_object(json, "filters"), *symbols;

	set_names(filters, "--comms", &filter->comms);
	set_ranges(filters, "--pid", &filter->pids);
	set_ranges(filters, "--tid", &filter->tids);
	set_ranges(filters, "--cpu", &filter->cpus);
	set_names(filters, "--dsos", &filter->dsos);
	symbols = json_set_array(filters, "--symbols");
	vector_for_each(pattern, &filter->symbols)
		json_append(symbols, json_text(pattern->text));
}

static void set_inputs(struct json_object *json, const struct profile *profile)
{
	struct json_object *inputs = json_set_array(json, "inputs");

	json_set_u64(json, "nr_inputs", profile->inputs.nr);
	for (size_t i = 0; profile->inputs.nr <= MAX_LISTED_INPUTS && i < profile->inputs.nr; i++)
		json_append(inputs, page_input(&profile->inputs.items[i]));
}

static void set_grid(struct json_object *json, const struct page_grid *grid)
{
	struct json_object *tracks = json_set_array(json, "tracks");

	json_set(json, "span", range_json(grid->span));
	json_set_u64(json, "bin_time", grid->bin_time);
	json_set_u64(json, "first_bin", grid->first_bin);
	json_set_u64(json, "nr_bins", grid->nr_bins);
	json_set_u64(json, "usual_amount", grid->usual_amount);
	vector_for_each(track, &grid->tracks) {
		struct json_object *object = json_append(tracks, json_object_new_object());

		json_set_u64(object, "threads", track->nr_threads);
		if (!track->thread)
			continue;
		json_set(object, "comm", json_clipped_text(track->thread->comm));
		json_set_s64(object, "tid", track->thread->tid);
		json_set(object, "input",
			 page_input(&grid->profile->inputs.items[track->thread->input]));
	}
}

/* Also those that the filters left out. */
static u64 count_recorded(const struct profile *profile, const struct profile_event *event)
{
	u64 samples = 0;

	vector_for_each(input, &profile->inputs) {
		vector_for_each(recorded, &input->recording->events) {
			if (!strcmp(recorded->name, event->name)) {
				samples += recorded->samples;
				break;
			}
		}
	}
	return samples;
}

static void set_facts(struct json_object *json, const struct profile *profile,
		      const struct profile_event *event)
{
	const struct profile_input *first = profile->inputs.items;
	const struct recording *recording = first->recording;
	struct json_object *widths = json_set_array(json, "widths");

	for (enum insn_width width = 0; width < NR_WIDTHS; width++)
		json_append(widths, json_text(insn_width_name(width)));
	json_set_bool(json, "decoded", profile_is_decoded(profile));
	json_set_bool(json, "lacks_code", profile->findings.lacks_code);
	json_set(json, "command", json_clipped_text(recording->command_line ?: recording->name));
	json_set(json, "host", json_clipped_text(recording->hostname));
	json_set(json, "cpu", json_clipped_text(recording->cpu_description));
	json_set(json, "event", json_clipped_text(event->name));
	json_set_bool(json, "is_clock", event_attr_is_clock(event->attr));
	json_set_bool(json, "has_other_events", recording->events.nr > 1);
	json_set_bool(json, "has_stacks", event->has_stacks);
	json_set_bool(json, "is_filtered", !filter_is_empty(session_filter(first->session)));
	json_set_bool(json, "is_filtered_by_time", session_times(first->session)->nr);
	json_set_u64(json, "recorded", count_recorded(profile, event));
	json_set_u64(json, "lost", profile_lost_samples(profile));
	json_set_gaps(json, profile_gaps(profile));
}

static void count_work(const struct page *page, u32 moment, struct cell_sums *cell)
{
	const u32 key = keys_of_moment(page, moment)->work;

	if (key != NO_KEY)
		cell_add_sample(cell,
				key + WORK_HAS_REGISTERS *
						page->profile->timeline.items[moment].has_vectors);
}

struct error *page_set_totals(struct page *page)
{
	const struct profile *profile = page->profile;

	set_facts(page->json, profile, &profile->events.items[page->event]);
	set_filters(page->json, session_filter(profile->inputs.items[0].session));
	set_inputs(page->json, profile);
	set_grid(page->json, &page->grid);
	page_for_each_entry(entry, page) {
		u32 nr;
		const u32 *places = profile_stack(profile, entry, &nr);

		keys_of_entry(page, entry)->work =
			entry->of.width + WORK_IS_CUT * (places[nr - 1] == CUT_PLACE);
	}
	return vector_append(&page->draft.tallies,
			     (struct page_tally){ "totals", NR_WORK_KEYS, count_work });
}
