#include "lib/capture/event_set.h"

#include <errno.h>
#include <sys/resource.h>
#include <time.h>

#include "lib/capture/agent_protocol.h"
#include "lib/capture/descriptors.h"
#include "lib/event/diagnose.h"
#include "lib/event/kernel_calls.h"

enum {
	SPARSE_PERIODS = 16,
	/* In step, a clock's kernel half would sample the other's signals always, or never. */
	DRIFT_PERIODS = 256,
};

/* The same fields in every event make struct record_trailer. */
#define TRAILER_FIELDS \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

struct event_attr event_attr_for_kernel(const struct capture *capture, size_t index)
{
	struct event_attr attr = capture->plan->events.items[index].attr;
	struct perf_event_attr *perf = &attr.perf;

	perf->sample_type |= TRAILER_FIELDS | PERF_SAMPLE_IP;
	perf->sample_type &= ~(u64)(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
	/* A clock has no address, and without the field its samples fit struct sample_head. */
	if (event_attr_is_clock(&attr))
		perf->sample_type &= ~(u64)PERF_SAMPLE_ADDR;
	perf->sample_id_all = true;
	perf->use_clockid = true;
	perf->clockid = CLOCK_MONOTONIC;
	if (capture_in_user_space(capture)) {
		/* A snapshot is matched by all the general registers. */
		attr.simd = (struct simd_attr){};
		perf->sample_type |= PERF_SAMPLE_REGS_INTR;
		perf->sample_regs_intr = HOST_GPR_MASK;
		perf->sample_regs_user =
			perf->sample_type & PERF_SAMPLE_REGS_USER ? HOST_GPR_MASK : 0;
	}
	return attr;
}

bool event_can_signal(const struct event_attr *attr)
{
	return attr->simd.enabled && !attr->perf.exclude_user;
}

static void apply_flags(struct perf_event_attr *perf, enum open_flags flags)
{
	perf->inherit = !!(flags & (OPEN_INHERIT | OPEN_INHERIT_THREADS));
	perf->inherit_thread = !!(flags & OPEN_INHERIT_THREADS);
	perf->enable_on_exec = !!(flags & OPEN_ON_EXEC);
	perf->sigtrap = perf->remove_on_exec = !!(flags & OPEN_SIGTRAP);
	perf->sig_data = flags & OPEN_SIGTRAP ? AGENT_SIGNAL_COOKIE : 0;
	perf->exclude_kernel |= !!(flags & OPEN_USER_HALF);
	perf->exclude_user |= !!(flags & OPEN_KERNEL_HALF);
	perf->wakeup_events |= !!(flags & OPEN_WAKES);
}

static struct error *open_failure(int errnum, const char *name, pid_t tid, enum open_flags flags)
{
	struct error *err =
		tid < 0 ? error_system(errnum, "cannot open event '%s' for whole CPUs", name) :
			  error_system(errnum, "cannot open event '%s' on thread %d", name, tid);
	struct rlimit files;

	if (errnum == EMFILE && !getrlimit(RLIMIT_NOFILE, &files))
		return error_advise(err, "raise 'ulimit -n' above %lu",
				    (unsigned long)files.rlim_cur);
	if (errnum != EACCES && errnum != EPERM)
		return err;
	return flags & OPEN_SIGTRAP ?
		       diagnose_no_attach(err) :
		       error_advise(err, "profile a process of your own, or run as root");
}

/* Opens and adds the event that @opened describes. */
static struct error *add_event(struct event_set *set, struct open_event opened,
			       struct event_attr *attr, const char *name, pid_t tid, int cpu,
			       int group_fd)
{
	TRY(vector_reserve(set, set->nr + 1));
	apply_flags(&attr->perf, opened.flags);
	attr->perf.disabled = group_fd < 0;

	/* The ring tells of a loss only with its next record, which may never come. */
	opened.counts_lost = !(attr->perf.sample_type & PERF_SAMPLE_READ) &&
			     !(opened.flags & (OPEN_WATCH | OPEN_COUNTS));
	if (opened.counts_lost)
		attr->perf.read_format = READ_FORMAT_LOST;
	opened.fd = keep_descriptor(kernel_event_open(attr, tid, cpu, group_fd));
	if (opened.fd < 0 && errno == EINVAL && opened.counts_lost) {
		opened.counts_lost = false;
		attr->perf.read_format = 0;
		opened.fd = keep_descriptor(kernel_event_open(attr, tid, cpu, group_fd));
	}
	if (opened.fd < 0)
		return open_failure(errno, name, tid, opened.flags);
	return vector_append(set, opened);
}

struct error *event_set_open_side_band(struct event_set *set, struct capture *capture, pid_t tid,
				       int cpu, enum open_flags flags)
{
	bool with_maps = !(flags & OPEN_WATCH);
	struct event_attr attr = { .perf = {
					   .type = PERF_TYPE_SOFTWARE,
					   .config = PERF_COUNT_SW_DUMMY,
					   .sample_type = TRAILER_FIELDS,
					   .sample_id_all = true,
					   .use_clockid = true,
					   .clockid = CLOCK_MONOTONIC,
					   .exclude_kernel = true,
					   .exclude_hv = true,
					   .mmap = with_maps,
					   .mmap2 = with_maps,
					   .build_id = with_maps,
					   .watermark = !with_maps,
					   .wakeup_watermark = !with_maps,
					   .comm = true,
					   .comm_exec = true,
					   .task = true,
					   .context_switch =
						   with_maps && capture->plan->context_switches,
				   } };
	const struct open_event opened = { .flags = flags | OPEN_SIDE_BAND };
	const char *name = capture->plan->events.items[0].name;
	struct error *err = add_event(set, opened, &attr, name, tid, cpu, -1);

	/* Before Linux 5.12 the recorder reads build ids from the files instead. */
	if (!err || err->errnum != EINVAL)
		return err;
	error_destroy(err);
	attr.perf.build_id = false;
	return add_event(set, opened, &attr, name, tid, cpu, -1);
}

struct error *event_redirect(int fd, int ring_fd)
{
	if (kernel_event_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd))
		return error_system(errno, "cannot connect an event to its ring");
	return NULL;
}

/* The recorder needs to know whose samples carry which id. */
static void announce_id(struct capture *capture, const struct open_event *opened)
{
	struct relay_event_id notice = { { RELAY_EVENT_ID, 0, sizeof(notice) },
					 .index = opened->index };

	if (opened->index &&
	    !kernel_event_ioctl(opened->fd, PERF_EVENT_IOC_ID, (unsigned long)&notice.id))
		capture_relay(&notice.header, capture);
}

/* An event that cannot signal is not split: it stands whole among the kernel halves. */
static bool flags_for_event(const struct event_attr *attr, enum open_flags *flags)
{
	if (event_can_signal(attr))
		return !(*flags & OPEN_KERNEL_HALF && attr->perf.exclude_kernel);
	*flags &= ~OPEN_KERNEL_HALF;
	return !(*flags & OPEN_USER_HALF);
}

static void set_clock_period(struct event_attr *attr, enum open_flags flags, u64 first_period)
{
	u64 period = clock_event_period(attr);

	if (first_period) {
		attr->perf.sample_type |= PERF_SAMPLE_READ;
		attr->perf.read_format = 0;
		period = first_period;
	} else if (flags & OPEN_KERNEL_HALF) {
		period = period * (flags & OPEN_SPARSE ? SPARSE_PERIODS : 1) +
			 period / DRIFT_PERIODS;
	}
	attr->perf.freq = false;
	attr->perf.sample_period = period;
}

static void take_no_samples(struct event_attr *attr, enum open_flags flags)
{
	struct perf_event_attr *perf = &attr->perf;

	attr->simd = (struct simd_attr){};
	perf->sample_type = TRAILER_FIELDS;
	perf->sample_regs_intr = perf->sample_regs_user = perf->sample_period = 0;
	perf->freq = perf->precise_ip = 0;
	perf->inherit_stat = !!(flags & OPEN_INHERIT);
}

static struct error *open_all(struct event_set *set, struct capture *capture, pid_t tid,
			      const struct cpu_ring *ring, enum open_flags flags, u64 first_period)
{
	const struct event_list *events = &capture->plan->events;
	size_t leader = SIZE_MAX;
	int group_fd = -1;

	if (capture_is_paused(capture))
		flags &= ~OPEN_ON_EXEC;
	for (size_t i = 0; i < events->nr; i++) {
		const struct event *event = &events->items[i];
		struct event_attr attr = event_attr_for_kernel(capture, i);
		struct open_event opened = { .index = i, .flags = flags };

		if (!flags_for_event(&event->attr, &opened.flags) ||
		    (ring && event->cpus.nr && !cpu_list_has(&event->cpus, ring->cpu)))
			continue;
		if (flags & OPEN_COUNTS)
			take_no_samples(&attr, flags);
		else if (event_attr_is_clock(&attr) && capture_in_user_space(capture))
			set_clock_period(&attr, opened.flags, first_period);
		if (event->leader != leader)
			group_fd = -1;
		TRY(add_event(set, opened, &attr, event->name, tid, ring ? ring->cpu : -1,
			      group_fd));
		if (group_fd < 0)
			group_fd = vector_last(set)->fd;
		leader = event->leader;
		announce_id(capture, vector_last(set));
		if (ring)
			TRY(event_redirect(vector_last(set)->fd, ring->fd));
	}
	return NULL;
}

struct error *event_set_open_per_cpu(struct event_set *set, struct capture *capture, pid_t tid,
				     enum open_flags flags)
{
	vector_for_each(ring, &capture->rings)
		TRY(open_all(set, capture, tid, ring, flags, 0));
	return NULL;
}

struct error *event_set_open_threads(struct event_set *set, struct capture *capture, pid_t pid,
				     pid_t tid, enum open_flags flags)
{
	struct pid_list threads = {};
	struct error *err = tid ? vector_append(&threads, tid) : proc_list_threads(pid, &threads);

	for (size_t i = 0; !err && i < threads.nr; i++) {
		err = event_set_open_per_cpu(set, capture, threads.items[i],
					     flags | OPEN_USER_HALF);
		if (err && err->errnum == ESRCH)
			error_destroy(take(err));
	}
	vector_deinit(&threads);
	return err;
}

struct error *event_set_open_per_thread(struct event_set *set, struct capture *capture, pid_t tid,
					enum open_flags flags, u64 first_period)
{
	return open_all(set, capture, tid, NULL, flags, first_period);
}

static bool is_to_run(const struct event_set *set, const struct open_event *event,
		      const struct capture *capture)
{
	if (event->flags & OPEN_SIDE_BAND)
		return true;
	return !capture_is_paused(capture) && (!(event->flags & OPEN_KERNEL_HALF) ||
					       !!(event->flags & OPEN_SPARSE) == set->is_sparse);
}

void event_set_enable(struct event_set *set, const struct capture *capture)
{
	set->is_enabled = true;
	vector_for_each(event, set) {
		if (!(event->flags & OPEN_ON_EXEC) && is_to_run(set, event, capture))
			kernel_event_ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

void event_set_update(const struct event_set *set, const struct capture *capture)
{
	vector_for_each(event, set) {
		if (set->is_enabled && !(event->flags & OPEN_SIDE_BAND))
			kernel_event_ioctl(event->fd,
					   is_to_run(set, event, capture) ? PERF_EVENT_IOC_ENABLE :
									    PERF_EVENT_IOC_DISABLE,
					   0);
	}
}

void event_set_disable(struct event_set *set)
{
	set->is_enabled = false;
	vector_for_each(event, set)
		kernel_event_ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void event_set_close(struct event_set *set, struct capture *capture)
{
	vector_for_each(event, set) {
		struct {
			u64 count;
			u64 lost;
		} values;

		if (event->counts_lost &&
		    read(event->fd, &values, sizeof(values)) == sizeof(values))
			__atomic_fetch_add(&capture->counters->kernel_lost, values.lost,
					   __ATOMIC_RELAXED);
		close(event->fd);
	}
	vector_deinit(set);
	*set = (struct event_set){};
}
