/*
 * lib/capture/recorder: the process that gathers the samples and writes the file.
 *
 * One recording, from the first event opened to the last record written. See capture.h.
 */
#pragma once

#include "lib/capture/recorder/record_merge.h"
#include "lib/capture/workload/job_control.h"

struct recorder_options {
	const struct plan *plan;
	struct capture_target *target; /* a command's pid is filled in */
	struct workload *workload;     /* its argv is NULL if there is no command */
	struct output_file *output;
	struct control *control;
	u32 traps;
	struct series_options series;
	clockid_t clock;     /* of the file's times */
	char *const *argv;   /* xperf's own, for the file */
	bool keeps_binaries; /* in the build-id cache */
};

struct recorder;

/* Does all that can be refused. The workload has not run, and the output has not been committed. */
__must_check struct error *recorder_create(const struct recorder_options *options,
					   struct recorder **ret);
void recorder_destroy(struct recorder *recorder);
DEFINE_CLEANUP(struct recorder, recorder_destroy)

/* Fails if the workload cannot be executed. */
__must_check struct error *recorder_start(struct recorder *recorder);

/* Records until the targets end or a signal says to stop, and finishes the file. */
__must_check struct error *recorder_run(struct recorder *recorder);

/* Waits for the workload, however the recording ended. */
void recorder_wait(struct recorder *recorder);

const struct capture_totals *recorder_totals(const struct recorder *recorder);
u64 recorder_file_size(const struct recorder *recorder);
