#include "lib/analysis/annotate/hot_listings.h"

enum {
	MAX_LISTINGS = 12,
	MIN_PERCENT = 1,
};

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

static bool is_among(const struct hot_listing *listings, size_t nr, const struct location *location)
{
	for (size_t i = 0; i < nr; i++) {
		const struct location *other = listings[i].function.location;

		if (function_of(other) == function_of(location) &&
		    !strcmp(other->dso->path, location->dso->path))
			return true;
	}
	return false;
}

struct error *hot_listings_add(struct hot_listings *listings, const struct annotator *annotator,
			       const struct recorded_event *event, u32 input)
{
	__cleanup(annotations_deinit) struct annotations found = {};
	size_t kept = 0;

	TRY(annotator_conclude(annotator, event, MIN_PERCENT, MAX_LISTINGS, &found));
	for (; found.nr; found.nr--)
		TRY(vector_append(listings, (struct hot_listing){ input, *vector_last(&found) }));
	vector_sort(listings, compare_listings);
	vector_for_each(listing, listings) {
		if (kept < MAX_LISTINGS &&
		    !is_among(listings->items, kept, listing->function.location))
			listings->items[kept++] = *listing;
		else
			annotated_function_deinit(&listing->function);
	}
	listings->nr = kept;
	return NULL;
}
