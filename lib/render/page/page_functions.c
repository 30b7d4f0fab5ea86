/* The functions and the lines of Python that the page names, and their own samples. */
#include "lib/analysis/profile/unnamed.h"
#include "lib/render/json/report_json.h"
#include "lib/render/page/page_sections.h"

static const char *function_sort(const struct profile *profile, u32 place)
{
	const struct function *function = profile_function(profile, place);

	if (place == CUT_PLACE)
		return "cut";
	if (!function->symbol)
		return function->dso->kind == DSO_UNKNOWN ? "unmapped" : "nameless";
	return function_is_inlined(function) ? "inlined" : "";
}

/* [id, name, binary, sort, hints] */
static struct json_object *function_json(const struct profile *profile, u32 place)
{
	const struct function *function = profile_function(profile, place);
	struct json_object *array = json_object_new_array_ext(5);
	__cleanup_buffer struct buffer hints = {};

	unnamed_add_hints(&hints, profile, function, MAX_NAME_SIZE);
	json_append(array, json_object_new_uint64(page_function_id(profile, place)));
	json_append(array, page_name(function->symbol ? function->name :
							profile_label(profile, function)));
	json_append(array, json_clipped_text(function->dso->name));
	json_append(array, json_text(function_sort(profile, place)));
	json_append(array, json_clipped_text(buffer_string(&hints)));
	return array;
}

struct error *page_number_function(struct page *page, u32 place, u32 *ret)
{
	struct page_draft *draft = &page->draft;
	u32 *number =
		page_numbers_get(&draft->function_numbers, page_function_id(page->profile, place));

	if (!number ||
	    (!*number && !json_append(draft->functions, function_json(page->profile, place))))
		return &error_no_memory;
	*ret = *number = *number ?: draft->function_numbers.nr;
	return NULL;
}

struct error *page_number_python_line(struct page *page, const struct python_line *line, u32 *ret)
{
	struct page_draft *draft = &page->draft;
	u32 *number = page_numbers_get(&draft->python_line_numbers, (uintptr_t)line);

	if (!number)
		return &error_no_memory;
	if (!*number) {
		struct json_object *object =
			json_append(draft->python_lines, json_object_new_object());

		if (!object)
			return &error_no_memory;
		json_set(object, "pyline", json_clipped_text(line->label));
		json_set(object, "pyfunc", json_clipped_text(line->function));
		json_set(object, "pyfile", json_clipped_text(line->source.path));
		*number = draft->python_line_numbers.nr;
	}
	*ret = *number;
	return NULL;
}

/* The entries of one function, or of one line. */
struct entry_group {
	const struct profile_entry *first;
	u64 amount;
};

struct entry_groups {
	VECTOR(struct entry_group);
	struct page_numbers numbers; /* from 1 */
};

static void groups_deinit(struct entry_groups *groups)
{
	vector_deinit(groups);
	page_numbers_deinit(&groups->numbers);
}

static struct error *groups_add(struct entry_groups *groups, const struct page *page, u64 id,
				const struct profile_entry *entry)
{
	u32 *number = page_numbers_get(&groups->numbers, id);
	struct entry_group *group;

	if (!number)
		return &error_no_memory;
	*number = *number ?: groups->nr + 1;
	TRY(vector_extend(groups, *number));
	group = &groups->items[*number - 1];
	group->first = group->first ?: entry;
	group->amount += page_amount(page, entry->weight);
	return NULL;
}

static int compare_groups(const void *left, const void *right)
{
	const struct entry_group *a = left, *b = right;

	return compare(b->amount, a->amount) ?: compare(a->first, b->first);
}

static void groups_keep_largest(struct entry_groups *groups, size_t nr)
{
	vector_sort(groups, compare_groups);
	groups->nr = min(groups->nr, nr);
}

static u32 key_of(const struct page_numbers *numbers, u64 id, const struct profile_entry *entry)
{
	const u32 *number = page_numbers_find(numbers, id);

	return key_with_width(number ? *number : 0, entry);
}

DEFINE_COUNT(function)

struct error *page_set_functions(struct page *page)
{
	__cleanup(groups_deinit) struct entry_groups groups = {};
	const struct profile *profile = page->profile;
	struct page_draft *draft = &page->draft;
	u32 number;

	page_for_each_entry(entry, page)
		TRY(groups_add(&groups, page, page_function_id(profile, entry->of.place), entry));
	groups_keep_largest(&groups, draft->limits.functions);
	vector_for_each(group, &groups)
		TRY(page_number_function(page, group->first->of.place, &number));
	page_for_each_entry(entry, page)
		keys_of_entry(page, entry)->function =
			key_of(&draft->function_numbers, page_function_id(profile, entry->of.place),
			       entry);
	TRY(json_set_naming_advice(page->json, profile));
	return vector_append(&draft->tallies,
			     (struct page_tally){ "functions",
						  (draft->function_numbers.nr + 1) * NR_WIDTHS,
						  count_function });
}

DEFINE_COUNT(python_line)

struct error *page_set_python_lines(struct page *page)
{
	__cleanup(groups_deinit) struct entry_groups groups = {};
	struct page_draft *draft = &page->draft;
	u32 number;

	page_for_each_entry(entry, page) {
		if (entry->of.python.line)
			TRY(groups_add(&groups, page, (uintptr_t)entry->of.python.line, entry));
	}
	if (!groups.nr)
		return NULL;
	groups_keep_largest(&groups, draft->limits.python_lines);
	vector_for_each(group, &groups)
		TRY(page_number_python_line(page, group->first->of.python.line, &number));
	page_for_each_entry(entry, page) {
		if (entry->of.python.line)
			keys_of_entry(page, entry)->python_line =
				key_of(&draft->python_line_numbers,
				       (uintptr_t)entry->of.python.line, entry);
	}
	return vector_append(&draft->tallies,
			     (struct page_tally){ "python_lines",
						  (draft->python_line_numbers.nr + 1) * NR_WIDTHS,
						  count_python_line });
}
