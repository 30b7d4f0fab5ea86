/* xperf stands between the shell and the workload, and should not be felt there. */
#pragma once

#include "lib/capture/workload/pgrp_anchor.h"
#include "lib/capture/workload/workload.h"

struct job_control {
	struct workload *workload;
	int signals; /* readable when job_handle_signals() has work */
	struct job_shared *shared;
	u32 handled[NSIG];
	int own_signal; /* one that is not passed on, or 0 */
	bool got_own_signal;
	bool asked_to_suspend;
	bool asked_to_stop; /* the recording */
};

/* Call after the workload is forked: it takes over xperf's signals. */
__must_check struct error *job_init(struct job_control *job, struct workload *workload,
				    struct job_shared *shared);
void job_deinit(struct job_control *job);

/* Reaps the workload, passes signals on to it, and stops with it. */
void job_handle_signals(struct job_control *job);
