/*
 * lib/capture/workload: starting the command, and keeping out of its job control.
 *
 * The command that record runs. It is forked first, and waits until its events are ready.
 */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "lib/base/error.h"

struct workload {
	pid_t pid; /* 0 if there is none, or once it has been reaped */
	char *const *argv;
	char *path; /* of the program, found as the shell would */
	int socket; /* carries the go, and the errno of a failed exec */
	int status; /* as the shell reports it, once reaped */
	int signal; /* that ended it, or 0 */
	bool dumped_core;
	struct rusage usage; /* with the children that it waited for; zeros until then */
};

/* Fails with the errnum that exec would. Forks nothing yet. */
__must_check struct error *workload_init(struct workload *workload, char *const *argv);

/* The child has the signal state, limits and descriptors that xperf has now. */
__must_check struct error *workload_fork(struct workload *workload);

/* Under Yama only an ancestor may trace without leave. Call once, before it is started. */
void workload_admit_caller(const struct workload *workload);

/* Lets it exec. @extra_env holds entries for the end of its environment, each with its NUL. */
__must_check struct error *workload_start(struct workload *workload, const char *extra_env,
					  size_t size);

/* Whether it has ended. Never waits. */
bool workload_reap(struct workload *workload);

/* Ends a workload that has not been started, or could not be. */
void workload_cancel(struct workload *workload);

void workload_deinit(struct workload *workload);
