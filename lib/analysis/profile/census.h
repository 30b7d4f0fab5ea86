/* What the kernel's records other than samples add up to. All zeros is empty. */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/session/session.h"

/* Without padding, as it is hashed. */
struct counted_thread {
	u32 input;
	s32 pid;
	s32 tid;
	u32 event; /* the profile's */
};

#define counted_thread_hash(key) hash_bytes(&(key), sizeof(key))
#define counted_threads_equal(a, b) (!memcmp(&(a), &(b), sizeof(struct counted_thread)))
DEFINE_HASH_MAP(thread_sums, struct counted_thread, u64, counted_thread_hash,
		counted_threads_equal);

struct census {
	u64 records[RECORD_USER_START]; /* by type */
	struct thread_sums counts;	/* of record -s */
};

static inline void census_deinit(struct census *census)
{
	thread_sums_deinit(&census->counts);
}

/* For a PERF_RECORD_READ, whose thread this fills into @key. */
__must_check struct error *census_add_count(struct census *census,
					    const struct record_header *record,
					    const struct session_sample *where,
					    struct counted_thread key);
__must_check struct error *census_merge(struct census *into, const struct census *from);
