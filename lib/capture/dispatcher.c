#include "lib/capture/dispatcher.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/capture/agent_host.h"
#include "lib/capture/process.h"
#include "lib/capture/task_watch.h"
#include "lib/capture/tracee_exec.h"
#include "lib/capture/tracer.h"

enum {
	/* The CPU time after which a child with neither an agent nor a new program is traced. */
	FORK_GRACE = 5 * NSEC_PER_MSEC,
	/* How long a program that was promised the agent's library may take to load it. */
	LOAD_GRACE = 1 * NSEC_PER_SEC,
	PROC_PATH_SIZE = 48,
};

DEFINE_INTEGER_MAP(said_map, bool);

struct dispatcher {
	struct capture *capture;
	struct tracer *tracer;
	struct agent_host agent;
	struct task_watch watch;
	struct process_table table;
	struct said_map said;
	s64 loads_promised;
	u64 last_promise;
	bool stops_are_left;
	bool finishing;
};

static bool may_trace(const struct dispatcher *dispatcher)
{
	return dispatcher->capture->plan->path != CAPTURE_AGENT;
}

static void promise_library(struct dispatcher *dispatcher)
{
	dispatcher->loads_promised++;
	dispatcher->last_promise = clock_now();
}

/* Once for each program, since a script may run the same one a thousand times. Consumes @why. */
static void warn_once(struct dispatcher *dispatcher, const char *what, const char *program,
		      struct error *why)
{
	bool *said = why ? said_map_get(&dispatcher->said,
					hash_combine(hash_string(program), hash_string(what))) :
			   NULL;

	if (said && !*said && why->errnum != ESRCH && *program) {
		log_warning("%s '%s': %s", what, program, why->message);
		*said = true;
	}
	error_destroy(why);
}

static void warn_about(struct dispatcher *dispatcher, const char *what, pid_t pid,
		       struct error *why)
{
	__cleanup_buffer struct buffer name = {};

	if (why)
		warn_once(dispatcher, what, proc_thread_name(&name, pid), why);
}

static const char *what_is_lacking(const struct dispatcher *dispatcher)
{
	return capture_has_perf_events(dispatcher->capture) ? "no vector registers for" :
							      "no samples of";
}

static void sample_plainly(struct dispatcher *dispatcher, struct process *process, pid_t tid)
{
	warn_about(dispatcher, "no samples of", process->pid,
		   process_open_plain(&dispatcher->table, process, tid, 0));
}

/* Puts @pid in @state with no events. NULL without memory. */
static struct process *start_over(struct dispatcher *dispatcher, pid_t pid,
				  enum process_state state)
{
	struct process *process = process_enter(&dispatcher->table, pid, state);

	if (process)
		process_close_events(&dispatcher->table, process);
	return process;
}

static void settle_for_plain(struct dispatcher *dispatcher, pid_t pid, struct error *why)
{
	struct process *process = start_over(dispatcher, pid, PROCESS_PLAIN);

	warn_about(dispatcher, what_is_lacking(dispatcher), pid, why);
	if (process)
		sample_plainly(dispatcher, process,
			       dispatcher->capture->target->threads_only ? pid : 0);
}

static struct error *because_it(const char *reason)
{
	return error_new(ERROR_OTHER, "it %s", reason);
}

/* NULL if @program, which cannot have the agent for @no_agent, may be traced instead. */
static struct error *check_tracing(const struct dispatcher *dispatcher,
				   const struct program *program, const char *no_agent)
{
	if (program->no_tracer)
		return because_it(program->no_tracer);
	if (!may_trace(dispatcher))
		return error_advise(because_it(no_agent), "--capture=auto would trace it");
	return NULL;
}

static void inspect_running(pid_t pid, struct program *ret)
{
	__cleanup_buffer struct buffer environment = {};
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	program_inspect(path, pid, ret);
	program_add_preload(ret, proc_getenv(&environment, pid, PRELOAD_VARIABLE) ?: "");
	if (access(path, F_OK) && errno == EACCES)
		ret->no_agent = ret->no_tracer =
			"may not be inspected; if it is set-user-ID, it runs without its privileges";
}

/* Whether its environment loads an agent: this xperf's, or that of one which it runs under. */
static bool brings_agent(pid_t pid)
{
	__cleanup_buffer struct buffer environment = {};

	return proc_getenv(&environment, pid, AGENT_VARIABLE);
}

/* Takes on a running process that has no agent. Fails only if ptrace itself does. */
static struct error *adopt(struct dispatcher *dispatcher, pid_t pid, const char *no_agent)
{
	struct program program;
	struct error *harm;

	inspect_running(pid, &program);
	harm = check_tracing(dispatcher, &program, program.no_agent ?: no_agent);
	if (harm) {
		settle_for_plain(dispatcher, pid, harm);
		return NULL;
	}
	start_over(dispatcher, pid, PROCESS_AWAITED);
	TRY(tracer_attach(dispatcher->tracer, pid));
	process_enter(&dispatcher->table, pid, PROCESS_TRACED);
	return NULL;
}

static void adopt_or_settle(struct dispatcher *dispatcher, pid_t pid, const char *no_agent)
{
	struct error *err = adopt(dispatcher, pid, no_agent);

	if (err)
		settle_for_plain(dispatcher, pid, err);
}

static void traced_fork(pid_t pid, void *context)
{
	struct dispatcher *dispatcher = context;
	struct process *process = start_over(dispatcher, pid, PROCESS_TRACED);

	if (process)
		process_report_maps(&dispatcher->table, process, true);
}

static bool give_agent(struct dispatcher *dispatcher, pid_t pid, const struct program *program)
{
	__cleanup_buffer struct buffer entries = {};

	if (brings_agent(pid))
		return true;
	agent_host_add_entries(&dispatcher->agent, pid, program, &entries);
	if (entries.failed || !tracee_extend_environment(pid, entries.data, entries.size))
		return false;
	promise_library(dispatcher);
	return true;
}

static bool traced_exec(pid_t pid, void *context)
{
	struct dispatcher *dispatcher = context;
	struct process *process;
	struct program program;
	const char *no_agent;
	struct error *harm;

	inspect_running(pid, &program);
	if (program.gains_privilege)
		tracee_exec_again(pid);
	if (dispatcher->finishing)
		return false;
	no_agent = agent_host_obstacle(&dispatcher->agent, pid, &program);
	if (!no_agent && give_agent(dispatcher, pid, &program)) {
		process = start_over(dispatcher, pid, PROCESS_AWAITED);
		if (process)
			sample_plainly(dispatcher, process, pid);
		return false;
	}
	harm = check_tracing(dispatcher, &program, no_agent ?: "cannot load the agent");
	if (harm) {
		settle_for_plain(dispatcher, pid, harm);
		return false;
	}
	traced_fork(pid, dispatcher);
	return true;
}

static void watched_change(pid_t pid, bool is_exec, u64 time, void *context)
{
	struct dispatcher *dispatcher = context;
	struct process *process = process_map_find(&dispatcher->table.processes, pid);

	if (tracer_samples(dispatcher->tracer, pid) || (process && process->since > time))
		return;
	if (process && is_exec &&
	    (process->state == PROCESS_AWAITED || process->state == PROCESS_EXECED))
		return;
	process = start_over(dispatcher, pid, is_exec ? PROCESS_EXECED : PROCESS_FORKED);
	if (process && is_exec)
		sample_plainly(dispatcher, process, pid);
}

static u64 cpu_time_of(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) ? 0 : clock_read(clock);
}

static void check_process(struct process *process, void *context)
{
	__cleanup_buffer struct buffer arguments = {};
	struct dispatcher *dispatcher = context;
	pid_t pid = process->pid;

	if (process->state == PROCESS_FORKED) {
		sample_plainly(dispatcher, process, pid);
		if (cpu_time_of(pid) > FORK_GRACE)
			adopt_or_settle(dispatcher, pid, "was forked behind the agent's back");
	} else if (process->state == PROCESS_EXECED) {
		/* Its arguments and environment appear only when the exec is complete. */
		proc_read(&arguments, pid, "cmdline");
		if (arguments.size && brings_agent(pid))
			process->state = PROCESS_AWAITED;
		else if (arguments.size)
			adopt_or_settle(dispatcher, pid, "was started behind the agent's back");
	}
}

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
	struct process *process = start_over(dispatcher, pid, PROCESS_AWAITED);
	struct error *err;

	if (!process)
		return false;
	process_report_maps(&dispatcher->table, process, true);
	err = is_debugged(pid) ? because_it("is being debugged") :
				 open_signalling(dispatcher, process);
	if (err)
		settle_for_plain(dispatcher, pid, err);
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
		err = because_it("is being debugged");
	} else if (!agent_host_obstacle(&dispatcher->agent, request->tid, &program)) {
		*ret = agent_host_preload(&dispatcher->agent, &program);
		promise_library(dispatcher);
		return true;
	} else {
		err = program.gains_privilege ?
			      because_it(program.no_tracer) :
			      tracer_borrow(dispatcher->tracer, pid, request->tid);
	}
	if (err && readlink(path, target, sizeof(target) - 1) > 0)
		warn_once(dispatcher, what_is_lacking(dispatcher), basename(target), take(err));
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
	sample_plainly(dispatcher, process, tid);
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
		adopt_or_settle(dispatcher, pid,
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

static void handle_agent(struct dispatcher *dispatcher, int fd)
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

struct error *dispatcher_create(struct capture *capture, int poller, struct dispatcher **ret)
{
	struct dispatcher *dispatcher = malloc(sizeof(*dispatcher));

	if (!dispatcher)
		return &error_no_memory;
	*dispatcher = (struct dispatcher){
		.capture = capture,
		.agent = AGENT_HOST_INIT(poller),
		.table = { .capture = capture,
			   .inherit = capture->target->threads_only ? 0 : OPEN_INHERIT },
	};
	*ret = dispatcher;
	return tracer_create(capture, poller,
			     &(struct tracer_hooks){ traced_exec, traced_fork, dispatcher },
			     &dispatcher->tracer);
}

void dispatcher_destroy(struct dispatcher *dispatcher)
{
	if (!dispatcher)
		return;
	process_table_clear(&dispatcher->table);
	task_watch_close(&dispatcher->watch, dispatcher->capture);
	tracer_destroy(dispatcher->tracer);
	agent_host_deinit(&dispatcher->agent);
	said_map_deinit(&dispatcher->said);
	free(dispatcher);
}

static struct error *set_up_agent(struct dispatcher *dispatcher, pid_t root)
{
	struct capture *capture = dispatcher->capture;

	TRY(agent_host_init(&dispatcher->agent, capture));
	if (capture_has_perf_events(capture))
		TRY(task_watch_open(&dispatcher->watch, capture, root, dispatcher->agent.poller));
	/* Each child is now seen, and gets events of its own. */
	dispatcher->table.inherit = OPEN_INHERIT_THREADS;
	return NULL;
}

/* Whether the user would rather have no recording than one without vector state. */
static bool must_deliver(const struct dispatcher *dispatcher)
{
	const struct plan *plan = dispatcher->capture->plan;

	return plan->regs_named || plan->path != CAPTURE_AUTO;
}

struct error *dispatcher_prepare(struct dispatcher *dispatcher, pid_t pid, const char *path,
				 struct buffer *ret_env)
{
	struct process *process = process_enter(&dispatcher->table, pid, PROCESS_AWAITED);
	struct error *err = dispatcher->capture->pool.header ? set_up_agent(dispatcher, pid) : NULL;
	struct program program;
	const char *no_agent;

	if (!process || (err && !may_trace(dispatcher)))
		return err ?: &error_no_memory;
	if (err) {
		log_error(LOG_LEVEL_VERBOSE, error_wrap(err, "no agent"));
		task_watch_close(&dispatcher->watch, dispatcher->capture);
		agent_host_deinit(&dispatcher->agent);
	}

	program_inspect(path, pid, &program);
	no_agent = agent_host_obstacle(&dispatcher->agent, pid, &program);
	if (!no_agent) {
		agent_host_add_entries(&dispatcher->agent, pid, &program, ret_env);
		promise_library(dispatcher);
		return process_open_plain(&dispatcher->table, process, pid, OPEN_ON_EXEC);
	}
	log_verbose("no agent for '%s': it %s", path, no_agent);
	err = check_tracing(dispatcher, &program, no_agent) ?:
		      tracer_borrow(dispatcher->tracer, pid, pid);
	if (!err)
		return NULL;
	/* Where registers would harm the program, no other option would deliver them. */
	if (!program.no_tracer && (may_trace(dispatcher) ? must_deliver(dispatcher) :
							   dispatcher->capture->plan->regs_named))
		return error_wrap(err, "cannot capture the registers of '%s'", path);
	warn_once(dispatcher, what_is_lacking(dispatcher), basename(path), err);
	process_enter(&dispatcher->table, pid, PROCESS_PLAIN);
	return process_open_plain(&dispatcher->table, process, pid, OPEN_ON_EXEC);
}

struct error *dispatcher_attach(struct dispatcher *dispatcher)
{
	vector_for_each(id, &dispatcher->capture->target->ids) {
		struct error *err = adopt(dispatcher, *id, "is running already");

		if (err && must_deliver(dispatcher))
			return err;
		if (err)
			settle_for_plain(dispatcher, *id, err);
	}
	return NULL;
}

void dispatcher_handle(struct dispatcher *dispatcher, const struct epoll_event *event)
{
	switch (poll_kind_of(event)) {
	case POLL_STOPS:
		dispatcher->stops_are_left = !tracer_handle_stops(dispatcher->tracer);
		break;
	case POLL_TRACEE_RING:
		tracer_drain(dispatcher->tracer, poll_number_of(event));
		break;
	case POLL_WATCH_RING:
		task_watch_drain(&dispatcher->watch, watched_change, dispatcher);
		break;
	case POLL_AGENT_LISTENER:
		agent_host_accept(&dispatcher->agent);
		break;
	case POLL_AGENT_REQUEST:
		handle_agent(dispatcher, poll_number_of(event));
		break;
	case POLL_RECORDER:
	case POLL_TIMER:
		break;
	}
}

u64 dispatcher_tick(struct dispatcher *dispatcher, u64 now)
{
	u64 next_check = process_table_tick(&dispatcher->table, now, check_process, dispatcher),
	    next_tick;

	if (dispatcher->stops_are_left)
		dispatcher->stops_are_left = !tracer_handle_stops(dispatcher->tracer);
	next_tick = tracer_tick(dispatcher->tracer, now);
	return dispatcher->stops_are_left ? now : min(next_check, next_tick);
}

void dispatcher_finish(struct dispatcher *dispatcher)
{
	dispatcher->finishing = true;
	process_table_clear(&dispatcher->table);
	task_watch_close(&dispatcher->watch, dispatcher->capture);
	tracer_finish(dispatcher->tracer);
	pool_close(&dispatcher->capture->pool);
}

bool dispatcher_is_quiet(struct dispatcher *dispatcher)
{
	/* The library goes with the monitor, and the dynamic linker would complain of that. */
	if (dispatcher->loads_promised > 0 && clock_now() < dispatcher->last_promise + LOAD_GRACE)
		return false;
	return tracer_is_quiet(dispatcher->tracer);
}
