#include "lib/analysis/profile/profile_events.h"

/* "cycles" also names "cycles:P". */
static bool event_is_named(const struct recorded_event *event, const char *name)
{
	size_t length = strlen(name);

	return !strncasecmp(event->name, name, length) && strchr(":", event->name[length]);
}

static struct error *no_such_event(const struct profile *profile, const struct recording *recording)
{
	__cleanup_buffer struct buffer names = {};

	if (!recording->events.nr)
		return error_new(ERROR_FORMAT, "'%s' has no events", recording->name);
	vector_for_each(event, &recording->events)
		buffer_printf(&names, "%s%s", names.size ? ", " : "", event->name);
	return error_new(ERROR_OTHER, "'%s' has no event '%s'; it has %s", recording->name,
			 profile->only_event, buffer_string(&names));
}

struct error *profile_join_events(struct profile *profile, const struct recording *recording,
				  struct event_numbers *numbers)
{
	size_t nr_earlier = profile->events.nr;
	__cleanup_free bool *joined = calloc(nr_earlier + 1, sizeof(*joined));

	if (!joined)
		return &error_no_memory;
	vector_for_each(event, &recording->events) {
		struct profile_event fresh = { .name = event->name, .attr = &event->attr };
		u32 n = 0;

		while (n < nr_earlier &&
		       (joined[n] || strcmp(profile->events.items[n].name, event->name)))
			n++;
		if (n < nr_earlier) {
			joined[n] = true;
		} else if (profile->only_event && !event_is_named(event, profile->only_event)) {
			n = EVENT_LEFT_OUT;
		} else {
			n = profile->events.nr;
			TRY(vector_append(&profile->events, fresh));
		}
		TRY(vector_append(numbers, n));
	}
	return profile->events.nr ? NULL : no_such_event(profile, recording);
}

void profile_total_events(struct profile *profile, const struct recording *recording,
			  const struct event_numbers *numbers)
{
	vector_for_each(recorded, &recording->events) {
		u32 n = numbers->items[recorded->index];
		u64 unit = recorded_event_user_amount(recorded, 1);
		struct profile_event *event;

		if (n == EVENT_LEFT_OUT)
			continue;
		event = &profile->events.items[n];
		weight_add(&event->all,
			   (struct weight){ recorded->span_samples, recorded->span_period });
		event->vector_samples += recorded->span_vector_samples;
		if (unit)
			event->unit = min(event->unit ?: unit, unit);
		event->has_stacks |= event_has_stacks(recorded);
	}
}
