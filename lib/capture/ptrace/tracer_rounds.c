/* What the tracer does unprompted: rounds of all threads, the deadlines of calls, and its end. */
#include <sys/ptrace.h>

#include "lib/base/clock.h"
#include "lib/capture/ptrace/tracee_sigcont.h"
#include "lib/capture/ptrace/tracer_private.h"

enum {
	/* Samples in the kernel stop no thread, yet must reach the file in time. */
	DRAIN_INTERVAL = 40 * NSEC_PER_MSEC,
	/* Most programs have taken a SIGCONT by then. */
	SIGCONT_DELAY = NSEC_PER_MSEC,
};

/* One that outlived the monitor would end a wait, with nobody left to restart it. */
static void interrupt(const struct tracer *tracer, struct tracee *tracee)
{
	if (!tracee->interrupted && !tracer->finishing)
		tracee->interrupted = !ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
}

static bool is_in_user_mode(const struct tracee *tracee)
{
	if (!tracee->has_stopped)
		return proc_state(tracee->tid) == 'R';
	return !tracee->in_syscall && !tracee->in_group_stop;
}

/* Without perf events, a round stops each thread that is known to be in user mode. */
static void start_round(struct tracer *tracer, struct tracee *tracee, u64 length)
{
	if (tracee->muted &&
	    !traced_process_map_find(&tracer->processes, tracee->pid)->sigcont_time)
		tracee_set_muted(tracee, false);
	if (capture_has_perf_events(tracer->capture)) {
		thread_events_drain(&tracee->events, tracer->capture);
	} else if (tracee->role == TRACEE_SAMPLED && !capture_is_paused(tracer->capture) &&
		   is_in_user_mode(tracee)) {
		tracee->user_rounds += length;
		interrupt(tracer, tracee);
	}
}

void tracer_notice_sigcont(struct tracer *tracer, struct tracee *tracee)
{
	struct traced_process *process = traced_process_map_find(&tracer->processes, tracee->pid);

	if (!process || !tracee->events.set.nr || !sigcont_protect(tracee))
		return;
	process->sigcont_time = clock_now();
	tracer->next_round = min(tracer->next_round, process->sigcont_time + SIGCONT_DELAY);
	tracer->next_tick = min(tracer->next_tick, tracer->next_round);
}

static void review_sigconts(struct tracer *tracer, u64 now)
{
	hash_map_for_each(process, &tracer->processes) {
		u64 *time = &process->value.sigcont_time, age = now - min(*time, now);

		if (*time && sigcont_is_awaited(process->key, age))
			tracer->next_round = min(tracer->next_round, now + max(age, SIGCONT_DELAY));
		else
			*time = 0;
	}
}

static u64 run_timers(struct tracer *tracer, u64 now)
{
	const struct capture *capture = tracer->capture;
	bool round_is_due = now >= tracer->next_round;
	u64 round_length = now - tracer->last_round;

	if (!tracer->threads.nr)
		return NO_DEADLINE;
	if (now < tracer->next_tick)
		return tracer->next_tick;
	if (round_is_due) {
		tracer->last_round = now;
		tracer->next_round =
			now + (capture_has_perf_events(capture) ? DRAIN_INTERVAL :
								  capture_clock_period(capture));
		review_sigconts(tracer, now);
	}
	tracer->next_tick = tracer->next_round;
	hash_map_for_each(thread, &tracer->threads) {
		struct tracee *tracee = thread->value;
		u64 deadline = restart_deadline(&tracee->restart);

		if (round_is_due)
			start_round(tracer, tracee, round_length);
		if (deadline && deadline <= now)
			interrupt(tracer, tracee);
		else if (deadline)
			tracer->next_tick = min(tracer->next_tick, deadline);
	}
	return tracer->next_tick;
}

u64 tracer_tick(struct tracer *tracer, u64 now)
{
	u64 next_timer;

	while (forecast_is_due(&tracer->forecast) && !tracer_handle_next(tracer))
		;
	next_timer = run_timers(tracer, now);
	return min(next_timer, forecast_wake_time(&tracer->forecast));
}

void tracer_update_events(struct tracer *tracer)
{
	hash_map_for_each(thread, &tracer->threads)
		event_set_update(&thread->value->events.set, tracer->capture);
}

void tracer_finish(struct tracer *tracer)
{
	hash_map_for_each(thread, &tracer->threads) {
		struct tracee *tracee = thread->value;

		thread_events_close(&tracee->events, tracer->capture);
		/* A thread that is let go as it stops to enter a call has that call cut short. */
		if (tracee->follows_calls && is_in_user_mode(tracee))
			interrupt(tracer, tracee);
	}
	tracer->finishing = true;
}

bool tracer_is_quiet(struct tracer *tracer)
{
	__cleanup_buffer struct buffer status = {};

	/* The SIGCONT that ends a group stop also discards a pending SIGSTOP. */
	hash_map_for_each(thread, &tracer->threads) {
		if (thread->value->interrupted ||
		    (!thread->value->in_group_stop &&
		     proc_field_number(proc_read(&status, thread->key, "status"), "SigPnd", 16) &
			     SIGNAL_BIT(SIGSTOP)))
			return false;
	}
	/* A signal that has left the queue has become a stop. */
	return tracer_handle_stops(tracer);
}
