/* The kernel's account of a workload, to hold its samples against. */
#pragma once

#include "lib/capture/capture.h"
#include "lib/capture/workload/workload.h"

/*
 * The nanoseconds that the samples should add up to. 0 if that is unknown, or not known well
 * enough to tell it from @sampled_time.
 */
u64 cpu_time_to_cover(const struct capture *capture, const struct workload *workload,
		      u64 sampled_time);
