/*
 * lib/capture/monitor: the process that gives each program its capture path.
 *
 * The monitor is a process of its own that does whatever the workload has to
 * wait for: it traces, and answers agents. So the workload runs on while the
 * recorder is stopped or slow, and when that dies the monitor lets go in order.
 */
#pragma once

#include "lib/capture/capture.h"
#include "lib/capture/workload/workload.h"

struct monitor {
	pid_t pid;  /* 0 if there is none */
	int socket; /* readable once the monitor has exited */
};

/*
 * Returns when the targets are sampled, or ready to be from their exec on.
 * @ret_env gets the entries to add to the workload's environment.
 */
__must_check struct error *monitor_start(struct monitor *monitor, struct capture *capture,
					 const struct workload *workload, struct buffer *ret_env);

/* Returns when its events have followed capture_set_paused(). */
void monitor_update_events(const struct monitor *monitor);

/* Returns when it has exited, and no target is traced or signalled any more. */
void monitor_stop(struct monitor *monitor);
