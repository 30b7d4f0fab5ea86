/*
 * The sections of a page's data. Each sets its members, gives the samples their keys, and adds its
 * tally. If the result is too large, they are all made again with lower limits.
 */
#pragma once

#include "lib/analysis/profile/call_tree.h"
#include "lib/render/annotation_view.h"
#include "lib/render/page/page_data.h"
#include "lib/render/page/page_grid.h"

enum {
	MAX_NAME_SIZE = 100,
	MAX_FINDINGS = 64, /* a bit for each */
	MAX_FINDING_LINES = 16,
};

#define NO_KEY UINT32_MAX

struct page_limits {
	size_t findings;
	size_t functions;
	size_t frames;
	size_t listings;
	size_t insns; /* of each listing */
	size_t python_lines;
};

/* Where the samples of an entry count. Each is NO_KEY if they do not, as of another event. */
struct entry_keys {
	u32 work;
	u32 function;
	u32 frame;
	u32 listing;
	u32 insn;
	u32 python_line;
};

DEFINE_INTEGER_MAP(page_numbers, u32);
DEFINE_HASH_MAP(places_by_function, struct function_key, u32, function_key_hash,
		function_keys_equal);

/* What one attempt makes. */
struct page_draft {
	struct page_limits limits;
	struct entry_keys *keys;
	VECTOR(struct page_tally) tallies;
	/* Things are numbered from 1 as they are first named; 0 stands for all the others. */
	struct json_object *functions;
	struct page_numbers function_numbers;
	struct json_object *python_lines;
	struct page_numbers python_line_numbers;
	u64 *findings; /* by moment: a bit for each that counts it */
};

struct page {
	const struct profile *profile;
	u32 event;
	struct json_object *json;
	struct page_grid grid;
	struct places_by_function places; /* one in each function that has samples */
	struct profile squeezed;	  /* owns only its stacks and frames */
	struct call_tree tree;		  /* of those */
	struct source_files sources;
	size_t *exponent_starts; /* by moment */
	struct page_draft draft;
};

static inline u64 page_amount(const struct page *page, struct weight weight)
{
	return profile_event_amount(&page->profile->events.items[page->event], weight);
}

static inline struct entry_keys *keys_of_entry(const struct page *page,
					       const struct profile_entry *entry)
{
	return &page->draft.keys[entry - page->profile->entries.items];
}

static inline const struct entry_keys *keys_of_moment(const struct page *page, u32 moment)
{
	return &page->draft.keys[page->profile->timeline.items[moment].entry];
}

/* Visits those of the page's event. */
#define page_for_each_entry(entry, page)                  \
	vector_for_each(entry, &(page)->profile->entries) \
		if (entry->of.event != (page)->event) {   \
		} else

/* Most keys are a number with a width. */
static inline u32 key_with_width(u32 number, const struct profile_entry *entry)
{
	return number * NR_WIDTHS + entry->of.width;
}

/* Defines count_@member() for a tally that goes by that member of struct entry_keys. */
#define DEFINE_COUNT(member)                                                                    \
	static void count_##member(const struct page *page, u32 moment, struct cell_sums *cell) \
	{                                                                                       \
		if (keys_of_moment(page, moment)->member != NO_KEY)                             \
			cell_add_sample(cell, keys_of_moment(page, moment)->member);            \
	}

/* These name it on the page, if it is not yet. */
__must_check struct error *page_number_function(struct page *page, u32 place, u32 *ret);
__must_check struct error *page_number_python_line(struct page *page,
						   const struct python_line *line, u32 *ret);

/* Its file, its rank, and the spans of it that passed the filters. */
struct json_object *page_input(const struct profile_input *input);

/* Once for a page. */
struct filter_range page_span(const struct profile *profile);
__must_check struct error *page_prepare_flame(struct page *page);
__must_check struct error *page_prepare_listings(struct page *page);

/* For each draft. The last two count what the others have named. */
__must_check struct error *page_set_totals(struct page *page);
__must_check struct error *page_set_findings(struct page *page);
__must_check struct error *page_set_flame(struct page *page);
__must_check struct error *page_set_listings(struct page *page);
__must_check struct error *page_set_functions(struct page *page);
__must_check struct error *page_set_python_lines(struct page *page);
