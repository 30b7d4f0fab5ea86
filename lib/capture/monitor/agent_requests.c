/* Answering what agents ask. */
#include "lib/capture/monitor/path_moves.h"
#include "lib/capture/python/python_find.h"

static struct error *open_signalling(struct path_chooser *chooser, struct watched_process *process)
{
	if (chooser->capture->agent_signals != SIGNALS_OF_EVENTS)
		return NULL;
	TRY(event_set_open_threads(&process->signalling, chooser->capture, process->pid,
				   process->pid, OPEN_INHERIT_THREADS | OPEN_SIGTRAP));
	event_set_enable(&process->signalling, chooser->capture);
	young_clock_start(&chooser->table.young, process->pid, process->pid, OPEN_SIGTRAP);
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

static bool agent_started(struct path_chooser *chooser, pid_t pid)
{
	struct watched_process *process = move_afresh(chooser, pid, PROCESS_AWAITED);
	struct error *err;

	if (!process)
		return false;
	process->shares_nothing = false;
	process_report_maps(&chooser->table, process, true);
	err = is_debugged(pid) ? error_because_it("is being debugged") :
				 open_signalling(chooser, process);
	if (err)
		move_to_plain(chooser, pid, err);
	else
		process_enter(&chooser->table, pid, PROCESS_AGENT)->has_agent = true;
	return !err;
}

static bool meet_shell(struct path_chooser *chooser, pid_t pid, const struct agent_request *request)
{
	struct error *err = tracer_borrow(chooser->tracer, pid, request->tid);

	error_destroy(err);
	return !err;
}

/* Either promises the agent to the program, or has the tracer meet it at its first instruction. */
static bool agent_will_run(struct path_chooser *chooser, pid_t pid,
			   const struct agent_request *request, struct agent_preload *ret)
{
	char path[PROC_PATH_SIZE], target[PATH_MAX] = "";
	struct program program;
	struct error *err;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", request->tid, request->program_fd);
	exe_inspect(path, request->tid, &program);
	if (is_debugged(request->tid)) {
		err = error_because_it("is being debugged");
	} else if (program.gains_privilege) {
		err = error_because_it(program.no_tracer);
	} else if (agent_server_obstacle(&chooser->agent, request->tid, &program)) {
		err = tracer_borrow(chooser->tracer, pid, request->tid);
	} else if (request->kind == AGENT_WILL_RUN_SHELL && meet_shell(chooser, pid, request)) {
		return false;
	} else {
		*ret = agent_server_preload(&chooser->agent, &program);
		path_chooser_promise_library(chooser);
		return true;
	}
	if (err && readlink(path, target, sizeof(target) - 1) > 0)
		path_chooser_warn(chooser, path_chooser_lack(chooser), basename(target), take(err));
	error_destroy(err);
	return false;
}

/* A signal that was pending across the exec would find no handler, and kill the program. */
static void agent_will_exec(struct path_chooser *chooser, pid_t pid, pid_t tid)
{
	struct watched_process *process = process_enter(&chooser->table, pid, PROCESS_AWAITED);

	if (!process)
		return;
	event_set_disable(&process->signalling);
	young_clocks_end(&chooser->table.young, pid);
	if (process->maps_time)
		process_report_maps(&chooser->table, process, false);
	open_plain_events(chooser, process, tid);
}

static void agent_exec_failed(struct path_chooser *chooser, struct watched_process *process)
{
	if (!process->has_agent)
		return;
	process->state = PROCESS_AGENT;
	young_clocks_end(&chooser->table.young, process->pid);
	event_set_close(&process->plain, chooser->capture);
	event_set_enable(&process->signalling, chooser->capture);
}

static void agent_thread_started(struct path_chooser *chooser, pid_t pid,
				 const struct agent_request *request)
{
	/* Or the creator would trade its clock for each new thread's fresh one. */
	if (is_thread_of(request->other, pid))
		young_clock_start(&chooser->table.young, pid, request->other, OPEN_SIGTRAP);
	young_clock_start(&chooser->table.young, pid, request->tid, OPEN_SIGTRAP);
}

static bool is_in_state(struct path_chooser *chooser, pid_t pid, enum process_state state)
{
	const struct watched_process *process = process_map_find(&chooser->table.processes, pid);

	return process && process->state == state;
}

static void agent_will_debug(struct path_chooser *chooser, pid_t target)
{
	family_break_up(chooser, target);
	if (is_in_state(chooser, target, PROCESS_AGENT) ||
	    is_in_state(chooser, target, PROCESS_FORKED))
		move_to_plain(chooser, target, error_because_it("is being debugged"));
}

static bool agent_forked(struct path_chooser *chooser, pid_t pid, pid_t parent)
{
	/* Its parent may have been quicker, and is about to trace it. */
	if (is_in_state(chooser, pid, PROCESS_PLAIN))
		return false;
	return family_adopt(chooser, pid, parent) || agent_started(chooser, pid);
}

/* With perf events, an agent says so only if what is left of the process must not be signalled. */
static void agent_exits(struct path_chooser *chooser, struct watched_process *process)
{
	process_report_maps(&chooser->table, process, false);
	if (process->signalling.nr) {
		process_close_events(&chooser->table, process);
		open_plain_events(chooser, process, 0);
	}
}

/* For the requests that get no answer but that they have been heard. */
static void follow_agent(struct path_chooser *chooser, struct watched_process *process,
			 const struct agent_request *request)
{
	pid_t pid = process->pid;

	switch (request->kind) {
	case AGENT_WILL_CLONE:
		young_clocks_end(&chooser->table.young, pid);
		break;
	case AGENT_WILL_FORK:
		family_found(chooser, process);
		break;
	case AGENT_THREAD_STARTED:
		if (process->state == PROCESS_AGENT)
			agent_thread_started(chooser, pid, request);
		break;
	case AGENT_EXEC_FAILED:
		agent_exec_failed(chooser, process);
		break;
	case AGENT_CHILD_LEAVES:
		if (process->has_agent)
			move_afresh(chooser, pid, PROCESS_FORKED);
		break;
	case AGENT_WILL_DEBUG:
		agent_will_debug(chooser, proc_status_number(request->other, "Tgid"));
		break;
	case AGENT_EXITS:
		agent_exits(chooser, process);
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

static void serve_agent(struct path_chooser *chooser, pid_t pid,
			const struct agent_request *request, struct agent_reply *reply)
{
	struct watched_process *process;

	if (request->kind == AGENT_EXEC_FAILED || request->kind == AGENT_SPAWN_FAILED)
		tracer_return(chooser->tracer, request->tid);
	chooser->loads_promised -= request->kind == AGENT_STARTED || request->was_granted;
	if (chooser->finishing || tracer_samples(chooser->tracer, pid))
		return;
	path_chooser_drain_watch(chooser);
	if (needs_own_events(request->kind))
		family_break_up(chooser, pid);

	process = process_map_find(&chooser->table.processes, pid);
	if (process) {
		process->shares_nothing |= needs_own_events(request->kind);
		reply->ptracer = process->ptracer;
		process->ptracer = request->ptracer;
	}
	switch (request->kind) {
	case AGENT_FORKED:
		reply->granted = agent_forked(chooser, pid, request->other);
		break;
	case AGENT_STARTED:
		reply->granted = agent_started(chooser, pid);
		reply->settings = chooser->agent.settings;
		__attribute__((fallthrough));
	case AGENT_MAY_HAVE_PYTHON:
		reply->python = python_find(pid);
		break;
	case AGENT_WILL_EXEC:
		agent_will_exec(chooser, pid, request->tid);
		__attribute__((fallthrough));
	case AGENT_WILL_SPAWN:
	case AGENT_WILL_RUN_SHELL:
		reply->granted = agent_will_run(chooser, pid, request, &reply->preload);
		break;
	case AGENT_LEAVES:
		move_to_tracer_or_plain(chooser, pid,
					"has entered a sandbox, or needs SIGTRAP for itself");
		break;
	default:
		if (process)
			follow_agent(chooser, process, request);
	}
}

void path_chooser_serve_agent(struct path_chooser *chooser, int fd)
{
	struct agent_request request;
	struct agent_reply reply = {};
	struct ucred sender;

	/* Any user can reach an abstract socket. Strangers get no answer. */
	if (agent_server_receive(fd, &request, &sender) &&
	    (sender.uid == geteuid() || process_map_find(&chooser->table.processes, sender.pid))) {
		/* In a new pid namespace, a thread knows itself by another id. */
		if (!is_thread_of(request.tid, sender.pid))
			request.tid = sender.pid;
		serve_agent(chooser, sender.pid, &request, &reply);
		send(fd, &reply, sizeof(reply), MSG_NOSIGNAL);
	}
	close(fd);
}
