/* Snapshots into samples. */
#pragma once

#include "lib/capture/snapshot.h"

/* What a joined sample points into, besides the snapshot. */
struct join_storage {
	u64 gprs[HOST_NR_GPRS + HOST_NR_EXTRA_GPRS];
	u64 callchain[PERF_MAX_STACK_DEPTH + 1];
};

/* Whether the kernel's @sample and @snapshot saw the same thread at the same instant. */
bool snapshot_matches(const struct snapshot *snapshot, const struct sample *sample);

/* Gives @sample what @attr asks of the vector state. */
void snapshot_join(const struct snapshot *snapshot, const struct event_attr *attr,
		   struct sample *sample, struct join_storage *storage);

/* For the kinds that are samples themselves. */
void snapshot_to_sample(const struct snapshot *snapshot, const struct event_attr *attr,
			struct sample *ret, struct join_storage *storage);
