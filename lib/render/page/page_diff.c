#include "lib/render/page/page_diff.h"

#include "lib/render/json/findings_json.h"
#include "lib/render/page/page_data.h"

static struct json_object *side_json(const struct profile *profile,
				     const struct function_side *side)
{
	struct json_object *object, *mix;

	if (!side->place)
		return NULL;
	object = json_object_new_object();
	json_set_u64(object, "id", page_function_id(profile, side->place - profile->places.items));
	json_set(object, "name", page_name(side->name));
	json_set(object, "dso", json_clipped_text(side->dso));
	json_set_u64(object, "period", side->weight.period);
	json_set_kinds(object, "kinds", side->findings);
	mix = json_set_array(object, "mix");
	array_for_each(samples, side->widths.samples)
		json_append(mix, json_object_new_uint64(*samples));
	return object;
}

/* Leaves out those whose period is below @least on both sides. */
static struct json_object *set_pairs(struct json_object *object,
				     const struct comparison *comparison, u64 least)
{
	struct json_object *pairs = json_set_array(object, "pairs");

	vector_for_each(function, comparison) {
		const struct function_side *sides = function->sides;
		struct json_object *pair;

		if (max(sides[0].weight.period, sides[1].weight.period) < least)
			continue;
		pair = json_append(pairs, json_object_new_array());
		for (int side = 0; side < NR_SIDES; side++)
			json_append(pair, side_json(comparison->profiles[side], &sides[side]));
	}
	return pairs;
}

static struct error *fit_pairs(struct json_object *object, const struct comparison *comparison,
			       size_t max_size, size_t *ret_size)
{
	const u64 whole =
		max(comparison->events[0]->matched.period, comparison->events[1]->matched.period);

	for (u64 least = whole / 100000;; least = 2 * least + 1) {
		TRY(page_measure_json(set_pairs(object, comparison, least), ret_size));
		if (*ret_size <= max_size || least == UINT64_MAX)
			return NULL;
	}
}

static struct error *add_run(struct json_object *runs, const struct comparison *comparison,
			     int side, size_t max_size)
{
	const struct profile *profile = comparison->profiles[side];
	struct json_object *run = json_append(runs, json_object_new_object()), *findings;
	const struct page_request request = {
		.profile = profile,
		.event = comparison->events[side] - profile->events.items,
		.max_size = max_size,
	};

	TRY(page_data_fill(run, &request));
	json_set_u64(run, "period", comparison->events[side]->matched.period);
	findings = json_object_object_get(run, "findings");
	for (size_t i = 0; findings && i < json_object_array_length(findings); i++)
		json_set_bool(
			json_object_array_get_idx(findings, i), "is_shared",
			compared_finding_is_shared(comparison, side, &profile->findings.items[i]));
	return NULL;
}

struct error *page_diff_fill(struct json_object *object, const struct comparison *comparison,
			     size_t max_size)
{
	struct json_object *runs = json_set_array(object, "runs");
	size_t size;

	TRY(fit_pairs(object, comparison, max_size / 4, &size));
	for (int side = 0; side < NR_SIDES; side++)
		TRY(add_run(runs, comparison, side, (max_size - size) / NR_SIDES));
	return NULL;
}
