#include "lib/render/json/report_json.h"

#include "lib/analysis/profile/unnamed.h"
#include "lib/base/number.h"
#include "lib/render/json/findings_json.h"

void json_set_widths(struct json_object *object, const struct width_mix *mix)
{
	struct json_object *widths = json_set_object(object, "widths");

	for (enum insn_width width = WIDTH_NONE + 1; width < NR_WIDTHS; width++) {
		if (mix->samples[width])
			json_set_u64(widths, insn_width_name(width), mix->samples[width]);
	}
	json_set_text(object, "width", insn_width_name(width_mix_usual(mix)));
}

void json_set_gaps(struct json_object *object, struct note_gaps gaps)
{
	struct json_object *members = json_set_object(object, "gaps"), *descriptions;
	struct gap_texts texts = gaps_describe(&gaps);

	json_set_u64(members, "unsampled_threads", gaps.unsampled_threads);
	json_set_u64(members, "dropped_traps", gaps.dropped_traps);
	json_set_u64(members, "unread_operands", gaps.unread_operands);
	json_set_u64(members, "unknown_python", gaps.unknown_python);
	json_set_u64(members, "unread_python", gaps.unread_python);
	json_set_u64(members, "cpu_time", gaps.cpu_time);
	json_set_u64(members, "sampled_time", gaps.sampled_time);
	descriptions = json_set_array(members, "descriptions");
	for (size_t i = 0; i < texts.nr; i++)
		json_append(descriptions, json_text(texts.items[i]));
}

static void set_key(struct json_object *object, const struct sort_key *key,
		    const struct cell_source *source)
{
	__cleanup_buffer struct buffer cell = {};

	if (key->number) {
		s64 number = key->number(source);

		json_set(object, key->name, number < 0 ? NULL : json_object_new_int64(number));
		return;
	}
	key->format(&cell, source);
	json_set_text(object, key->name, buffer_string(&cell));
}

static void set_hints(struct json_object *object, const struct profile *profile,
		      const struct function_hints *hints)
{
	json_set_bool(object, "unnamed", true);
	if (hints->isa)
		json_set_text(object, "isa", insn_isa_name(hints->isa));
	if (hints->lanes)
		json_set_text(object, "lane_type", lane_type_name(hints->lanes));
	if (hints->caller)
		json_set_text(object, "caller", profile->functions.items[hints->caller].name);
}

struct error *json_set_naming_advice(struct json_object *object, const struct profile *profile)
{
	struct json_object *list = json_set_array(object, "naming_advice");
	__cleanup_buffer struct buffer text = {};
	struct nameless_binaries binaries;

	TRY(unnamed_find_binaries(profile, &binaries));
	for (size_t i = 0; i < binaries.nr; i++) {
		text.size = 0;
		nameless_binary_describe(&text, &binaries.items[i]);
		json_append(list, json_text(buffer_string(&text)));
	}
	return buffer_error(&text);
}

/* Every row has these two, empty if it sums over several. */
static void set_function(struct json_object *object, const struct row *row,
			 const struct sort_order *order)
{
	const struct function *function = profile_function(row->source.profile, row->source.place);
	bool has_sym = sort_order_has(order, SORT_SYM);

	json_set_text(object, "sym", has_sym ? function->name : "");
	json_set_text(object, "dso",
		      has_sym || sort_order_has(order, SORT_DSO) ? function->dso->name : "");
	if (has_sym && function_is_inlined(function))
		json_set_bool(object, "inlined", true);
	if (has_sym && function_is_recovered(function))
		set_hints(object, row->source.profile, &function->hints);
}

static struct json_object *row_to_json(const struct row *row, const struct report_options *options)
{
	const struct profile_event *event = &row->source.profile->events.items[row->event];
	const struct sort_order keys = row_keys(row, &options->rows.order);
	struct json_object *object = json_object_new_object();

	set_function(object, row, &keys);
	sort_order_for_each(key, &keys) {
		if (*key != &sort_keys[SORT_SYM])
			set_key(object, *key, &row->source);
	}
	json_set_text(object, "event", event->name);
	json_set_u64(object, "samples", row->self.samples);
	json_set_real(object, "percent", percent_of(row->self.samples, event->all.samples));
	json_set_u64(object, "period", row->self.period);
	json_set_real(object, "overhead", percent_of(row->self.period, event->all.period));
	if (options->rows.splits_modes) {
		json_set_real(object, "overhead_sys",
			      percent_of(row_figure(row, FIGURE_KERNEL), event->all.period));
		json_set_real(object, "overhead_us",
			      percent_of(row_figure(row, FIGURE_USER), event->all.period));
	}
	json_set_widths(object, &row->widths);
	if (options->rows.children && event->has_stacks) {
		json_set_u64(object, "children_samples", row->total.samples);
		json_set_real(object, "children_percent",
			      percent_of(row->total.samples, event->all.samples));
		json_set_u64(object, "children_period", row->total.period);
		json_set_real(object, "children_overhead",
			      percent_of(row->total.period, event->all.period));
	}
	return object;
}

static void set_rows(struct json_object *report, const struct histogram *histogram,
		     const struct report_options *options)
{
	struct json_object *lists[NR_SORT_KEYS]; /* where the next row of each height goes */

	lists[histogram->nr ? histogram->items->height : 0] = json_set_array(report, "rows");
	vector_for_each(row, histogram) {
		struct json_object *object;

		if (!report_shows_row(options, row))
			continue;
		object = row_to_json(row, options);
		if (row->height)
			lists[row->height - 1] = json_set_array(object, "rows");
		json_append(lists[row->height], object);
	}
}

static void set_totals(struct json_object *report, const struct profile *profile)
{
	u64 samples = 0, vector_samples = 0;

	vector_for_each(event, &profile->events) {
		samples += event->all.samples;
		vector_samples += event->vector_samples;
	}
	json_set_u64(report, "samples", samples);
	json_set_u64(report, "vector_samples", vector_samples);
	json_set_u64(report, "lost", profile_lost_samples(profile));
	json_set_gaps(report, profile_gaps(profile));
}

static struct json_object *event_to_json(const struct profile_event *event)
{
	struct json_object *object = json_object_new_object();

	json_set_text(object, "name", event->name);
	json_set_u64(object, "samples", event->all.samples);
	json_set_u64(object, "vector_samples", event->vector_samples);
	json_set_u64(object, "period", event->all.period);
	json_set_u64(object, "matched_samples", event->matched.samples);
	json_set_u64(object, "truncated_stacks", event->cut_stacks[false]);
	return object;
}

static struct json_object *input_to_json(const struct recording *recording)
{
	struct json_object *object = json_object_new_object();

	json_set_text(object, "file", recording->name);
	json_set_text(object, "host", recording->hostname);
	json_set(object, "rank", recording->rank < 0 ? NULL : json_object_new_int(recording->rank));
	json_set_u64(object, "samples", recording->totals.samples);
	json_set_u64(object, "lost", recording->totals.lost);
	json_set_u64(object, "lost_vector_states", recording->totals.lost_states);
	json_set_bool(object, "cut_off", recording->totals.cut_off);
	json_set_gaps(object, recording->totals.gaps);
	return object;
}

struct error *report_print_json(struct sink *sink, const struct profile *profile,
				const struct report_options *options)
{
	__cleanup_json struct json_object *report = json_object_new_object();
	__cleanup(histogram_deinit) struct histogram histogram = {};
	struct json_object *list;

	TRY(histogram_init(&histogram, profile, &options->rows));
	set_totals(report, profile);
	list = json_set_array(report, "inputs");
	vector_for_each(input, &profile->inputs)
		json_append(list, input_to_json(input->recording));
	list = json_set_array(report, "events");
	vector_for_each(event, &profile->events)
		json_append(list, event_to_json(event));
	set_rows(report, &histogram, options);
	TRY(json_set_naming_advice(report, profile));
	findings_set_json(report, &profile->findings);
	buffer_add_json(&sink->text, report, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
	return NULL;
}
