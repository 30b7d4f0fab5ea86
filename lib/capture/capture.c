#include "lib/capture/capture.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum {
	RELAY_SIZE = 8 << 20,
	RELAY_SIZE_PER_CPU = 512 << 10,
	STACK_RELAY_FACTOR = 2,
	/* Where the kernel walks no frame pointers, the recorder does, in a copy of the stack. */
	FP_STACK_SIZE = 32 << 10,
	TRAP_STACK_SIZE = 8 << 10,
};

static u32 snapshot_stack_size(const struct capture *capture)
{
	const struct perf_event_attr *attr = &capture->plan->events.items[0].attr.perf;

	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		return attr->sample_stack_user;
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		return FP_STACK_SIZE;
	return capture->traps ? TRAP_STACK_SIZE : 0;
}

/* A dump below the default size asks for a small file, and not for whole stacks. */
static u32 scanned_kinds(const struct capture *capture)
{
	const struct perf_event_attr *attr = &capture->plan->events.items[0].attr.perf;

	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		return attr->sample_stack_user >= DEFAULT_STACK_SIZE ? low_bits(NR_SNAPSHOT_KINDS) :
								       0;
	return capture->traps ? BIT(SNAPSHOT_OF_TRAP) : 0;
}

static u32 python_kinds(const struct capture *capture)
{
	vector_for_each(event, &capture->plan->events) {
		if (event->attr.perf.sample_type & PERF_SAMPLE_CALLCHAIN)
			return low_bits(NR_SNAPSHOT_KINDS);
	}
	return capture->traps ? BIT(SNAPSHOT_OF_TRAP) : 0;
}

struct snapshot_shape capture_agent_shape(const struct capture *capture)
{
	const struct perf_event_attr *attr = &capture->plan->events.items[0].attr.perf;
	struct snapshot_shape shape = capture->shape;

	if (capture->agent_signals == SIGNALS_OF_TIMERS)
		return shape;
	if (!capture->traps)
		shape.stack_size = 0;
	else if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		shape.stack_size = TRAP_STACK_SIZE;
	return shape;
}

struct error *capture_init(struct capture *capture, const struct plan *plan,
			   const struct capture_target *target, u32 traps)
{
	size_t relay_size = RELAY_SIZE;
	void *counters;

	*capture = (struct capture){
		.plan = plan, .target = target, .traps = traps, .pool_fd = -1, .library_fd = -1
	};
	vector_for_each(event, &plan->events)
		capture->shape.vector_qwords =
			max(capture->shape.vector_qwords, event->attr.simd.vec_qwords);
	host_layout_init(&capture->layout);
	capture->shape.stack_size = snapshot_stack_size(capture);
	capture->shape.scanned_kinds = scanned_kinds(capture);
	capture->shape.python_kinds = python_kinds(capture);

	counters = mmap(NULL, sizeof(*capture->counters), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (counters == MAP_FAILED)
		return error_system(errno, "cannot map shared memory");
	capture->counters = counters;
	while (relay_size < (size_t)get_nprocs() * RELAY_SIZE_PER_CPU)
		relay_size *= 2;
	if (capture->shape.stack_size)
		relay_size *= STACK_RELAY_FACTOR;
	return ring_map_shared(&capture->relay, relay_size);
}

void capture_deinit(struct capture *capture)
{
	vector_for_each(ring, &capture->rings)
		ring_unmap(&ring->ring);
	vector_deinit(&capture->rings);
	ring_unmap(&capture->relay);
	pool_deinit(&capture->pool);
	close_fd(&capture->pool_fd);
	close_fd(&capture->library_fd);
	if (capture->counters)
		munmap(take(capture->counters), sizeof(*capture->counters));
}

struct error *capture_list_threads(const struct capture *capture, struct pid_list *ret)
{
	const struct capture_target *target = capture->target;

	if (target->kind == TARGET_CPUS)
		return vector_append(ret, -1);
	vector_for_each(id, &target->ids)
		TRY(target->threads_only ? vector_append(ret, *id) : proc_list_threads(*id, ret));
	return NULL;
}

void capture_set_paused(struct capture *capture, bool is_paused)
{
	__atomic_store_n(&capture->counters->is_paused, is_paused, __ATOMIC_RELAXED);
	if (capture->pool.header)
		__atomic_store_n(&capture->pool.header->paused, is_paused, __ATOMIC_RELAXED);
}

void capture_tell_of_python(const struct capture *capture, pid_t pid)
{
	++*python_news_for(&capture->counters->python_news, pid);
	if (capture->pool.header)
		++*python_news_for(&capture->pool.header->python_news, pid);
}

void capture_relay(const struct record_header *record, void *context)
{
	struct capture *capture = context;
	bool is_state = record->type == RELAY_SNAPSHOT &&
			((const struct snapshot *)record)->kind == SNAPSHOT_OF_SAMPLE;

	if (!ring_write(&capture->relay, record) && record->type != PERF_RECORD_LOST)
		__atomic_fetch_add(is_state ? &capture->counters->relay_lost_states :
					      &capture->counters->relay_lost_samples,
				   1, __ATOMIC_RELAXED);
}
