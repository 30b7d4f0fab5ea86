#include "lib/capture/monitor/task_watch.h"

#include <errno.h>

#include "lib/capture/poller.h"

enum {
	WATCH_RING_SIZE = 32 << 10
};

struct error *task_watch_open(struct task_watch *watch, struct capture *capture, pid_t root,
			      int poller)
{
	vector_for_each(cpu, &capture->rings) {
		struct ring ring;
		int fd;

		TRY(vector_reserve(&watch->rings, watch->rings.nr + 1));
		TRY(event_set_open_side_band(&watch->events, capture, root, cpu->cpu,
					     OPEN_INHERIT | OPEN_WATCH));
		fd = vector_last(&watch->events)->fd;
		if (!ring_map_event(&ring, fd, WATCH_RING_SIZE) &&
		    !ring_map_event(&ring, fd, getpagesize()))
			return error_advise(
				error_system(errno, "cannot map a ring"),
				"raise 'ulimit -l' or /proc/sys/kernel/perf_event_mlock_kb");
		TRY(vector_append(&watch->rings, ring));
		poller_add(poller, fd, POLL_WATCH_RING, 0);
	}
	event_set_enable(&watch->events, capture);
	return NULL;
}

void task_watch_close(struct task_watch *watch, struct capture *capture)
{
	vector_for_each(ring, &watch->rings)
		ring_unmap(ring);
	vector_deinit(&watch->rings);
	event_set_close(&watch->events, capture);
}

struct listener {
	task_watch_fn *notify;
	void *context;
};

static void read_record(const struct record_header *record, void *context)
{
	const struct listener *listener = context;
	/* FORK has the pid, its parent's and the tid; COMM the pid and the tid. */
	const s32 *ids = (const void *)(record + 1);
	u64 time = record_trailer(record)->time;

	if (record->type == PERF_RECORD_FORK)
		listener->notify(ids[0], ids[2], ids[1], time, listener->context);
	else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		listener->notify(ids[0], ids[1], 0, time, listener->context);
}

void task_watch_drain(struct task_watch *watch, task_watch_fn *notify, void *context)
{
	vector_for_each(ring, &watch->rings)
		ring_drain(ring, read_record, &(struct listener){ notify, context });
}
