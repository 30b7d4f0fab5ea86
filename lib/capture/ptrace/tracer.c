/* Which threads are traced: how they come and go. */
#include "lib/capture/ptrace/tracer_private.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "lib/base/log.h"
#include "lib/capture/poller.h"
#include "lib/capture/ptrace/tracee_sigcont.h"
#include "lib/event/diagnose.h"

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
	hash_map_for_each(thread, &tracer->threads) {
		free(thread->value->python);
		free(thread->value);
	}
	hash_map_for_each(process, &tracer->processes)
		sigcont_guard_disarm(&process->value.guard);
	tracee_map_deinit(&tracer->threads);
	traced_process_map_deinit(&tracer->processes);
	tracee_sampler_deinit(&tracer->sampler);
	free(tracer);
}

struct tracee *tracer_find(const struct tracer *tracer, pid_t tid)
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

void tracer_remove(struct tracer *tracer, pid_t tid)
{
	__cleanup_free struct tracee *tracee = tracer_find(tracer, tid);
	struct traced_process *process;

	if (!tracee)
		return;
	thread_events_close(&tracee->events, tracer->capture);
	free(tracee->python);
	tracee_map_remove(&tracer->threads, tid);
	process = tracee->role == TRACEE_SAMPLED ?
			  traced_process_map_find(&tracer->processes, tracee->pid) :
			  NULL;
	if (process && !--process->nr_threads) {
		sigcont_guard_disarm(&process->guard);
		traced_python_map_remove(&tracer->sampler.pythons.processes, tracee->pid);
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

			if (!tracer_find(tracer, threads.items[i]))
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

	return tracer_find(tracer, tid) ? NULL : seize(tracer, pid, tid, &tracee);
}

void tracer_return(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = tracer_find(tracer, tid);

	if (tracee && tracee->role == TRACEE_BORROWED) {
		tracee->role = TRACEE_RETURNED;
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	}
}

bool tracer_samples(const struct tracer *tracer, pid_t pid)
{
	return traced_process_map_find(&tracer->processes, pid);
}

struct tracee *tracer_greet(struct tracer *tracer, pid_t tid)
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
struct tracee *tracer_follow_exec(struct tracer *tracer, pid_t pid)
{
	unsigned long caller = pid;
	struct tracee *tracee;

	ptrace(PTRACE_GETEVENTMSG, pid, 0, &caller);
	tracer_remove(tracer, caller);
	tracer_remove(tracer, pid);
	tracee = tracer->hooks.did_exec(pid, tracer->hooks.context) ? add_tracee(tracer, pid, pid) :
								      NULL;
	if (tracee) {
		tracee->in_syscall = true;
		sample_new_thread(tracer, tracee);
	}
	return tracee;
}

void tracer_drain(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = tracer_find(tracer, tid);

	if (tracee)
		thread_events_drain(&tracee->events, tracer->capture);
}
