/*
 * The shared memory through which agents hand snapshots to the recorder.
 *
 * It is slots and not a ring, so that a thread killed halfway through a write
 * holds up no other. Agents take the lowest free slots, which keeps the pages
 * in use few and warm. The workload can scribble on all of it, so each side
 * keeps its own copy of the geometry, and the recorder checks what it reads.
 */
#pragma once

#include "lib/capture/snapshot.h"

enum slot_state {
	SLOT_FREE,
	SLOT_WRITING,
	SLOT_READY,
};

/* A process whose count has changed may have loaded an interpreter since it started. */
struct python_news {
	u8 counts[256];
};

static inline volatile u8 *python_news_for(struct python_news *news, pid_t pid)
{
	return &news->counts[(u32)pid % ARRAY_SIZE(news->counts)];
}

struct pool_header {
	u32 next;			/* the first slot worth trying */
	u32 closed;			/* the recording is over, and its events are gone */
	u32 paused;			/* neither samples nor traps are wanted for now */
	u32 dropped[NR_SNAPSHOT_KINDS]; /* for want of a slot, or of budget */
	struct python_news python_news;
	u8 states[];
};

struct snapshot_pool {
	struct pool_header *header; /* NULL if not mapped */
	u32 nr_slots;
	u32 slot_size;
};

static inline size_t pool_slot_offset(const struct snapshot_pool *pool, u32 slot)
{
	return ALIGN(sizeof(struct pool_header) + pool->nr_slots, 64) +
	       (size_t)slot * pool->slot_size;
}

static inline size_t pool_size(const struct snapshot_pool *pool)
{
	return pool_slot_offset(pool, pool->nr_slots);
}

static inline struct snapshot *pool_slot(const struct snapshot_pool *pool, u32 slot)
{
	return (struct snapshot *)((u8 *)pool->header + pool_slot_offset(pool, slot));
}

static inline void pool_count_drop(const struct snapshot_pool *pool, enum snapshot_kind kind)
{
	__atomic_fetch_add(&pool->header->dropped[kind], 1, __ATOMIC_RELAXED);
}

/* Takes a slot, or counts the drop. Lock-free. */
static inline bool pool_claim(const struct snapshot_pool *pool, enum snapshot_kind kind, u32 *ret)
{
	struct pool_header *header = pool->header;

	while (__atomic_load_n(&header->next, __ATOMIC_RELAXED) < pool->nr_slots) {
		u8 expected = SLOT_FREE;

		*ret = __atomic_fetch_add(&header->next, 1, __ATOMIC_RELAXED);
		if (*ret < pool->nr_slots &&
		    __atomic_compare_exchange_n(&header->states[*ret], &expected, SLOT_WRITING,
						false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return true;
	}
	pool_count_drop(pool, kind);
	return false;
}

static inline void pool_set_state(const struct snapshot_pool *pool, u32 slot, enum slot_state state)
{
	__atomic_store_n(&pool->header->states[slot], state, __ATOMIC_RELEASE);
}

/* The recorder's side. @ret_fd is the memory, for agents to map. */
__must_check struct error *pool_create(struct snapshot_pool *pool,
				       const struct snapshot_shape *shape, size_t size,
				       int *ret_fd);
void pool_deinit(struct snapshot_pool *pool);

/* Tells the agents that the recording is over. */
static inline void pool_close(struct snapshot_pool *pool)
{
	if (pool->header)
		__atomic_store_n(&pool->header->closed, true, __ATOMIC_RELAXED);
}

/* The snapshot is a private copy whose counts and sizes hold, valid only during the call. */
typedef void snapshot_fn(const struct snapshot *snapshot, void *context);

/* Consumes the ready slots, and adds the snapshots dropped since the last call to @dropped. */
void pool_drain(struct snapshot_pool *pool, snapshot_fn *consume, void *context,
		u64 dropped[NR_SNAPSHOT_KINDS]);
