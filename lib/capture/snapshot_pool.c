#include "lib/capture/snapshot_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

struct error *pool_create(struct snapshot_pool *pool, const struct snapshot_shape *shape,
			  size_t size, int *ret_fd)
{
	__cleanup_close int fd = memfd_create("xperf-snapshots", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct rlimit file_size;
	void *memory;

	/* ulimit -f holds for this file too. */
	if (!getrlimit(RLIMIT_FSIZE, &file_size))
		size = min(size, file_size.rlim_cur);
	pool->slot_size = snapshot_capacity(shape);
	pool->nr_slots = max(size / (pool->slot_size + 1), 2) - 1;
	/* Sealed, or the workload could truncate it under the recorder. */
	if (fd < 0 || ftruncate(fd, pool_size(pool)) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return error_system(errno, "cannot create the agent's shared memory");
	memory = mmap(NULL, pool_size(pool), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return error_system(errno, "cannot map the agent's shared memory");
	pool->header = memory;
	*ret_fd = take_fd(&fd);
	return NULL;
}

void pool_deinit(struct snapshot_pool *pool)
{
	if (pool->header)
		munmap(take(pool->header), pool_size(pool));
}

static bool snapshot_is_sound(const struct snapshot *snapshot, size_t capacity)
{
	if (snapshot->kind >= NR_SNAPSHOT_KINDS || snapshot->code_size > sizeof(snapshot->code) ||
	    snapshot->code_before > snapshot->code_size ||
	    snapshot->nr_operands > SAMPLE_MAX_OPERANDS ||
	    snapshot->python_outcome >= NR_PYTHON_OUTCOMES ||
	    snapshot->python_size > PYTHON_STACK_SIZE ||
	    snapshot->nr_stack_words > SNAPSHOT_MAX_STACK_WORDS)
		return false;
	for (unsigned int i = 0; i < snapshot->nr_operands; i++) {
		if (snapshot->operands[i].size > sizeof(snapshot->operands[i].bytes))
			return false;
	}
	return host_state_is_sound(&snapshot->state) &&
	       snapshot_size(snapshot) <= min(capacity, (size_t)SNAPSHOT_MAX_SIZE);
}

/* Checks come after the copy, since the slot can change at any moment. */
static bool copy_slot(const struct snapshot_pool *pool, u32 slot, struct snapshot *copy)
{
	const size_t head = snapshot_python_offset(0);
	const u8 *from = (const u8 *)pool_slot(pool, slot);

	memcpy(copy, from, head);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!snapshot_is_sound(copy, pool->slot_size))
		return false;
	memcpy((u8 *)copy + head, from + head, snapshot_size(copy) - head);
	return true;
}

void pool_drain(struct snapshot_pool *pool, snapshot_fn *consume, void *context,
		u64 dropped[NR_SNAPSHOT_KINDS])
{
	__cleanup_free struct snapshot *copy = pool->header ? malloc(pool->slot_size) : NULL;

	if (!copy)
		return;
	for (u32 slot = 0; slot < pool->nr_slots; slot++) {
		u8 state = __atomic_load_n(&pool->header->states[slot], __ATOMIC_ACQUIRE);

		if (state == SLOT_FREE || state == SLOT_WRITING)
			continue;
		if (state == SLOT_READY && copy_slot(pool, slot, copy))
			consume(copy, context);
		else
			dropped[SNAPSHOT_OF_SAMPLE]++;
		pool_set_state(pool, slot, SLOT_FREE);
	}
	__atomic_store_n(&pool->header->next, 0, __ATOMIC_RELAXED);
	for (unsigned int kind = 0; kind < NR_SNAPSHOT_KINDS; kind++)
		dropped[kind] +=
			__atomic_exchange_n(&pool->header->dropped[kind], 0, __ATOMIC_RELAXED);
}
