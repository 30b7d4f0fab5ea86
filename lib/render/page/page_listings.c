/*
 * The listings, with their loops and exponents. From its first key on, a listing has one for each
 * instruction on show; then one for the others that are in no loop, and one for those of each loop.
 */
#include "lib/base/text.h"
#include "lib/render/json/annotation_json.h"
#include "lib/render/loop_view.h"
#include "lib/render/page/page_sections.h"

enum {
	CONTEXT = 3 /* instructions on each side of a sampled one */
};

/* The part of a function that is on show. */
struct shown_part {
	const struct annotated_function *function;
	bool *is_shown; /* these two by instruction */
	u32 *keys;
	u32 *loops; /* by number: the innermost on show that holds it, from 1; or 0 */
	u32 nr_insns;
	u32 nr_loops;
	u32 rest_key;
};

struct shown_parts {
	VECTOR(struct shown_part);
	struct page_numbers numbers; /* by the function's id */
	u32 nr_keys;
};

static void shown_parts_deinit(struct shown_parts *parts)
{
	vector_for_each(part, parts) {
		free(part->is_shown);
		free(part->keys);
		free(part->loops);
	}
	vector_deinit(parts);
	page_numbers_deinit(&parts->numbers);
}

struct error *page_prepare_listings(struct page *page)
{
	const struct profile *profile = page->profile;
	const struct exponent_log *log = &profile->exponents;

	page_for_each_entry(entry, page) {
		const struct location *location = profile->places.items[entry->of.place].location;
		u32 *place = places_by_function_get(&page->places, function_key_at(location, 0));

		if (!place)
			return &error_no_memory;
		*place = entry->of.place;
	}
	page->exponent_starts = calloc(profile->timeline.nr + 1, sizeof(*page->exponent_starts));
	if (!page->exponent_starts)
		return &error_no_memory;
	for (size_t i = 0; i < log->sizes.nr; i++)
		page->exponent_starts[i + 1] = page->exponent_starts[i] + log->sizes.items[i];
	return NULL;
}

static int compare_by_samples(const void *left, const void *right)
{
	const struct annotated_insn *const *a = left, *const *b = right;

	return compare((*b)->samples, (*a)->samples) ?: compare(*a, *b);
}

/* The hottest with what is around them, until there are about @max. */
static struct error *choose_insns(struct shown_part *part, size_t max)
{
	const struct annotated_insn *insns = part->function->insns.items;
	const size_t nr = part->function->insns.nr;
	__cleanup_free const struct annotated_insn **sampled = calloc(nr + 1, sizeof(void *));
	size_t nr_sampled = 0;

	if (!sampled)
		return &error_no_memory;
	vector_for_each(insn, &part->function->insns) {
		if (insn->samples)
			sampled[nr_sampled++] = insn;
	}
	qsort(sampled, nr_sampled, sizeof(void *), compare_by_samples);
	for (size_t i = 0; i < nr_sampled && part->nr_insns < max; i++) {
		const size_t at = sampled[i] - insns;

		for (size_t near = at - min(at, CONTEXT); near < min(nr, at + CONTEXT + 1);
		     near++) {
			part->nr_insns += !part->is_shown[near];
			part->is_shown[near] = true;
		}
	}
	return NULL;
}

static struct json_object *summary_json(const struct loop *loop, u64 function_samples)
{
	struct json_object *object = json_object_new_object();
	struct json_object *facts = json_set_array(object, "facts");
	__cleanup_buffer struct buffer text = {};
	char *rest, *line;

	json_set_address(object, "address", flow_loop_address(loop->graph, loop->number));
	source_line_add(&text, flow_loop_line(loop->graph, loop->number));
	json_set(object, "srcline", json_clipped_text(buffer_string(&text)));
	text.size = 0;
	loop_describe(&text, loop, function_samples, 0);
	/* The first line has its place and its share, which the page counts itself. */
	rest = strchr(buffer_string(&text), '\n');
	while ((line = strsep(&rest, "\n"))) {
		if (*line)
			json_append(facts, json_clipped_text(text_trim(line)));
	}
	return object;
}

static u32 shown_loop_around(const struct shown_part *part, u32 number)
{
	const struct loop *loops = part->function->survey->items;

	while (number && !part->loops[number])
		number = loop_parent(&loops[number]);
	return part->loops[number];
}

static struct error *set_loops(struct json_object *object, struct shown_part *part)
{
	const struct loop_survey *survey = part->function->survey;
	struct json_object *list = json_set_array(object, "loops");

	if (!survey)
		return NULL;
	part->loops = calloc(survey->nr + 1, sizeof(*part->loops));
	if (!part->loops)
		return &error_no_memory;
	vector_for_each(loop, survey) {
		if (loop_is_shown(loop))
			part->loops[loop->number] = ++part->nr_loops;
	}
	vector_for_each(loop, survey) {
		if (loop_is_shown(loop))
			json_set_u64(json_append(list, summary_json(loop, part->function->samples)),
				     "parent", shown_loop_around(part, loop_parent(loop)));
	}
	return NULL;
}

static u32 shown_loop_at(const struct shown_part *part, u64 address)
{
	if (!part->nr_loops)
		return 0;
	return shown_loop_around(part, flow_loop_at(&part->function->survey->graph, address));
}

/* @last is the one on show before it, or NULL. */
static struct json_object *insn_json(struct page *page, const struct shown_part *part,
				     const struct annotated_insn *insn,
				     const struct annotated_insn *last)
{
	const struct annotated_function *function = part->function;
	struct json_object *object = json_object_new_object();
	__cleanup_buffer struct buffer text = {};

	json_set_address(object, "address", insn->address);
	annotated_insn_format(&text, function, insn, MAX_NAME_SIZE);
	json_set_text(object, "text", buffer_string(&text));
	json_set_u64(object, "width", insn_width(&insn->insn));
	json_set_u64(object, "loop", shown_loop_at(part, insn->address));
	if (last && insn->address != last->address + last->insn.length)
		json_set_bool(object, "after_gap", true);
	if (lane_stats_total(&insn->lanes))
		json_set(object, "lanes", lane_stats_json(&insn->lanes));
	if (!insn->line->path || (last && last->line->line == insn->line->line &&
				  last->line->path && !strcmp(last->line->path, insn->line->path)))
		return object;
	text.size = 0;
	source_line_add(&text, insn->line);
	json_set(object, "srcline", json_clipped_text(buffer_string(&text)));
	json_set(object, "source",
		 json_clipped_text(
			 source_files_text(&page->sources, function->location, insn->line)));
	return object;
}

static struct error *set_part(struct json_object *object, struct page *page,
			      struct shown_part *part, u32 first_key)
{
	const struct annotated_function *function = part->function;
	struct json_object *list = json_set_array(object, "instructions");
	const struct annotated_insn *last = NULL;
	u32 next_key = first_key;

	part->is_shown = calloc(function->insns.nr + 1, sizeof(*part->is_shown));
	part->keys = calloc(function->insns.nr + 1, sizeof(*part->keys));
	if (!part->is_shown || !part->keys)
		return &error_no_memory;
	TRY(choose_insns(part, page->draft.limits.insns));
	TRY(set_loops(object, part));
	json_set_u64(object, "first_key", first_key);
	part->rest_key = first_key + part->nr_insns;
	for (size_t i = 0; i < function->insns.nr; i++) {
		const struct annotated_insn *insn = &function->insns.items[i];

		if (!part->is_shown[i]) {
			part->keys[i] = part->rest_key + shown_loop_at(part, insn->address);
			continue;
		}
		part->keys[i] = next_key++;
		json_append(list, insn_json(page, part, insn, last));
		last = insn;
	}
	return NULL;
}

static struct error *add_listing(struct json_object *list, struct page *page,
				 const struct hot_listing *listing, struct shown_parts *parts)
{
	const u32 *place = places_by_function_find(&page->places,
						   function_key_at(listing->function.location, 0));
	struct json_object *object;
	struct shown_part *part;
	u32 *number, function;

	if (!place)
		return NULL;
	number = page_numbers_get(&parts->numbers, page_function_id(page->profile, *place));
	if (!number)
		return &error_no_memory;
	if (*number)
		return NULL;
	TRY(vector_append(parts, (struct shown_part){ .function = &listing->function }));
	*number = parts->nr;
	part = vector_last(parts);
	TRY(page_number_function(page, *place, &function));
	object = json_append(list, json_object_new_object());
	json_set_u64(object, "function", function);
	json_set(object, "input", page_input(&page->profile->inputs.items[listing->input]));
	TRY(set_part(object, page, part, parts->nr_keys));
	parts->nr_keys = part->rest_key + part->nr_loops + 1;
	return NULL;
}

/* Other inputs may have samples where the listing's own has none, or another binary. */
static u32 key_at(const struct shown_part *part, const struct location *location)
{
	const struct annotated_function *function = part->function;
	const struct annotated_insn *insn = annotated_insn_at(function, location->address);

	return insn && location->dso == function->location->dso ?
		       part->keys[insn - function->insns.items] :
		       part->rest_key;
}

DEFINE_COUNT(insn)

static u32 exponent_key(u32 listing, enum lane_type type, u32 magnitude)
{
	return (listing * NR_LANE_TYPES + type) * NR_MAGNITUDES + magnitude;
}

static void count_exponents(const struct page *page, u32 moment, struct cell_sums *cell)
{
	const struct exponent_count *counts = page->profile->exponents.items;
	const u32 listing = keys_of_moment(page, moment)->listing;
	const size_t *starts = page->exponent_starts;

	for (size_t i = starts[moment]; listing != NO_KEY && i < starts[moment + 1]; i++)
		cell_add_count(cell, exponent_key(listing, counts[i].type, counts[i].magnitude),
			       counts[i].lanes);
}

static void set_exponent_scale(struct json_object *json)
{
	struct json_object *types = json_set_array(json, "lane_types");

	for (int type = 0; type < NR_LANE_TYPES; type++)
		json_append(types, json_text(lane_type_name(type)));
	json_set_s64(json, "min_exponent", MIN_EXPONENT);
	json_set_u64(json, "nr_magnitudes", NR_MAGNITUDES);
}

struct error *page_set_listings(struct page *page)
{
	__cleanup(shown_parts_deinit) struct shown_parts parts = {};
	struct json_object *list = json_set_array(page->json, "listings");
	const struct profile *profile = page->profile;
	struct page_draft *draft = &page->draft;

	vector_for_each(listing, &profile->listings) {
		if (parts.nr < draft->limits.listings)
			TRY(add_listing(list, page, listing, &parts));
	}
	page_for_each_entry(entry, page) {
		const u32 *number = page_numbers_find(&parts.numbers,
						      page_function_id(profile, entry->of.place));

		if (!number)
			continue;
		keys_of_entry(page, entry)->listing = *number - 1;
		keys_of_entry(page, entry)->insn = key_at(
			&parts.items[*number - 1], profile->places.items[entry->of.place].location);
	}
	set_exponent_scale(page->json);
	TRY(vector_append(&draft->tallies,
			  (struct page_tally){ "instructions", parts.nr_keys, count_insn }));
	return vector_append(
		&draft->tallies,
		(struct page_tally){ "exponents", exponent_key(parts.nr, 0, 0), count_exponents });
}
