#include "lib/capture/recorder/cpu_rings.h"

#include <errno.h>
#include <sys/resource.h>

#include "lib/base/log.h"
#include "lib/capture/recorder/kernel_clock.h"

enum {
	/* What any user may lock for each CPU by default. */
	RING_SIZE = 512 << 10,
	STACK_RING_SIZE = 4 << 20,
};

static enum open_flags flags_for_target(const struct capture_target *target)
{
	if (target->kind == TARGET_COMMAND)
		return OPEN_INHERIT | OPEN_ON_EXEC;
	return target->kind == TARGET_RUNNING && !target->threads_only ? OPEN_INHERIT : 0;
}

static size_t wanted_ring_size(const struct capture *capture)
{
	size_t size =
		capture->plan->events.items[0].attr.perf.sample_type & PERF_SAMPLE_STACK_USER ?
			STACK_RING_SIZE :
			RING_SIZE;
	struct rlimit locked;

	if (capture->target->ring_size)
		return capture->target->ring_size;
	/* Past the default, rings count against this limit, and the monitor needs some too. */
	if (!geteuid() || getrlimit(RLIMIT_MEMLOCK, &locked))
		return size;
	while (size > RING_SIZE && size * capture->rings.nr > locked.rlim_cur / 2)
		size /= 2;
	return capture_in_user_space(capture) && locked.rlim_cur < RING_SIZE * capture->rings.nr ?
		       size / 2 :
		       size;
}

static bool map_all(struct capture *capture, size_t size)
{
	vector_for_each(ring, &capture->rings)
		ring_unmap(&ring->ring);
	vector_for_each(ring, &capture->rings) {
		if (!ring_map_event(&ring->ring, ring->fd, size))
			return false;
	}
	return true;
}

static struct error *map_rings(struct capture *capture)
{
	size_t wanted = wanted_ring_size(capture), size = wanted;

	while (!map_all(capture, size)) {
		size /= 2;
		if (size < (size_t)getpagesize())
			return error_advise(
				error_system(errno, "cannot map the rings"),
				"raise 'ulimit -l' or /proc/sys/kernel/perf_event_mlock_kb");
	}
	if (size < wanted)
		log_verbose("locked memory allows rings of only %zu KiB; see 'ulimit -l'",
			    size >> 10);
	return NULL;
}

/* The first thread's side-band events own the rings. */
static struct error *create_rings(struct capture *capture, const struct cpu_list *cpus, pid_t tid,
				  struct event_set *events)
{
	capture->rings.nr = 0;
	vector_for_each(cpu, cpus) {
		TRY(event_set_open_side_band(events, capture, tid, *cpu,
					     flags_for_target(capture->target)));
		TRY(vector_append(&capture->rings,
				  (struct cpu_ring){ .cpu = *cpu, .fd = vector_last(events)->fd }));
	}
	return map_rings(capture);
}

static struct error *open_on_thread(struct capture *capture, const struct cpu_list *cpus, pid_t tid,
				    struct event_set *events, struct thread_counts *counts)
{
	enum open_flags flags = flags_for_target(capture->target);

	if (!capture->rings.nr || !capture->rings.items[0].ring.control) {
		TRY(create_rings(capture, cpus, tid, events));
	} else {
		vector_for_each(ring, &capture->rings) {
			TRY(event_set_open_side_band(events, capture, tid, ring->cpu, flags));
			TRY(event_redirect(vector_last(events)->fd, ring->fd));
		}
	}
	if (capture->plan->counts_threads)
		TRY(thread_counts_open(counts, events, capture, tid, flags));
	if (!capture_in_user_space(capture))
		return event_set_open_per_cpu(events, capture, tid, flags);
	/* The monitor opens the user half, as each process's path needs it. */
	flags |= OPEN_KERNEL_HALF;
	TRY(event_set_open_per_cpu(events, capture, tid, flags));
	if (!kernel_clock_can_be_sparse(capture))
		return NULL;
	return event_set_open_per_cpu(events, capture, tid, (flags & ~OPEN_ON_EXEC) | OPEN_SPARSE);
}

struct error *cpu_rings_open(struct capture *capture, struct event_set *ret,
			     struct thread_counts *counts)
{
	const struct cpu_list *cpus = &capture->target->cpus;
	struct pid_list threads = {};
	struct cpu_list online = {};
	struct error *err = capture_list_threads(capture, &threads);

	if (!err && !cpus->nr) {
		err = cpu_list_online(&online);
		cpus = &online;
	}
	for (size_t i = 0; !err && i < threads.nr; i++) {
		err = open_on_thread(capture, cpus, threads.items[i], ret, counts);
		/* A thread may have exited since it was listed. */
		if (err && err->errnum == ESRCH && threads.nr > 1)
			error_destroy(take(err));
	}
	vector_deinit(&threads);
	vector_deinit(&online);
	return err;
}
