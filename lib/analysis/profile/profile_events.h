/* How the events of an input become those of a profile. For profile_read.c. */
#pragma once

#include "lib/analysis/profile/profile.h"

#define EVENT_LEFT_OUT UINT32_MAX

/* The profile's number for each event of an input. */
struct event_numbers {
	VECTOR(u32);
};

/* An event joins the first of its name that no other event of this input has joined. */
__must_check struct error *profile_join_events(struct profile *profile,
					       const struct recording *recording,
					       struct event_numbers *numbers);

/* Call when @recording has been read. */
void profile_total_events(struct profile *profile, const struct recording *recording,
			  const struct event_numbers *numbers);

static inline bool event_has_stacks(const struct recorded_event *event)
{
	return event->attr.perf.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}
