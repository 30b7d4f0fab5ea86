/* What each thread did when, in bins that grow with the recording. All zeros is empty. */
#pragma once

#include "arch/insn.h"
#include "lib/analysis/profile/weight.h"
#include "lib/base/hash_map.h"
#include "lib/base/vector.h"

enum {
	TIMELINE_MAX_BINS = 400
};

struct timeline_bin {
	u32 index;
	struct weight weights[NR_WIDTHS];
};

/* Without padding, as it is hashed. */
struct timeline_key {
	u32 input;
	u32 event;
	s32 tid;
};

struct timeline_thread {
	struct timeline_key of;
	const char *comm; /* its last */
	u64 samples;
	VECTOR(struct timeline_bin) bins; /* those with samples, in order */
};

#define timeline_key_hash(key) hash_bytes(&(key), sizeof(key))
#define timeline_keys_equal(a, b) (!memcmp(&(a), &(b), sizeof(struct timeline_key)))
DEFINE_HASH_MAP(timeline_numbers, struct timeline_key, u32, timeline_key_hash, timeline_keys_equal);

struct timeline {
	VECTOR(struct timeline_thread) threads;
	struct timeline_numbers numbers; /* of threads, from 1 */
	unsigned int doublings;
	u32 nr_bins;
};

void timeline_deinit(struct timeline *timeline);

/* @elapsed is in nanoseconds since the input's first sample. */
__must_check struct error *timeline_add(struct timeline *timeline, struct timeline_key key,
					const char *comm, u64 elapsed, enum insn_width width,
					struct weight weight);

/* In nanoseconds. */
static inline u64 timeline_bin_time(const struct timeline *timeline)
{
	return 4 * NSEC_PER_MSEC << timeline->doublings;
}
