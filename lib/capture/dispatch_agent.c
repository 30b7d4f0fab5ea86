/* Answering what agents ask. */
#include "lib/capture/dispatch_moves.h"

static struct error *open_signalling(struct dispatcher *dispatcher, struct process *process)
{
	if (dispatcher->capture->agent_signals != SIGNALS_OF_EVENTS)
		return NULL;
	TRY(event_set_open_threads(&process->signalling, dispatcher->capture, process->pid,
				   process->pid, OPEN_INHERIT_THREADS | OPEN_SIGTRAP));
	event_set_enable(&process->signalling);
	young_clock_start(&dispatcher->table.young, process->pid, process->pid, OPEN_SIGTRAP);
	return NULL;
}

static bool is_thread_of(pid_t tid, pid_t pid)
{
	return tid == pid || (pid_t)proc_status_number(tid, "Tgid") == pid;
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
	process->shares_nothing = false;
	process_report_maps(&dispatcher->table, process, true);
	err = is_debugged(pid) ? error_because_it("is being debugged") :
				 open_signalling(dispatcher, process);
	if (err)
		dispatch_plain(dispatcher, pid, err);
	else
		process_enter(&dispatcher->table, pid, PROCESS_AGENT)->has_agent = true;
	return !err;
}

static bool meet_shell(struct dispatcher *dispatcher, pid_t pid,
		       const struct agent_request *request)
{
	struct error *err = tracer_borrow(dispatcher->tracer, pid, request->tid);

	error_destroy(err);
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
	} else if (program.gains_privilege) {
		err = error_because_it(program.no_tracer);
	} else if (agent_host_obstacle(&dispatcher->agent, request->tid, &program)) {
		err = tracer_borrow(dispatcher->tracer, pid, request->tid);
	} else if (request->kind == AGENT_WILL_RUN_SHELL && meet_shell(dispatcher, pid, request)) {
		return false;
	} else {
		*ret = agent_host_preload(&dispatcher->agent, &program);
		dispatcher_promise_library(dispatcher);
		return true;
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
	young_clocks_end(&dispatcher->table.young, pid);
	if (process->maps_time)
		process_report_maps(&dispatcher->table, process, false);
	dispatch_plain_events(dispatcher, process, tid);
}

static void agent_exec_failed(struct dispatcher *dispatcher, struct process *process)
{
	if (!process->has_agent)
		return;
	process->state = PROCESS_AGENT;
	young_clocks_end(&dispatcher->table.young, process->pid);
	event_set_close(&process->plain, dispatcher->capture);
	event_set_enable(&process->signalling);
}

static void agent_thread_started(struct dispatcher *dispatcher, pid_t pid,
				 const struct agent_request *request)
{
	/* Or the creator would trade its clock for each new thread's fresh one. */
	if (is_thread_of(request->other, pid))
		young_clock_start(&dispatcher->table.young, pid, request->other, OPEN_SIGTRAP);
	young_clock_start(&dispatcher->table.young, pid, request->tid, OPEN_SIGTRAP);
}

static bool is_in_state(struct dispatcher *dispatcher, pid_t pid, enum process_state state)
{
	const struct process *process = process_map_find(&dispatcher->table.processes, pid);

	return process && process->state == state;
}

static void agent_will_debug(struct dispatcher *dispatcher, pid_t target)
{
	family_break_up(dispatcher, target);
	if (is_in_state(dispatcher, target, PROCESS_AGENT) ||
	    is_in_state(dispatcher, target, PROCESS_FORKED))
		dispatch_plain(dispatcher, target, error_because_it("is being debugged"));
}

static bool agent_forked(struct dispatcher *dispatcher, pid_t pid, pid_t parent)
{
	/* Its parent may have been quicker, and is about to trace it. */
	if (is_in_state(dispatcher, pid, PROCESS_PLAIN))
		return false;
	return family_adopt(dispatcher, pid, parent) || agent_started(dispatcher, pid);
}

/* With perf events, an agent says so only if what is left of the process must not be signalled. */
static void agent_exits(struct dispatcher *dispatcher, struct process *process)
{
	process_report_maps(&dispatcher->table, process, false);
	if (process->signalling.nr) {
		process_close_events(&dispatcher->table, process);
		dispatch_plain_events(dispatcher, process, 0);
	}
}

/* For the requests that get no answer but that they have been heard. */
static void follow_agent(struct dispatcher *dispatcher, struct process *process,
			 const struct agent_request *request)
{
	pid_t pid = process->pid;

	switch (request->kind) {
	case AGENT_WILL_CLONE:
		young_clocks_end(&dispatcher->table.young, pid);
		break;
	case AGENT_WILL_FORK:
		family_found(dispatcher, process);
		break;
	case AGENT_THREAD_STARTED:
		if (process->state == PROCESS_AGENT)
			agent_thread_started(dispatcher, pid, request);
		break;
	case AGENT_EXEC_FAILED:
		agent_exec_failed(dispatcher, process);
		break;
	case AGENT_CHILD_LEAVES:
		if (process->has_agent)
			dispatch_afresh(dispatcher, pid, PROCESS_FORKED);
		break;
	case AGENT_WILL_DEBUG:
		agent_will_debug(dispatcher, proc_status_number(request->other, "Tgid"));
		break;
	case AGENT_EXITS:
		agent_exits(dispatcher, process);
		break;
	}
}

/* Whether shared events could harm the process, or its next child, from here on. */
static bool needs_own_events(enum agent_request_kind kind)
{
	return kind == AGENT_WILL_EXEC || kind == AGENT_WILL_SPAWN ||
	       kind == AGENT_WILL_RUN_SHELL || kind == AGENT_MAY_SPAWN || kind == AGENT_LEAVES ||
	       kind == AGENT_CHILD_LEAVES || kind == AGENT_EXITS;
}

static void serve_agent(struct dispatcher *dispatcher, pid_t pid,
			const struct agent_request *request, struct agent_reply *reply)
{
	struct process *process;

	if (request->kind == AGENT_EXEC_FAILED || request->kind == AGENT_SPAWN_FAILED)
		tracer_return(dispatcher->tracer, request->tid);
	dispatcher->loads_promised -= request->kind == AGENT_STARTED || request->was_granted;
	if (dispatcher->finishing || tracer_samples(dispatcher->tracer, pid))
		return;
	dispatcher_drain_watch(dispatcher);
	if (needs_own_events(request->kind))
		family_break_up(dispatcher, pid);

	process = process_map_find(&dispatcher->table.processes, pid);
	if (process) {
		process->shares_nothing |= needs_own_events(request->kind);
		reply->ptracer = process->ptracer;
		process->ptracer = request->ptracer;
	}
	switch (request->kind) {
	case AGENT_FORKED:
		reply->granted = agent_forked(dispatcher, pid, request->other);
		break;
	case AGENT_STARTED:
		reply->granted = agent_started(dispatcher, pid);
		reply->settings = dispatcher->agent.settings;
		break;
	case AGENT_WILL_EXEC:
		agent_will_exec(dispatcher, pid, request->tid);
		__attribute__((fallthrough));
	case AGENT_WILL_SPAWN:
	case AGENT_WILL_RUN_SHELL:
		reply->granted = agent_will_run(dispatcher, pid, request, &reply->preload);
		break;
	case AGENT_LEAVES:
		dispatch_tracer_or_plain(dispatcher, pid,
					 "has entered a sandbox, or needs SIGTRAP for itself");
		break;
	default:
		if (process)
			follow_agent(dispatcher, process, request);
	}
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
