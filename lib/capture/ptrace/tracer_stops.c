/* What the tracer does when a thread stops, up to resuming it. */
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "lib/capture/ptrace/tracee_forward.h"
#include "lib/capture/ptrace/tracee_stop.h"
#include "lib/capture/ptrace/tracer_private.h"

/* So that a busy workload cannot keep the monitor from its other work. */
enum {
	STOPS_PER_TURN = 256
};

static void resume(struct tracer *tracer, struct tracee *tracee, int signal)
{
	tracee->follows_calls = !tracer->finishing && (restart_follows_calls(&tracee->restart) ||
						       !capture_has_perf_events(tracer->capture));
	if (!tracee->follows_calls) {
		restart_lose_track(&tracee->restart);
		tracee->in_syscall = false;
	}
	if (restart_deadline(&tracee->restart))
		tracer->next_tick = min(tracer->next_tick, restart_deadline(&tracee->restart));
	tracee->interrupted = false;
	tracee->has_stopped = true;
	/* ESRCH is normal: the thread was killed, and wait will say so. */
	if (tracee->role == TRACEE_RETURNED) {
		ptrace(PTRACE_DETACH, tracee->tid, 0, (long)signal);
		tracer_remove(tracer, tracee->tid);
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
	struct tracee *tracee = tracer_find(tracer, tid);
	struct capture *capture = tracer->capture;

	if (tracee && snapshot->kind == SNAPSHOT_OF_SAMPLE && capture_has_one_clock(capture))
		forecast_note_stop(&tracer->forecast, tid, tracee->events.cpu, clock_now(),
				   capture_clock_period(capture));
	capture_relay(&snapshot->header, capture);
}

static void handle_stop(struct tracer *tracer, pid_t tid, int status)
{
	const struct snapshot *snapshot = NULL;
	struct tracee *tracee = tracer_find(tracer, tid);
	bool is_new = !tracee;
	enum stop_kind kind;
	int signal = 0;

	if (tracee && status == SIGSTOP)
		tracee_read_ahead(tracee, &tracer->sampler);
	kind = classify_stop(tid, status);
	if (kind == STOP_EXEC)
		tracee = tracer_follow_exec(tracer, tid);
	else if (is_new)
		tracee = tracer_greet(tracer, tid);
	if (!tracee) {
		ptrace(PTRACE_DETACH, tid, 0, 0);
		return;
	}
	switch (kind) {
	case STOP_SAMPLE:
		snapshot = tracee_snapshot(tracee, &tracer->sampler);
		/* The signal can lag behind the sample, into a call. */
		if (snapshot && host_is_after_call(snapshot->gprs))
			restart_at_stop(&tracee->restart, tracee->pid, tid, 0);
		break;
	case STOP_SIGNAL:
		signal = !tracer->finishing && tracee_forward_signal(tracee) ? 0 : status;
		restart_at_stop(&tracee->restart, tracee->pid, tid, signal);
		break;
	case STOP_INTERRUPT:
		if (tracee->interrupted && !tracer->finishing &&
		    !capture_has_perf_events(tracer->capture))
			snapshot = tracee_timer_snapshot(tracee, &tracer->sampler);
		if (is_new)
			break;
		tracer_notice_sigcont(tracer, tracee);
		restart_at_stop(&tracee->restart, tracee->pid, tid, 0);
		break;
	case STOP_SYSCALL:
		tracee_follow_syscall(tracee);
		break;
	case STOP_FORK:
		if (tracee->role == TRACEE_BORROWED)
			tracee->role = TRACEE_RETURNED;
		break;
	case STOP_GROUP:
		restart_at_stop(&tracee->restart, tracee->pid, tid, SIGSTOP);
		break;
	case STOP_EXEC:
		break;
	}
	tracee->in_group_stop = kind == STOP_GROUP;
	resume(tracer, tracee, signal);

	if (snapshot)
		pass_on(tracer, tid, snapshot);
}

bool tracer_handle_next(struct tracer *tracer)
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
		tracer_remove(tracer, info.si_pid);
	return true;
}

bool tracer_handle_stops(struct tracer *tracer)
{
	for (int i = 0; i < STOPS_PER_TURN; i++) {
		if (!tracer_handle_next(tracer))
			return true;
	}
	return false;
}
