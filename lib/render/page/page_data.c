/* Puts the sections together, and makes them fit. */
#include "lib/render/page/page_sections.h"
#include "lib/symbol/display_name.h"

enum {
	MAX_THREADS = 64,
	MAX_BINS = 500,
	MIN_STEPS = 16,	 /* of time, below which it is better to leave out names */
	LAST_DRAFT = 16, /* in which every limit is 0 */
};

struct json_object *page_name(const char *name)
{
	__cleanup_buffer struct buffer text = {};

	name_add_short(&text, name, MAX_NAME_SIZE);
	return json_clipped_text(buffer_string(&text));
}

/* JSON has these characters only in strings. */
void page_add_json(struct buffer *out, struct json_object *value)
{
	__cleanup_buffer struct buffer json = {};
	const char *text;

	buffer_add_json(&json, value, JSON_C_TO_STRING_PLAIN);
	out->failed |= json.failed;
	for (text = buffer_string(&json); *text;) {
		size_t size = strcspn(text, "<>&");

		buffer_add(out, text, size);
		text += size;
		if (*text)
			buffer_printf(out, "\\u%04x", *text++);
	}
}

struct error *page_measure_json(struct json_object *value, size_t *ret)
{
	__cleanup_buffer struct buffer text = {};

	page_add_json(&text, value);
	*ret = text.size;
	return buffer_error(&text);
}

static void draft_deinit(struct page_draft *draft)
{
	free(draft->keys);
	vector_deinit(&draft->tallies);
	page_numbers_deinit(&draft->function_numbers);
	page_numbers_deinit(&draft->python_line_numbers);
	free(draft->findings);
}

static void page_deinit(struct page *page)
{
	page_grid_deinit(&page->grid);
	places_by_function_deinit(&page->places);
	vector_deinit(&page->squeezed.stacks);
	vector_deinit(&page->squeezed.frames);
	call_tree_deinit(&page->tree);
	source_files_deinit(&page->sources);
	free(page->exponent_starts);
	draft_deinit(&page->draft);
}

/* Each draft has half of the last one's; but at first only of what is most plentiful. */
static struct page_limits limits_of_draft(unsigned int n)
{
	return (struct page_limits){
		.findings = min(MAX_FINDINGS, 4096 >> n),
		.functions = 20000 >> n,
		.frames = 40000 >> n,
		.listings = 768 >> n,
		.insns = min(160, 1280 >> n),
		.python_lines = 4000 >> n,
	};
}

static struct error *make_draft(struct page *page, unsigned int n)
{
	const size_t nr_entries = page->profile->entries.nr + 1;
	struct page_draft *draft = &page->draft;

	draft_deinit(draft);
	*draft = (struct page_draft){
		.limits = limits_of_draft(n),
		.keys = reallocarray(NULL, nr_entries, sizeof(*draft->keys)),
		.functions = json_set_array(page->json, "functions"),
		.python_lines = json_set_array(page->json, "python_lines"),
	};
	if (!draft->keys || !draft->functions || !draft->python_lines)
		return &error_no_memory;
	memset(draft->keys, (u8)NO_KEY, nr_entries * sizeof(*draft->keys));
	json_append(draft->functions, NULL);
	json_append(draft->python_lines, NULL);
	json_set_object(page->json, "tallies");

	TRY(page_set_totals(page));
	TRY(page_set_findings(page));
	TRY(page_set_flame(page));
	TRY(page_set_listings(page));
	TRY(page_set_functions(page));
	return page_set_python_lines(page);
}

/* The first tally draws the timeline. It is small, so it keeps all bins. */
static struct error *set_tallies(struct page *page, u32 grain, size_t max_size, bool *ret_fits)
{
	struct json_object *texts = json_set_object(page->json, "tallies");
	const struct page_draft *draft = &page->draft;
	__cleanup_buffer struct buffer text = {};

	json_set_u64(page->json, "grain", grain);
	*ret_fits = false;
	vector_for_each(tally, &draft->tallies) {
		text.size = 0;
		TRY(page_grid_write(&page->grid, page, tally,
				    tally == draft->tallies.items ? 1 : grain, max_size, &text));
		if (text.size > max_size)
			return NULL;
		max_size -= text.size;
		json_set(texts, tally->name, json_object_new_string(buffer_string(&text)));
	}
	*ret_fits = true;
	return NULL;
}

/* Takes ever longer steps of time, until the tallies fit in what the draft has left. */
static struct error *fit_tallies(struct page *page, size_t max_size, bool *ret_fits)
{
	size_t size;
	u32 grain = 1;

	*ret_fits = false;
	TRY(page_measure_json(page->json, &size));
	if (size > max_size / 3 * 2)
		return NULL;
	do {
		TRY(set_tallies(page, grain, max_size - size, ret_fits));
		grain *= 2;
	} while (!*ret_fits && page->grid.nr_bins / grain >= MIN_STEPS);
	return NULL;
}

struct error *page_data_fill(struct json_object *object, const struct page_request *request)
{
	__cleanup(page_deinit) struct page page = {
		.profile = request->profile,
		.event = request->event,
		.json = object,
		.grid = { .profile = request->profile,
			  .event = request->event,
			  .max_threads = request->can_narrow ? MAX_THREADS : 0,
			  .max_bins = request->can_narrow ? MAX_BINS : 1,
			  .span = page_span(request->profile) },
	};
	bool fits = false;

	TRY(page_grid_init(&page.grid));
	TRY(page_prepare_flame(&page));
	TRY(page_prepare_listings(&page));
	for (unsigned int n = 0; !fits && n <= LAST_DRAFT; n++) {
		TRY(make_draft(&page, n));
		TRY(fit_tallies(&page, request->max_size, &fits));
	}
	return fits ? NULL : set_tallies(&page, 1, SIZE_MAX, &fits);
}
