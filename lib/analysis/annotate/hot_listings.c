#include "lib/analysis/annotate/hot_listings.h"

#include "lib/base/number.h"

enum {
	MAX_HOT_LISTINGS = 32,
	MAX_LISTINGS = 96,
};

/* Of the samples that passed the filters. */
static const double MIN_SHARE = 0.005;

void hot_listings_deinit(struct hot_listings *listings)
{
	vector_for_each(listing, listings)
		annotated_function_deinit(&listing->function);
	vector_deinit(listings);
}

static int compare_listings(const void *left, const void *right)
{
	const struct hot_listing *a = left, *b = right;
	const struct location *a_at = a->function.location, *b_at = b->function.location;

	return compare(b->function.amount, a->function.amount) ?:
		       compare(a->input, b->input)	       ?:
		       compare(a_at->address, b_at->address)   ?:
		       strcmp(a_at->dso->path, b_at->dso->path);
}

static bool are_of_one_function(const struct hot_listing *a, const struct hot_listing *b)
{
	const struct location *a_at = a->function.location, *b_at = b->function.location;

	return function_of(a_at) == function_of(b_at) && !strcmp(a_at->dso->path, b_at->dso->path);
}

static bool is_among(const struct hot_listing *listings, size_t nr,
		     const struct hot_listing *listing)
{
	for (size_t i = 0; i < nr; i++) {
		if (are_of_one_function(&listings[i], listing))
			return true;
	}
	return false;
}

static double matched_percent(const struct annotator *annotator, const struct recorded_event *event)
{
	u64 amount = 0;

	hash_map_for_each(entry, &annotator->sightings)
		amount += entry->value.event == event->index ? entry->value.amount : 0;
	return percent_of(amount, recorded_event_amount(event));
}

static void drop_surplus(struct hot_listings *listings)
{
	size_t kept = 0;

	vector_sort(listings, compare_listings);
	vector_for_each(listing, listings) {
		if (!is_among(listings->items, kept, listing) &&
		    kept < (listing->is_wanted ? MAX_LISTINGS : MAX_HOT_LISTINGS))
			listings->items[kept++] = *listing;
		else
			annotated_function_deinit(&listing->function);
	}
	listings->nr = kept;
}

/* A function that one input wants stays, from whichever input it is. */
static void spread_wishes(struct hot_listings *listings)
{
	vector_for_each(listing, listings) {
		vector_for_each(other, listings)
			listing->is_wanted |=
				other->is_wanted && are_of_one_function(listing, other);
	}
}

struct error *hot_listings_add(struct hot_listings *listings, const struct annotator *annotator,
			       const struct recorded_event *event, u32 input,
			       const struct function_set *wanted)
{
	__cleanup(annotations_deinit) struct annotations found = {};

	TRY(annotator_conclude_with(annotator, event, MIN_SHARE * matched_percent(annotator, event),
				    MAX_HOT_LISTINGS, wanted, &found));
	for (; found.nr; found.nr--) {
		const struct annotated_function *function = vector_last(&found);
		const bool is_wanted =
			function_set_find(wanted, function_key_at(function->location, 0));

		TRY(vector_append(listings, (struct hot_listing){ input, is_wanted, *function }));
	}
	spread_wishes(listings);
	drop_surplus(listings);
	vector_for_each(listing, listings) {
		if (listing->input == input)
			TRY(annotated_function_survey(&listing->function, annotator, event));
	}
	return NULL;
}
