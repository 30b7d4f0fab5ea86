#include "lib/analysis/profile/finding_moments.h"

enum coverage {
	NOT_ASKED,
	COVERED,
	NOT_COVERED,
};

static struct error *find_moments(struct finding *finding, const struct profile *profile,
				  const struct suspects *suspects)
{
	const struct arch *arch = session_arch(vector_last(&profile->inputs)->session);
	const struct kind_tracker *tracker = finding_kinds[finding->kind]->tracker;
	const struct timeline *timeline = &profile->timeline;
	__cleanup_free u8 *coverage = calloc(profile->places.nr, sizeof(*coverage));
	u32 next = timeline->nr - suspects->nr;

	if (!coverage)
		return &error_no_memory;
	vector_for_each(suspect, suspects) {
		const struct location *location = profile->places.items[suspect->place].location;
		const u32 moment = next++;
		u8 *known = &coverage[suspect->place];
		bool counts;

		if (suspect->event != finding->event_index)
			continue;
		if (tracker && tracker->counts) {
			counts = tracker->counts(
				finding, arch,
				timeline->threads.items[timeline->items[moment].thread].tid,
				&suspect->symptoms);
		} else {
			*known = *known					   ?:
					 finding_covers(finding, location) ? COVERED :
									     NOT_COVERED;
			counts = *known == COVERED &&
				 finding_is_shown_by(finding, &suspect->symptoms);
		}
		if (counts)
			TRY(vector_append(&finding->moments, moment));
	}
	return NULL;
}

struct error *findings_find_moments(struct findings *findings, const struct profile *profile,
				    const struct suspects *suspects)
{
	vector_for_each(finding, findings)
		TRY(find_moments(finding, profile, suspects));
	return NULL;
}
