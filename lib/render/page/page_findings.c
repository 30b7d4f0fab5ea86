/* The findings and notes. Each has a key for each of its first lines of Python, and one more. */
#include "lib/render/finding_prose.h"
#include "lib/render/json/findings_json.h"
#include "lib/render/page/page_sections.h"

static size_t nr_lines(const struct finding *finding)
{
	return min(finding->python.nr, MAX_FINDING_LINES);
}

static void count_findings(const struct page *page, u32 moment, struct cell_sums *cell)
{
	const struct profile *profile = page->profile;

	for_each_bit(n, page->draft.findings[moment]) {
		const struct finding *finding = &profile->findings.items[n];
		const struct profile_entry *entry =
			&profile->entries.items[profile->timeline.items[moment].entry];
		u32 line = nr_lines(finding);

		while (line && memcmp(&finding->python.items[line - 1].place, &entry->of.python,
				      sizeof(entry->of.python)))
			line--;
		cell_add_count(cell, n * (MAX_FINDING_LINES + 1) + line, 1);
	}
}

/* Each is the user's own line, and the innermost. */
static struct error *set_lines(struct json_object *object, struct page *page,
			       const struct finding *finding)
{
	struct json_object *lines = json_set_array(object, "python");

	for (size_t i = 0; i < nr_lines(finding); i++) {
		const struct python_place *place = &finding->python.items[i].place;
		struct json_object *pair = json_append(lines, json_object_new_array());
		u32 line, innermost;

		TRY(page_number_python_line(page, place->line, &line));
		TRY(page_number_python_line(page, place->innermost, &innermost));
		json_append(pair, json_object_new_uint64(line));
		json_append(pair, json_object_new_uint64(innermost));
	}
	return NULL;
}

/* The first of its samples in each track that has any. */
static struct error *set_onsets(struct json_object *object, const struct page *page,
				const struct finding *finding)
{
	const struct timeline *timeline = &page->profile->timeline;
	const struct page_grid *grid = &page->grid;
	__cleanup_free const struct moment **firsts = calloc(grid->tracks.nr + 1, sizeof(void *));
	struct json_object *onsets = json_set_array(object, "onsets");

	if (!firsts)
		return &error_no_memory;
	vector_for_each(number, &finding->moments) {
		const struct moment *moment = &timeline->items[*number];
		const struct moment **first = &firsts[grid->track_numbers[moment->thread]];

		if (!*first || moment->elapsed < (*first)->elapsed)
			*first = moment;
	}
	for (size_t track = 0; track < grid->tracks.nr; track++) {
		struct json_object *onset;

		if (!firsts[track])
			continue;
		onset = json_append(onsets, json_object_new_object());
		json_set_u64(onset, "track", track);
		json_set_u64(onset, "time", firsts[track]->elapsed);
		json_set_s64(onset, "tid", timeline->threads.items[firsts[track]->thread].tid);
	}
	return NULL;
}

static void set_prose(struct json_object *object, const struct finding *finding)
{
	__cleanup_buffer struct buffer text = {};

	json_set(object, "sym", page_name(finding->sym));
	finding_add_command(&text, finding, MAX_NAME_SIZE);
	json_set_text(object, "command", buffer_string(&text));
	if (!finding->saving.basis)
		return;
	text.size = 0;
	finding_describe_saving(&text, finding);
	json_set_text(object, "saving", buffer_string(&text));
}

static struct error *add_finding(struct json_object *list, struct page *page, size_t n)
{
	const struct finding *finding = &page->profile->findings.items[n];
	const u32 *place = places_by_function_find(&page->places, finding_function_key(finding));
	struct json_object *object = json_append(list, finding_json(finding));
	u32 function = 0;

	if (place)
		TRY(page_number_function(page, *place, &function));
	json_set_u64(object, "function", function);
	json_set_u64(object, "amount", finding->amount);
	json_set_bool(object, "is_note", finding->is_note);
	set_prose(object, finding);
	vector_for_each(moment, &finding->moments)
		page->draft.findings[*moment] |= BIT(n);
	TRY(set_lines(object, page, finding));
	return set_onsets(object, page, finding);
}

struct error *page_set_findings(struct page *page)
{
	static const char *const tone_names[] = {
		[TONE_WRONG] = "wrong", [TONE_SLOW] = "slow", [TONE_NOTICE] = "notice"
	};
	const struct findings *all = &page->profile->findings;
	const size_t nr = min(all->nr, page->draft.limits.findings);
	const size_t first_note = findings_count(all);
	struct json_object *tones = json_set_object(page->json, "tones"), *list;
	struct findings limits = *all;

	page->draft.findings = calloc(page->profile->timeline.nr + 1, sizeof(u64));
	if (!page->draft.findings)
		return &error_no_memory;
	for_each_bit(kind, ALL_FINDING_KINDS)
		json_set_text(tones, finding_kind_name(kind),
			      tone_names[finding_kinds[kind]->tone]);
	limits.nr = 0;
	findings_set_json(page->json, &limits);
	list = json_set_array(page->json, "findings");
	for (size_t n = 0; n < nr; n++)
		TRY(add_finding(list, page, n));
	json_set_u64(page->json, "more_findings", first_note - min(first_note, nr));
	json_set_u64(page->json, "more_notes", all->nr - max(first_note, nr));
	json_set_u64(page->json, "keys_per_finding", MAX_FINDING_LINES + 1);
	return vector_append(
		&page->draft.tallies,
		(struct page_tally){ "findings", nr * (MAX_FINDING_LINES + 1), count_findings });
}
