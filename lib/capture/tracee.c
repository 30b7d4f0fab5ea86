#include "lib/capture/tracee.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "lib/base/clock.h"
#include "lib/event/kernel.h"

enum {
	/* Each stop empties the ring, so it need hold only a run of samples in the kernel. */
	RING_SAMPLES = 32,
	/* For events that come in bursts. */
	RING_SIZE_MAX = 128 << 10,
	SAMPLE_SIZE = 256,
	CALLCHAIN_SIZE = 256,
	STOPS_PER_ALIGNMENT = 4,
};

struct error *tracee_sampler_init(struct tracee_sampler *sampler, struct capture *capture)
{
	*sampler = (struct tracee_sampler){
		.capture = capture,
		.decoder.decode = ZydisDecoderDecodeFull,
		.snapshot = calloc(1, snapshot_capacity(&capture->shape)),
		.xsave = malloc(ALIGN(capture->layout.size, 8)),
	};
	ZydisDecoderInit(&sampler->decoder.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return sampler->snapshot && sampler->xsave ? NULL : &error_no_memory;
}

void tracee_sampler_deinit(struct tracee_sampler *sampler)
{
	free(sampler->snapshot);
	free(sampler->xsave);
}

static struct error *map_ring(struct tracee *tracee, const struct capture *capture)
{
	const struct perf_event_attr *attr = &capture->plan->events.items[0].attr.perf;
	size_t sample_size = SAMPLE_SIZE + attr->sample_stack_user +
			     (attr->sample_type & PERF_SAMPLE_CALLCHAIN ? CALLCHAIN_SIZE : 0);
	size_t size = getpagesize();

	while (size < RING_SIZE_MAX &&
	       (size < sample_size * RING_SAMPLES || !capture_has_one_clock(capture)))
		size *= 2;
	while (!ring_map_event(&tracee->ring, tracee->events.items[0].fd, size)) {
		size /= 2;
		if (size < max(sample_size, (size_t)getpagesize()))
			return error_advise(
				error_system(errno, "cannot map a ring for thread %d", tracee->tid),
				"raise 'ulimit -l' or /proc/sys/kernel/perf_event_mlock_kb");
	}
	return NULL;
}

/* A pending signal makes the kernel give a fault up, and the retry is an event again: for ever. */
static bool counts_page_faults(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_PAGE_FAULTS;
}

struct error *tracee_open_events(struct tracee *tracee, struct capture *capture,
				 const struct deadman *deadman)
{
	struct event_set *events = &tracee->events;

	/* A signal in the middle of a system call would cut it short, so the kernel half is silent.
	 */
	TRY(event_set_open_per_thread(events, capture, tracee->tid, OPEN_USER_HALF));
	vector_for_each(event, events) {
		if (counts_page_faults(&capture->plan->events.items[event->index].attr.perf))
			continue;
		TRY(deadman_cover(deadman, &event->fd));
		TRY(signal_on_activity(event->fd, SIGSTOP, F_OWNER_TID, tracee->tid));
	}
	TRY(event_set_open_per_thread(events, capture, tracee->tid, OPEN_KERNEL_HALF));
	if (!events->nr)
		return NULL;
	TRY(map_ring(tracee, capture));
	for (size_t i = 1; i < events->nr; i++)
		TRY(event_redirect(events->items[i].fd, events->items[0].fd));
	event_set_enable(events);
	return NULL;
}

void tracee_close_events(struct tracee *tracee, struct capture *capture)
{
	event_set_disable(&tracee->events);
	tracee_drain(tracee, capture);
	ring_unmap(&tracee->ring);
	event_set_close(&tracee->events, capture);
}

struct drain {
	struct capture *capture;
	struct tracee *tracee;
	bool is_stopping; /* between a sample in user mode and the stop that it causes */
};

static void relay_sample(const struct record_header *record, void *context)
{
	const void *aligned = record;
	const struct sample_head *sample = aligned;
	struct drain *drain = context;

	if (record->type == PERF_RECORD_SAMPLE) {
		bool in_user_mode =
			(record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;

		/* That time in the kernel is xperf's, not the program's. */
		if (drain->is_stopping && !in_user_mode &&
		    sample->time < drain->tracee->last_stop &&
		    capture_has_one_clock(drain->capture))
			return;
		drain->is_stopping = in_user_mode;
		drain->tracee->cpu = sample->cpu;
	}
	capture_relay(record, drain->capture);
}

void tracee_drain(struct tracee *tracee, struct capture *capture)
{
	if (ring_drain(&tracee->ring, relay_sample, &(struct drain){ capture, tracee, false }))
		capture->counters->ring_was_full = true;
}

/*
 * The two halves of a clock drift apart with each context switch. Restarted together they share
 * one interrupt, so the kernel half costs nothing and cannot sample the stops of the other.
 */
static void align_clocks(struct tracee *tracee, const struct capture *capture)
{
	vector_for_each(event, &tracee->events) {
		const struct event_attr *attr = &capture->plan->events.items[event->index].attr;
		u64 period;

		if (!event_attr_is_clock(attr) || attr->perf.exclude_kernel ||
		    !event_can_signal(attr))
			continue;
		period = clock_event_period(attr);
		kernel_event_ioctl(event->fd, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
	}
}

static void copy_gprs(const struct user_regs_struct *regs, u64 *gprs)
{
	const u64 values[X86_R16] = {
		regs->rax, regs->rbx, regs->rcx, regs->rdx,    regs->rsi, regs->rdi,
		regs->rbp, regs->rsp, regs->rip, regs->eflags, regs->cs,  regs->ss,
		regs->ds,  regs->es,  regs->fs,	 regs->gs,     regs->r8,  regs->r9,
		regs->r10, regs->r11, regs->r12, regs->r13,    regs->r14, regs->r15,
	};

	memcpy(gprs, values, sizeof(values));
}

static struct snapshot *take_snapshot(struct tracee *tracee, struct tracee_sampler *sampler,
				      enum snapshot_kind kind)
{
	const struct capture *capture = sampler->capture;
	struct iovec xsave = { sampler->xsave, ALIGN(capture->layout.size, 8) };
	int regset = xsave.iov_len > XSAVE_LEGACY_SIZE ? NT_X86_XSTATE : NT_PRFPREG;
	struct snapshot *snapshot = sampler->snapshot;
	struct user_regs_struct regs;

	snapshot->kind = kind;
	snapshot->pid = tracee->pid;
	snapshot->tid = tracee->tid;
	snapshot->previous_time = tracee->last_stop;
	snapshot->time = tracee->last_stop = clock_now();
	if (ptrace(PTRACE_GETREGS, tracee->tid, 0, &regs) ||
	    ptrace(PTRACE_GETREGSET, tracee->tid, regset, &xsave) ||
	    !xsave_extract(&capture->layout, xsave.iov_base, xsave.iov_len,
			   capture->shape.vector_qwords, &snapshot->state))
		return NULL;
	copy_gprs(&regs, snapshot->gprs);
	snapshot_read_code(snapshot);
	snapshot_read_data(snapshot, &capture->shape, &sampler->decoder);
	snapshot->header = (struct record_header){ RELAY_SNAPSHOT, 0, snapshot_size(snapshot) };
	return snapshot;
}

const struct snapshot *tracee_snapshot(struct tracee *tracee, struct tracee_sampler *sampler)
{
	if (tracee->stops++ % STOPS_PER_ALIGNMENT == 0)
		align_clocks(tracee, sampler->capture);
	return take_snapshot(tracee, sampler, SNAPSHOT_OF_SAMPLE);
}

const struct snapshot *tracee_timer_snapshot(struct tracee *tracee, struct tracee_sampler *sampler)
{
	u64 period = capture_clock_period(sampler->capture);
	__cleanup_buffer struct buffer text = {};
	u64 cpu_time = strtoull(proc_read(&text, tracee->tid, "schedstat"), NULL, 10);
	struct snapshot *snapshot;

	/* What an attached thread ran before is not this recording's. */
	if (cpu_time && tracee->sampled_cpu_time)
		period = cpu_time - tracee->sampled_cpu_time >= period / 2 ?
				 cpu_time - tracee->sampled_cpu_time :
				 0;
	snapshot = period ? take_snapshot(tracee, sampler, SNAPSHOT_OF_TIMER) : NULL;
	if (!snapshot)
		return NULL;
	tracee->sampled_cpu_time = cpu_time;
	snapshot->period = period;
	snprintf(snapshot->name, sizeof(snapshot->name), "%s",
		 proc_thread_name(&text, tracee->tid));
	return snapshot;
}
