/*
 * When each sample was taken, and in which thread: enough to count a profile again for a
 * thread or a span of time, without its recordings. All zeros is empty.
 */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/base/vector.h"
#include "lib/symbol/machine.h"

struct timeline_thread {
	u32 input;
	s32 tid;
	const char *comm; /* its last */
};

/* One sample. */
struct moment {
	u64 elapsed; /* in nanoseconds since its input's first sample */
	u64 period;
	u32 entry; /* of the profile */
	u32 thread : 31;
	u32 has_vectors : 1;
};

DEFINE_INTEGER_MAP(timeline_numbers, u32);

struct timeline {
	VECTOR(struct moment);			/* input by input, in the order of each */
	VECTOR(struct timeline_thread) threads; /* in the order of their first samples */
	struct timeline_numbers numbers;	/* of those, from 1 */
	size_t nr_settled;
};

void timeline_deinit(struct timeline *timeline);

/* Fills in the thread of @moment. Its time is the sample's own, until timeline_settle(). */
__must_check struct error *timeline_add(struct timeline *timeline, u32 input,
					const struct thread_view *thread, struct moment moment);

/* Call after each input. */
void timeline_settle(struct timeline *timeline, u64 first_time);
