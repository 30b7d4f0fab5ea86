#include "lib/capture/recorder/kernel_clock.h"

enum {
	/* One sample of the sparse clock among these brings the other back. */
	SAMPLES_PER_DECISION = 256,
	NOTABLE_KERNEL_PERCENT = 4,
};

bool kernel_clock_can_be_sparse(const struct capture *capture)
{
	const struct event_attr *attr = &capture->plan->events.items[0].attr;

	/* Whoever names a period may count on it. */
	return capture_in_user_space(capture) && capture_has_one_clock(capture) &&
	       event_can_signal(attr) && !attr->perf.exclude_kernel && attr->perf.freq;
}

void kernel_clock_adapt(struct kernel_clock *clock, const struct capture *capture,
			struct event_set *events)
{
	u64 span, time = clock->kernel_time + clock->user_time;
	bool is_sparse;

	if (!kernel_clock_can_be_sparse(capture))
		return;
	span = SAMPLES_PER_DECISION * capture_clock_period(capture);
	is_sparse = clock->kernel_time * 100 < max(time, span) * NOTABLE_KERNEL_PERCENT;
	if (is_sparse && time < span)
		return;
	*clock = (struct kernel_clock){};
	if (is_sparse == events->is_sparse)
		return;
	events->is_sparse = is_sparse;
	event_set_update(events, capture);
}
