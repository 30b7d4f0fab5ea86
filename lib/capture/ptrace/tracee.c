#include "lib/capture/ptrace/tracee.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/base/clock.h"
#include "lib/capture/ptrace/tracee_stack.h"

struct error *tracee_sampler_init(struct tracee_sampler *sampler, struct capture *capture)
{
	*sampler = (struct tracee_sampler){
		.capture = capture,
		.snapshot = calloc(1, snapshot_capacity(&capture->shape)),
		.scan_room = malloc(sizeof(*sampler->scan_room)),
	};
	sampler->has_decoder = host_decoder_init(&sampler->decoder, NULL);
	return sampler->snapshot && sampler->scan_room ? NULL : &error_no_memory;
}

void tracee_sampler_deinit(struct tracee_sampler *sampler)
{
	free(sampler->snapshot);
	free(sampler->scan_room);
	traced_pythons_deinit(&sampler->pythons);
}

/* A pending signal makes the kernel give a fault up, and the retry is an event again: for ever. */
static bool counts_page_faults(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_PAGE_FAULTS;
}

static struct error *open_events(struct tracee *tracee, struct capture *capture)
{
	struct thread_events *events = &tracee->events;
	struct error *err = thread_events_open(events, capture, tracee->tid, 0, MIN_RING_SAMPLES);

	/* Out of locked memory, a clock can do without a ring: each snapshot is then a sample. */
	if (!err || !events->set.nr || !capture_has_one_clock(capture))
		return err;
	error_destroy(err);
	thread_events_close(events, capture);
	*events = (struct thread_events){ .cpu = -1 };
	return event_set_open_per_thread(&events->set, capture, tracee->tid, OPEN_USER_HALF, 0);
}

struct error *tracee_open_events(struct tracee *tracee, struct capture *capture,
				 const struct sigcont_guard *guard)
{
	TRY(open_events(tracee, capture));
	vector_for_each(event, &tracee->events.set) {
		if (counts_page_faults(&capture->plan->events.items[event->index].attr.perf))
			continue;
		TRY(sigcont_guard_cover(guard, &event->fd));
		TRY(signal_on_activity(event->fd, SIGSTOP, F_OWNER_TID, tracee->tid));
	}
	event_set_enable(&tracee->events.set, capture);
	return NULL;
}

static struct snapshot *take_snapshot(struct tracee *tracee, struct tracee_sampler *sampler,
				      enum snapshot_kind kind, u64 ip_read_ahead)
{
	const struct capture *capture = sampler->capture;
	struct snapshot *snapshot = sampler->snapshot;
	struct python_request python;

	snapshot->kind = kind;
	snapshot->pid = tracee->pid;
	snapshot->tid = tracee->tid;
	snapshot->previous_time = tracee->last_stop;
	snapshot->time = tracee->last_stop = clock_now();
	if (!host_read_tracee(tracee->tid, &capture->layout, capture->shape.vector_qwords,
			      snapshot->gprs, &snapshot->state))
		return NULL;
	if (!ip_read_ahead || ip_read_ahead != snapshot->gprs[HOST_IP])
		snapshot_read_code(snapshot);
	snapshot_read_python(snapshot, &capture->shape,
			     tracee_prepare_python(tracee, sampler, &python) ? &python : NULL);
	snapshot_read_data(snapshot, &capture->shape,
			   sampler->has_decoder ? &sampler->decoder : NULL);
	if (capture->shape.scanned_kinds & BIT(kind))
		tracee_scan_stack(tracee, sampler);
	snapshot->end_time = clock_now();
	snapshot->header = (struct record_header){ RELAY_SNAPSHOT, 0, snapshot_size(snapshot) };
	return snapshot;
}

static struct snapshot *sample_by_snapshot(struct tracee *tracee, struct tracee_sampler *sampler,
					   u64 period)
{
	struct snapshot *snapshot = take_snapshot(tracee, sampler, SNAPSHOT_OF_TIMER, 0);

	if (snapshot)
		snapshot->period = period;
	return snapshot;
}

void tracee_read_ahead(struct tracee *tracee, struct tracee_sampler *sampler)
{
	struct snapshot *snapshot = sampler->snapshot;

	/* While the thread is stopped, its clock can also be set without losing any time. */
	thread_events_drain(&tracee->events, sampler->capture);
	snapshot->tid = tracee->tid;
	snapshot->gprs[HOST_IP] = tracee->events.ip;
	if (tracee->events.ip)
		snapshot_read_code(snapshot);
}

const struct snapshot *tracee_snapshot(struct tracee *tracee, struct tracee_sampler *sampler)
{
	if (!tracee->events.ring.control)
		return sample_by_snapshot(tracee, sampler, capture_clock_period(sampler->capture));
	return take_snapshot(tracee, sampler, SNAPSHOT_OF_SAMPLE, tracee->events.ip);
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
	/* That includes its time in the kernel. */
	period = min(period, tracee->user_rounds);
	snapshot = period ? sample_by_snapshot(tracee, sampler, period) : NULL;
	if (!snapshot)
		return NULL;
	tracee->sampled_cpu_time = cpu_time;
	tracee->user_rounds = 0;
	if (host_is_after_call(snapshot->gprs))
		return NULL;
	snprintf(snapshot->name, sizeof(snapshot->name), "%s",
		 proc_thread_name(&text, tracee->tid));
	return snapshot;
}
