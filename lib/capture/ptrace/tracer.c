#include "lib/capture/ptrace/tracer.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "lib/base/clock.h"
#include "lib/base/hash_map.h"
#include "lib/base/log.h"
#include "lib/capture/poller.h"
#include "lib/capture/ptrace/stop_forecast.h"
#include "lib/capture/ptrace/tracee_forward.h"
#include "lib/capture/ptrace/tracee_sigcont.h"
#include "lib/capture/ptrace/tracee_stop.h"
#include "lib/event/diagnose.h"

enum {
	/* Samples in the kernel stop no thread, yet must reach the file in time. */
	DRAIN_INTERVAL = 40 * NSEC_PER_MSEC,
	/* Most programs have taken a SIGCONT by then. */
	SIGCONT_DELAY = NSEC_PER_MSEC,
	/* So that a busy workload cannot keep the monitor from its other work. */
	STOPS_PER_TURN = 256,
};

struct traced_process {
	u32 nr_threads;
	struct sigcont_guard guard;
	u64 sigcont_time; /* of one that may be pending, or 0 */
};

DEFINE_INTEGER_MAP(tracee_map, struct tracee *);
DEFINE_INTEGER_MAP(traced_process_map, struct traced_process);

struct tracer {
	struct capture *capture;
	int poller;
	struct tracer_hooks hooks;
	struct tracee_sampler sampler;
	struct tracee_map threads;
	struct traced_process_map processes; /* those with sampled threads */
	struct stop_forecast forecast;
	u64 next_tick;
	u64 last_round, next_round;
	bool finishing;
	bool warned;
};

struct error *tracer_create(struct capture *capture, int poller, const struct tracer_hooks *hooks,
			    struct tracer **ret)
{
	struct tracer *tracer = malloc(sizeof(*tracer));

	if (!tracer)
		return &error_no_memory;
	*tracer = (struct tracer){ .capture = capture, .poller = poller, .hooks = *hooks };
	*ret = tracer;
	return tracee_sampler_init(&tracer->sampler, capture);
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	tracer_finish(tracer);
	hash_map_for_each(thread, &tracer->threads)
		free(thread->value);
	hash_map_for_each(process, &tracer->processes)
		sigcont_guard_disarm(&process->value.guard);
	tracee_map_deinit(&tracer->threads);
	traced_process_map_deinit(&tracer->processes);
	tracee_sampler_deinit(&tracer->sampler);
	free(tracer);
}

static struct tracee *find_tracee(const struct tracer *tracer, pid_t tid)
{
	struct tracee **tracee = tracee_map_find(&tracer->threads, tid);

	return tracee ? *tracee : NULL;
}

static struct tracee *add_tracee(struct tracer *tracer, pid_t pid, pid_t tid)
{
	__cleanup_free struct tracee *tracee = malloc(sizeof(*tracee));
	struct tracee **slot = tracee ? tracee_map_get(&tracer->threads, tid) : NULL;

	if (!slot)
		return NULL;
	*tracee = (struct tracee){ .tid = tid, .pid = pid, .role = TRACEE_BORROWED };
	*slot = take(tracee);
	return *slot;
}

static void remove_tracee(struct tracer *tracer, pid_t tid)
{
	__cleanup_free struct tracee *tracee = find_tracee(tracer, tid);
	struct traced_process *process;

	if (!tracee)
		return;
	thread_events_close(&tracee->events, tracer->capture);
	tracee_map_remove(&tracer->threads, tid);
	process = tracee->role == TRACEE_SAMPLED ?
			  traced_process_map_find(&tracer->processes, tracee->pid) :
			  NULL;
	if (process && !--process->nr_threads) {
		sigcont_guard_disarm(&process->guard);
		traced_process_map_remove(&tracer->processes, tracee->pid);
	}
}

static struct error *start_sampling(struct tracer *tracer, struct tracee *tracee)
{
	struct traced_process *process = traced_process_map_get(&tracer->processes, tracee->pid);
	struct error *err = NULL;

	if (!process)
		return &error_no_memory;
	tracee->role = TRACEE_SAMPLED;
	tracer->next_tick = 0;
	if (!process->nr_threads++)
		process->guard = SIGCONT_GUARD_UNARMED;
	if (tracer->finishing || !capture_has_perf_events(tracer->capture))
		return NULL;
	if (!sigcont_guard_is_armed(&process->guard))
		TRY(sigcont_guard_arm(&process->guard, tracee->pid));
	err = tracee_open_events(tracee, tracer->capture, &process->guard);
	if (err)
		thread_events_close(&tracee->events, tracer->capture);
	else if (tracee->events.ring.control)
		poller_add(tracer->poller, tracee->events.set.items[0].fd, POLL_TRACEE_RING,
			   tracee->tid);
	if (process->sigcont_time)
		tracee_set_muted(tracee, true);
	return err;
}

static void sample_new_thread(struct tracer *tracer, struct tracee *tracee)
{
	struct error *err = start_sampling(tracer, tracee);

	if (err && err->errnum != ESRCH) {
		tracer->capture->counters->unsampled_threads++;
		if (!tracer->warned)
			log_warning("some threads are not sampled: %s", err->message);
		tracer->warned = true;
	}
	error_destroy(err);
}

static struct error *seize(struct tracer *tracer, pid_t pid, pid_t tid, struct tracee **ret)
{
	long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;
	pid_t other;
	int errnum;

	if (!tracer->capture->target->threads_only)
		options |= PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	if (!ptrace(PTRACE_SEIZE, tid, 0, options)) {
		*ret = add_tracee(tracer, pid, tid);
		return *ret ? NULL : &error_no_memory;
	}
	errnum = errno;
	other = proc_status_number(tid, "TracerPid");
	/* It has exited, or it has come by itself and its first stop is on the way. */
	if (other == getpid() || !proc_is_alive(tid, false)) {
		*ret = NULL;
		return NULL;
	}
	if (other)
		return error_advise(error_system(errnum, "cannot trace thread %d", tid),
				    "process %d traces it already", other);
	return diagnose_no_attach(error_system(errnum, "cannot trace thread %d", tid));
}

struct error *tracer_attach(struct tracer *tracer, pid_t id)
{
	pid_t pid = proc_status_number(id, "Tgid");
	struct pid_list threads = {};
	struct error *err = NULL;

	/* A thread that is not yet traced may start another meanwhile. */
	for (bool found_more = true; found_more && !err;) {
		found_more = false;
		threads.nr = 0;
		err = tracer->capture->target->threads_only ? vector_append(&threads, id) :
							      proc_list_threads(id, &threads);
		for (size_t i = 0; !err && i < threads.nr; i++) {
			struct tracee *tracee = NULL;

			if (!find_tracee(tracer, threads.items[i]))
				err = seize(tracer, pid, threads.items[i], &tracee);
			if (tracee)
				sample_new_thread(tracer, tracee);
			found_more |= !!tracee;
		}
	}
	vector_deinit(&threads);
	return err;
}

struct error *tracer_borrow(struct tracer *tracer, pid_t pid, pid_t tid)
{
	struct tracee *tracee;

	return find_tracee(tracer, tid) ? NULL : seize(tracer, pid, tid, &tracee);
}

void tracer_return(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = find_tracee(tracer, tid);

	if (tracee && tracee->role == TRACEE_BORROWED) {
		tracee->role = TRACEE_RETURNED;
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	}
}

bool tracer_samples(const struct tracer *tracer, pid_t pid)
{
	return traced_process_map_find(&tracer->processes, pid);
}

static struct tracee *greet(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = add_tracee(tracer, proc_status_number(tid, "Tgid"), tid);

	if (!tracee)
		return NULL;
	if (tracee->pid == tid)
		tracer->hooks.did_fork(tid, tracer->hooks.context);
	sample_new_thread(tracer, tracee);
	return tracee;
}

/* Whichever thread called exec is the only one left, and has taken the main thread's id. */
static struct tracee *follow_exec(struct tracer *tracer, pid_t pid)
{
	unsigned long caller = pid;
	struct tracee *tracee;

	ptrace(PTRACE_GETEVENTMSG, pid, 0, &caller);
	remove_tracee(tracer, caller);
	remove_tracee(tracer, pid);
	tracee = tracer->hooks.did_exec(pid, tracer->hooks.context) ? add_tracee(tracer, pid, pid) :
								      NULL;
	if (tracee) {
		tracee->in_syscall = true;
		sample_new_thread(tracer, tracee);
	}
	return tracee;
}

static void resume(struct tracer *tracer, struct tracee *tracee, int signal)
{
	tracee->follows_calls = !tracer->finishing && (wait_is_followed(&tracee->wait) ||
						       !capture_has_perf_events(tracer->capture));
	if (!tracee->follows_calls) {
		wait_lose_track(&tracee->wait);
		tracee->in_syscall = false;
	}
	if (wait_deadline(&tracee->wait))
		tracer->next_tick = min(tracer->next_tick, wait_deadline(&tracee->wait));
	tracee->interrupted = false;
	tracee->has_stopped = true;
	/* ESRCH is normal: the thread was killed, and wait will say so. */
	if (tracee->role == TRACEE_RETURNED) {
		ptrace(PTRACE_DETACH, tracee->tid, 0, (long)signal);
		remove_tracee(tracer, tracee->tid);
	} else if (tracee->in_group_stop) {
		ptrace(PTRACE_LISTEN, tracee->tid, 0, 0);
	} else {
		ptrace(tracee->follows_calls ? PTRACE_SYSCALL : PTRACE_CONT, tracee->tid, 0,
		       (long)signal);
	}
}

/* This can wait until the thread runs again. */
static void pass_on(struct tracer *tracer, pid_t tid, const struct snapshot *snapshot)
{
	struct tracee *tracee = find_tracee(tracer, tid);
	struct capture *capture = tracer->capture;

	if (tracee && snapshot->kind == SNAPSHOT_OF_SAMPLE) {
		thread_events_drain(&tracee->events, capture);
		if (capture_has_one_clock(capture))
			forecast_note_stop(&tracer->forecast, tid, tracee->events.cpu,
					   snapshot->time, capture_clock_period(capture));
	}
	capture_relay(&snapshot->header, capture);
}

static void notice_sigcont(struct tracer *tracer, struct tracee *tracee)
{
	struct traced_process *process = traced_process_map_find(&tracer->processes, tracee->pid);

	if (!process || !tracee->events.set.nr || !sigcont_protect(tracee))
		return;
	process->sigcont_time = clock_now();
	tracer->next_round = min(tracer->next_round, process->sigcont_time + SIGCONT_DELAY);
	tracer->next_tick = min(tracer->next_tick, tracer->next_round);
}

static void handle_stop(struct tracer *tracer, pid_t tid, int status)
{
	enum stop_kind kind = classify_stop(tid, status);
	const struct snapshot *snapshot = NULL;
	struct tracee *tracee = find_tracee(tracer, tid);
	bool is_new = !tracee;
	int signal = 0;

	if (kind == STOP_EXEC)
		tracee = follow_exec(tracer, tid);
	else if (is_new)
		tracee = greet(tracer, tid);
	if (!tracee) {
		ptrace(PTRACE_DETACH, tid, 0, 0);
		return;
	}
	switch (kind) {
	case STOP_SAMPLE:
		snapshot = tracee_snapshot(tracee, &tracer->sampler);
		/* The signal can lag behind the sample, into a call. */
		if (snapshot && host_is_after_call(snapshot->gprs))
			wait_stopped(&tracee->wait, tracee->pid, tid, 0);
		break;
	case STOP_SIGNAL:
		signal = !tracer->finishing && tracee_forward_signal(tracee) ? 0 : status;
		wait_stopped(&tracee->wait, tracee->pid, tid, signal);
		break;
	case STOP_INTERRUPT:
		if (tracee->interrupted && !tracer->finishing &&
		    !capture_has_perf_events(tracer->capture))
			snapshot = tracee_timer_snapshot(tracee, &tracer->sampler);
		if (is_new)
			break;
		notice_sigcont(tracer, tracee);
		wait_stopped(&tracee->wait, tracee->pid, tid, 0);
		break;
	case STOP_SYSCALL:
		tracee_follow_syscall(tracee);
		break;
	case STOP_FORK:
		if (tracee->role == TRACEE_BORROWED)
			tracee->role = TRACEE_RETURNED;
		break;
	case STOP_GROUP:
		wait_stopped(&tracee->wait, tracee->pid, tid, SIGSTOP);
		break;
	case STOP_EXEC:
		break;
	}
	tracee->in_group_stop = kind == STOP_GROUP;
	resume(tracer, tracee, signal);

	if (snapshot)
		pass_on(tracer, tid, snapshot);
}

/* Returns whether there was a stop or an exit. */
static bool handle_next(struct tracer *tracer)
{
	const int any = WEXITED | WNOHANG | __WALL;
	siginfo_t info = {};

	/* A signal whose stop is left unreaped is still delivered if the monitor is killed. */
	if (waitid(P_ALL, 0, &info, any | WNOWAIT) || !info.si_pid)
		return false;
	if (info.si_code != CLD_TRAPPED || info.si_status >> 8) {
		pid_t tid = info.si_pid;

		info.si_pid = 0;
		if (waitid(P_PID, tid, &info, any) || !info.si_pid)
			return true;
	}
	if (info.si_code == CLD_TRAPPED)
		handle_stop(tracer, info.si_pid, info.si_status);
	else
		remove_tracee(tracer, info.si_pid);
	return true;
}

bool tracer_handle_stops(struct tracer *tracer)
{
	for (int i = 0; i < STOPS_PER_TURN; i++) {
		if (!handle_next(tracer))
			return true;
	}
	return false;
}

void tracer_drain(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = find_tracee(tracer, tid);

	if (tracee)
		thread_events_drain(&tracee->events, tracer->capture);
}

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
	} else if (tracee->role == TRACEE_SAMPLED && is_in_user_mode(tracee)) {
		tracee->user_rounds += length;
		interrupt(tracer, tracee);
	}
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
		u64 deadline = wait_deadline(&tracee->wait);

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

	while (forecast_is_due(&tracer->forecast) && !handle_next(tracer))
		;
	next_timer = run_timers(tracer, now);
	return min(next_timer, forecast_wake_time(&tracer->forecast));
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
