/* xperf stands between the shell and the workload, and should not be felt there. */
#pragma once

#include <signal.h>

#include "lib/capture/workload.h"

struct job {
	struct workload *workload;
	int signals;	      /* readable when job_handle_signals() has work */
	const u32 *witnessed; /* see job_witness.h */
	u32 handled[NSIG];
	bool asked_to_stop; /* the recording */
};

/* Call after the workload is forked: it takes over xperf's signals. */
__must_check struct error *job_init(struct job *job, struct workload *workload,
				    const u32 *witnessed);
void job_deinit(struct job *job);

/* Reaps the workload, passes signals on to it, and stops with it. */
void job_handle_signals(struct job *job);

/* Does so until the workload has ended. */
void job_wait(struct job *job);
