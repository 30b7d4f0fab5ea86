#include "lib/render/json/diff_json.h"

#include "lib/render/json/findings_json.h"
#include "lib/render/json/report_json.h"

static struct json_object *totals_to_json(const struct comparison *comparison, int side)
{
	const struct profile_event *event = comparison->events[side];
	struct json_object *object = json_object_new_object();

	json_set_text(object, "file", compared_recording(comparison, side)->name);
	json_set_text(object, "event", event->name);
	json_set_u64(object, "samples", event->all.samples);
	json_set_u64(object, "vector_samples", event->vector_samples);
	json_set_u64(object, "lost", profile_lost_samples(comparison->profiles[side]));
	json_set_gaps(object, profile_gaps(comparison->profiles[side]));
	json_set_u64(object, "period", event->all.period);
	findings_set_json(object, &comparison->profiles[side]->findings);
	return object;
}

static struct json_object *side_to_json(const struct function_side *side,
					const struct profile_event *event)
{
	struct json_object *object = json_object_new_object();

	json_set_text(object, "sym", side->name);
	json_set_text(object, "dso", side->dso);
	json_set_u64(object, "samples", side->weight.samples);
	json_set_real(object, "percent", percent_of(side->weight.samples, event->all.samples));
	json_set_u64(object, "period", side->weight.period);
	json_set_real(object, "overhead", percent_of(side->weight.period, event->all.period));
	json_set_widths(object, &side->widths);
	json_set_kinds(object, "findings", side->findings);
	return object;
}

void diff_print_json(struct buffer *out, const struct comparison *comparison, double min_percent)
{
	__cleanup_json struct json_object *diff = json_object_new_object();
	struct json_object *rows;

	json_set(diff, "a", totals_to_json(comparison, 0));
	json_set(diff, "b", totals_to_json(comparison, 1));
	rows = json_set_array(diff, "rows");
	vector_for_each(function, comparison) {
		const struct function_side *a = &function->sides[0], *b = &function->sides[1];
		struct json_object *row;

		if (!compared_is_shown(comparison, function, min_percent))
			continue;
		row = json_append(rows, json_object_new_object());
		json_set_text(row, "sym", compared_name(function));
		json_set_text(row, "dso", b->dso ?: a->dso);
		json_set_s64(row, "change", b->weight.period - a->weight.period);
		json_set(row, "a", side_to_json(a, comparison->events[0]));
		json_set(row, "b", side_to_json(b, comparison->events[1]));
	}
	buffer_add_json(out, diff, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}
