/* Snapshots into samples. */
#pragma once

#include "lib/capture/recorder/code_granules.h"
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

/* All that the scan found. */
static inline struct stack_words snapshot_stack_words(const struct snapshot *snapshot)
{
	return (struct stack_words){ (const void *)((const u8 *)snapshot +
						    snapshot_words_offset(snapshot)),
				     snapshot->nr_stack_words, snapshot->stack_reach };
}

/* Those that point to code or into the stack, and that a dump of @dump_size lacks. */
struct stack_words snapshot_far_stack(const struct snapshot *snapshot, size_t dump_size,
				      const struct code_granules *code,
				      struct stack_word storage[SNAPSHOT_MAX_STACK_WORDS]);

/* For the kinds that are samples themselves. */
void snapshot_to_sample(const struct snapshot *snapshot, const struct event_attr *attr,
			struct sample *ret, struct join_storage *storage);
