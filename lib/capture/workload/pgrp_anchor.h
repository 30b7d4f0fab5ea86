/*
 * The anchor, which ps shows as xperf-witness: an idle process in the process
 * group of xperf and its workload.
 *
 * It counts the signals that the whole group gets, so that the recorder passes
 * on only those meant for it alone. And where xperf is what ties the group to
 * its shell, the anchor is a second tie: the kernel hangs up a stopped job that
 * loses its last.
 *
 * It has no privilege that the workload lacks, so it also holds the files that the
 * agent opens through /proc.
 */
#pragma once

#include <signal.h>

#include "lib/base/util.h"

/* In memory that the recorder, the monitor and the anchor share. */
struct job_shared {
	u32 signals[NSIG]; /* how often the whole group got each */
	bool is_suspended;
};

/* Whether the caller's exit could orphan its process group. */
bool job_hangs_on_caller(void);

/* Forks the anchor, which keeps the two descriptors in @files, and dies with the caller. */
pid_t pgrp_anchor_start(struct job_shared *shared, const int files[2]);

/* Continues the group if it is stopped, since the shell has lost track of it. */
void pgrp_anchor_rescue(pid_t anchor, const struct job_shared *shared);

void pgrp_anchor_stop(pid_t anchor);
