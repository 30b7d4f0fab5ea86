/* Word of each fork and exec in the workload as it happens, for those that no agent announces. */
#pragma once

#include "lib/capture/event_set.h"

struct task_watch {
	struct event_set events;
	VECTOR(struct ring) rings;
};

/* @parent is 0 for an exec, and @pid itself for a new thread. */
typedef void task_watch_fn(pid_t pid, pid_t tid, pid_t parent, u64 time, void *context);

__must_check struct error *task_watch_open(struct task_watch *watch, struct capture *capture,
					   pid_t root, int poller);
void task_watch_close(struct task_watch *watch, struct capture *capture);

/* For POLL_WATCH_RING. */
void task_watch_drain(struct task_watch *watch, task_watch_fn *notify, void *context);
