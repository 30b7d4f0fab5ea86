/* Answering what agents ask. */
#include "lib/capture/dispatch_moves.h"

static struct error *open_signalling(struct dispatcher *dispatcher, struct process *process)
{
	const enum open_flags flags = OPEN_INHERIT_THREADS | OPEN_SIGTRAP;
	struct capture *capture = dispatcher->capture;
	struct event_set *events = &process->signalling;

	if (!capture_has_perf_events(capture))
		return NULL;
	if (dispatcher->agent.signals_in_kernel_are_safe) {
		TRY(event_set_open_per_cpu(events, capture, process->pid, flags));
	} else {
		TRY(event_set_open_per_cpu(events, capture, process->pid, flags | OPEN_USER_HALF));
		TRY(event_set_open_per_cpu(events, capture, process->pid,
					   OPEN_INHERIT_THREADS | OPEN_KERNEL_HALF));
	}
	event_set_enable(events);
	return NULL;
}

static bool is_debugged(pid_t tid)
{
	pid_t tracer = proc_status_number(tid, "TracerPid");

	return tracer && tracer != getpid();
}

static bool agent_started(struct dispatcher *dispatcher, pid_t pid)
{
	struct process *process = dispatch_afresh(dispatcher, pid, PROCESS_AWAITED);
	struct error *err;

	if (!process)
		return false;
	process_report_maps(&dispatcher->table, process, true);
	err = is_debugged(pid) ? error_because_it("is being debugged") :
				 open_signalling(dispatcher, process);
	if (err)
		dispatch_plain(dispatcher, pid, err);
	else
		process_enter(&dispatcher->table, pid, PROCESS_AGENT);
	return !err;
}

/* Either promises the agent to the program, or has the tracer meet it at its first instruction. */
static bool agent_will_run(struct dispatcher *dispatcher, pid_t pid,
			   const struct agent_request *request, struct agent_preload *ret)
{
	char path[PROC_PATH_SIZE], target[PATH_MAX] = "";
	struct program program;
	struct error *err;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", request->tid, request->program_fd);
	program_inspect(path, request->tid, &program);
	if (is_debugged(request->tid)) {
		err = error_because_it("is being debugged");
	} else if (!agent_host_obstacle(&dispatcher->agent, request->tid, &program)) {
		*ret = agent_host_preload(&dispatcher->agent, &program);
		dispatcher_promise_library(dispatcher);
		return true;
	} else {
		err = program.gains_privilege ?
			      error_because_it(program.no_tracer) :
			      tracer_borrow(dispatcher->tracer, pid, request->tid);
	}
	if (err && readlink(path, target, sizeof(target) - 1) > 0)
		dispatcher_warn(dispatcher, dispatcher_lack(dispatcher), basename(target),
				take(err));
	error_destroy(err);
	return false;
}

/* A signal that was pending across the exec would find no handler, and kill the program. */
static void agent_will_exec(struct dispatcher *dispatcher, pid_t pid, pid_t tid)
{
	struct process *process = process_enter(&dispatcher->table, pid, PROCESS_AWAITED);

	if (!process)
		return;
	event_set_disable(&process->signalling);
	if (process->maps_time)
		process_report_maps(&dispatcher->table, process, false);
	dispatch_plain_events(dispatcher, process, tid);
}

static void agent_exec_failed(struct dispatcher *dispatcher, struct process *process)
{
	if (!process->signalling.nr)
		return;
	process->state = PROCESS_AGENT;
	event_set_close(&process->plain, dispatcher->capture);
	event_set_enable(&process->signalling);
}

static void serve_agent(struct dispatcher *dispatcher, pid_t pid,
			const struct agent_request *request, struct agent_reply *reply)
{
	struct process *process = process_map_find(&dispatcher->table.processes, pid);

	if (request->kind == AGENT_EXEC_FAILED || request->kind == AGENT_SPAWN_FAILED)
		tracer_return(dispatcher->tracer, request->tid);
	dispatcher->loads_promised -= request->kind == AGENT_STARTED || request->was_granted;
	if (dispatcher->finishing || tracer_samples(dispatcher->tracer, pid))
		return;

	switch (request->kind) {
	case AGENT_STARTED:
	case AGENT_FORKED:
		reply->granted = agent_started(dispatcher, pid);
		reply->settings = dispatcher->agent.settings;
		break;
	case AGENT_WILL_EXEC:
		agent_will_exec(dispatcher, pid, request->tid);
		__attribute__((fallthrough));
	case AGENT_WILL_SPAWN:
		reply->granted = agent_will_run(dispatcher, pid, request, &reply->preload);
		break;
	case AGENT_EXEC_FAILED:
		if (process)
			agent_exec_failed(dispatcher, process);
		break;
	case AGENT_LEAVES:
		dispatch_tracer_or_plain(dispatcher, pid,
					 "has entered a sandbox, or needs SIGTRAP for itself");
		break;
	case AGENT_EXITS:
		if (process)
			process_report_maps(&dispatcher->table, process, false);
		break;
	}
}

static bool is_thread_of(pid_t tid, pid_t pid)
{
	return tid == pid || (pid_t)proc_status_number(tid, "Tgid") == pid;
}

void dispatcher_serve_agent(struct dispatcher *dispatcher, int fd)
{
	struct agent_request request;
	struct agent_reply reply = {};
	struct ucred sender;

	/* Any user can reach an abstract socket. Strangers get no answer. */
	if (agent_host_receive(fd, &request, &sender) &&
	    (sender.uid == geteuid() ||
	     process_map_find(&dispatcher->table.processes, sender.pid))) {
		/* In a new pid namespace, a thread knows itself by another id. */
		if (!is_thread_of(request.tid, sender.pid))
			request.tid = sender.pid;
		serve_agent(dispatcher, sender.pid, &request, &reply);
		send(fd, &reply, sizeof(reply), MSG_NOSIGNAL);
	}
	close(fd);
}
