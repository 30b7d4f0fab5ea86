#include "lib/capture/monitor/young_clocks.h"

#include "lib/base/clock.h"
#include "lib/capture/poller.h"
#include "lib/capture/short_life.h"

enum {
	/* A thread that sleeps stays young, and its clock takes a descriptor and locked memory. */
	MAX_CLOCKS = 64,
	/* A short first period may repeat for a scheduler's time slice before the monitor runs. */
	RING_SAMPLES = 64,
};

static struct young_clock *find_clock(const struct young_clocks *clocks, pid_t tid)
{
	vector_for_each(clock, clocks) {
		if (clock->tid == tid)
			return clock;
	}
	return NULL;
}

static void announce(const struct young_clocks *clocks, pid_t tid, bool is_running)
{
	const struct relay_young_clock notice = {
		{ RELAY_YOUNG_CLOCK, 0, sizeof(notice) }, tid, is_running, clock_now()
	};

	capture_relay(&notice.header, clocks->capture);
}

static void end_clock(struct young_clocks *clocks, struct young_clock *clock)
{
	thread_events_close(&clock->events, clocks->capture);
	announce(clocks, clock->tid, false);
	memmove(clock, clock + 1, (vector_last(clocks) - clock) * sizeof(*clock));
	clocks->nr--;
}

void young_clock_start(struct young_clocks *clocks, pid_t pid, pid_t tid, enum open_flags flags)
{
	struct capture *capture = clocks->capture;
	struct young_clock clock = { .pid = pid, .tid = tid };
	struct error *err;

	if (!capture_has_perf_events(capture) || !capture_has_one_clock(capture) ||
	    find_clock(clocks, tid))
		return;
	/* At such a rate, a second clock would cost a life more than the half period it loses. */
	if (capture_clock_period(capture) <= 2 * SHORTEST_PERIOD)
		return;
	if (clocks->nr == MAX_CLOCKS)
		end_clock(clocks, clocks->items);
	err = thread_events_open(&clock.events, capture, tid, flags | OPEN_WAKES, RING_SAMPLES);
	if (err || !clock.events.set.nr ||
	    !poller_add(clocks->poller, clock.events.set.items[0].fd, POLL_YOUNG_CLOCK, tid) ||
	    (err = vector_append(clocks, clock))) {
		error_destroy(err);
		thread_events_close(&clock.events, capture);
		return;
	}
	announce(clocks, tid, true);
	event_set_enable(&vector_last(clocks)->events.set, capture);
}

void young_clock_drain(struct young_clocks *clocks, pid_t tid, bool has_exited)
{
	struct young_clock *clock = find_clock(clocks, tid);

	if (!clock)
		return;
	thread_events_drain(&clock->events, clocks->capture);
	if (has_exited || clock->events.samples >= YOUNG_SAMPLES)
		end_clock(clocks, clock);
}

void young_clocks_end(struct young_clocks *clocks, pid_t pid)
{
	for (size_t i = clocks->nr; i--;) {
		if (clocks->items[i].pid == pid)
			end_clock(clocks, &clocks->items[i]);
	}
}

void young_clocks_deinit(struct young_clocks *clocks)
{
	while (clocks->nr)
		end_clock(clocks, vector_last(clocks));
	vector_deinit(clocks);
}
