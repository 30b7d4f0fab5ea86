#include "lib/capture/recorder/thread_counts.h"

#include "lib/base/clock.h"
#include "lib/capture/synthesize.h"
#include "lib/event/kernel_calls.h"

struct error *thread_counts_open(struct thread_counts *counts, struct event_set *set,
				 struct capture *capture, pid_t tid, enum open_flags flags)
{
	const pid_t pid = (pid_t)proc_status_number(tid, "Tgid");
	size_t first = set->nr;

	flags |= OPEN_COUNTS;
	TRY(event_set_open_per_thread(set, capture, tid, flags & ~OPEN_INHERIT, 0));
	for (; first < set->nr; first++)
		TRY(vector_append(counts,
				  (struct first_thread_count){ set->items[first].fd, pid, tid }));
	return flags & OPEN_INHERIT ? event_set_open_per_cpu(set, capture, tid, flags) : NULL;
}

void thread_counts_read(const struct thread_counts *counts, struct buffer *out)
{
	vector_for_each(count, counts) {
		u64 value, id;

		if (read(count->fd, &value, sizeof(value)) == sizeof(value) &&
		    !kernel_event_ioctl(count->fd, PERF_EVENT_IOC_ID, (unsigned long)&id))
			synthesize_count(out, count->pid, count->tid, id, value, clock_now());
	}
}
