#include "lib/capture/thread_events.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "lib/capture/short_life.h"
#include "lib/event/kernel_calls.h"

enum {
	/* For events that come in bursts. */
	RING_SIZE_MAX = 128 << 10,
	SAMPLE_SIZE = 256,
	CALLCHAIN_SIZE = 1024,
	PHASE_TOLERANCE = 32, /* of a period */
};

/* How the sample of a clock starts if it was opened with a first period. */
struct counted_sample {
	struct sample_head head;
	u64 period;
	u64 count;
	u8 rest[];
};

static struct error *map_ring(struct thread_events *events, const struct capture *capture,
			      pid_t tid, unsigned int nr_samples)
{
	const struct perf_event_attr *attr = &capture->plan->events.items[0].attr.perf;
	size_t sample_size = SAMPLE_SIZE + attr->sample_stack_user +
			     (attr->sample_type & PERF_SAMPLE_CALLCHAIN ? CALLCHAIN_SIZE : 0);
	size_t size = getpagesize();

	while (size < RING_SIZE_MAX &&
	       (size < sample_size * nr_samples || !capture_has_one_clock(capture)))
		size *= 2;
	while (!ring_map_event(&events->ring, events->set.items[0].fd, size)) {
		size /= 2;
		if (size < max(MIN_RING_SAMPLES * sample_size, (size_t)getpagesize()))
			return error_advise(
				error_system(errno, "cannot map a ring for thread %d", tid),
				"raise 'ulimit -l' or /proc/sys/kernel/perf_event_mlock_kb");
	}
	for (size_t i = 1; i < events->set.nr; i++)
		TRY(event_redirect(events->set.items[i].fd, events->set.items[0].fd));
	return NULL;
}

static u64 bearable(u64 period, u64 true_period)
{
	return max(period, min(true_period, (u64)SHORTEST_PERIOD));
}

struct error *thread_events_open(struct thread_events *events, struct capture *capture, pid_t tid,
				 enum open_flags flags, unsigned int nr_samples)
{
	static u64 seed;
	u64 first = 0, period = capture_clock_period(capture);

	seed = seed ? seed + 1 : clock_now();
	if (capture_has_one_clock(capture))
		first = bearable(random_first_period(period, seed), period);
	*events = (struct thread_events){ .phase = { .period = first, .due = first } };
	TRY(event_set_open_per_thread(&events->set, capture, tid, flags | OPEN_USER_HALF, first));
	return events->set.nr ? map_ring(events, capture, tid, nr_samples) : NULL;
}

/*
 * Until it is set anew the clock repeats its period, unseen while the thread is in the kernel. Of
 * those samples, only the one nearest to each time that is due counts.
 */
bool clock_phase_keeps(struct clock_phase *phase, u64 count, u64 true_period)
{
	u64 reach = phase->period / 2;

	while (count >= phase->due + reach + phase->delay)
		phase->due += true_period;
	if (count + reach < phase->due)
		return false;
	phase->due += true_period;
	return true;
}

static void set_period(const struct thread_events *events, u64 period)
{
	kernel_event_ioctl(events->set.items[0].fd, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
}

/* A new period starts at once, so the true one can be set only just after a time that was due. */
static void advance_phase(struct thread_events *events, u64 true_period)
{
	struct clock_phase *phase = &events->phase;
	u64 start = clock_now(), due = phase->due, count;

	if (read(events->set.items[0].fd, &count, sizeof(count)) < 0)
		return;
	/* Samples up to that count may still be in the ring, so what is due for them stays. */
	while (due <= count)
		due += true_period;
	phase->period = bearable(due - count, true_period);
	if (events->samples >= YOUNG_SAMPLES ||
	    labs((long)(true_period - phase->period)) < (long)true_period / PHASE_TOLERANCE)
		phase->period = 0;
	set_period(events, phase->period ?: true_period);
	phase->delay = min(clock_now() - start, true_period / 2);
}

struct drain {
	struct thread_events *events;
	struct capture *capture;
	bool has_fired;
};

/* Passes it on as the other events' samples look: without the count. */
static void relay_clock_sample(const struct record_header *record, void *context)
{
	static u64 copy[(UINT16_MAX + 1) / sizeof(u64)];
	const void *aligned = record;
	const struct counted_sample *sample = aligned;
	struct counted_sample *plain = (void *)copy;
	struct drain *drain = context;
	struct thread_events *events = drain->events;

	/* What a short first period has overrun was never due. */
	if (record->type == PERF_RECORD_LOST && events->samples <= YOUNG_SAMPLES)
		return;
	if (record->type != PERF_RECORD_SAMPLE) {
		capture_relay(record, drain->capture);
		return;
	}
	drain->has_fired = true;
	if (events->phase.period &&
	    !clock_phase_keeps(&events->phase, sample->count, capture_clock_period(drain->capture)))
		return;
	events->samples++;
	events->cpu = sample->head.cpu;
	events->ip = sample->head.ip;
	plain->head = sample->head;
	plain->head.header.size -= sizeof(sample->count);
	plain->head.id = THREAD_CLOCK_ID;
	plain->period = capture_clock_period(drain->capture);
	memcpy(&plain->count, sample->rest, record->size - sizeof(*sample));
	capture_relay(&plain->head.header, drain->capture);
}

void thread_events_drain(struct thread_events *events, struct capture *capture)
{
	struct drain drain = { events, capture, false };

	if (!capture_has_one_clock(capture)) {
		if (ring_drain(&events->ring, capture_relay, capture))
			capture->counters->ring_was_full = true;
		return;
	}
	ring_drain(&events->ring, relay_clock_sample, &drain);
	if (drain.has_fired && events->phase.period)
		advance_phase(events, capture_clock_period(capture));
}

void thread_events_close(struct thread_events *events, struct capture *capture)
{
	event_set_disable(&events->set);
	thread_events_drain(events, capture);
	ring_unmap(&events->ring);
	event_set_close(&events->set, capture);
}
