#include "lib/capture/dispatcher.h"

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/capture/dispatch_moves.h"
#include "lib/capture/tracee_exec.h"

enum {
	/* The CPU time after which a child with neither an agent nor a new program is traced. */
	FORK_GRACE = 5 * NSEC_PER_MSEC,
	/* How long a program that was promised the agent's library may take to load it. */
	LOAD_GRACE = 1 * NSEC_PER_SEC,
};

static void traced_fork(pid_t pid, void *context)
{
	struct dispatcher *dispatcher = context;
	struct process *process = dispatch_afresh(dispatcher, pid, PROCESS_TRACED);

	if (process)
		process_report_maps(&dispatcher->table, process, true);
}

static bool give_agent(struct dispatcher *dispatcher, pid_t pid, const struct program *program)
{
	__cleanup_buffer struct buffer entries = {};

	if (process_brings_agent(pid))
		return true;
	agent_host_add_entries(&dispatcher->agent, pid, program, &entries);
	if (entries.failed || !tracee_extend_environment(pid, entries.data, entries.size))
		return false;
	dispatcher_promise_library(dispatcher);
	return true;
}

static bool traced_exec(pid_t pid, void *context)
{
	struct dispatcher *dispatcher = context;
	struct process *process;
	struct program program;
	const char *no_agent;
	struct error *harm;

	program_inspect_running(pid, &program);
	if (program.gains_privilege)
		tracee_exec_again(pid);
	if (dispatcher->finishing)
		return false;
	no_agent = agent_host_obstacle(&dispatcher->agent, pid, &program);
	if (!no_agent && give_agent(dispatcher, pid, &program)) {
		process = dispatch_afresh(dispatcher, pid, PROCESS_AWAITED);
		if (process)
			dispatch_plain_events(dispatcher, process, pid);
		return false;
	}
	harm = dispatcher_check_tracing(dispatcher, &program, no_agent ?: "cannot load the agent");
	if (harm) {
		dispatch_plain(dispatcher, pid, harm);
		return false;
	}
	traced_fork(pid, dispatcher);
	return true;
}

static void watched_change(pid_t pid, pid_t tid, pid_t parent, u64 time, void *context)
{
	struct dispatcher *dispatcher = context;
	struct process *process = process_map_find(&dispatcher->table.processes, pid);

	if (tracer_samples(dispatcher->tracer, pid) || (process && process->since > time))
		return;
	if (parent == pid) {
		if (process && process->plain.nr && !dispatcher->table.inherit)
			process_add_plain_thread(&dispatcher->table, process, tid);
		return;
	}
	if (parent) {
		if (!family_adopt(dispatcher, pid, parent))
			dispatch_afresh(dispatcher, pid, PROCESS_FORKED);
		/* Its exec may be in the rings already. */
		process = process_map_find(&dispatcher->table.processes, pid);
		if (process)
			process->since = time;
		return;
	}
	if (process && (process->state == PROCESS_AWAITED || process->state == PROCESS_EXECED))
		return;
	process = dispatch_afresh(dispatcher, pid, PROCESS_EXECED);
	if (process)
		dispatch_plain_events(dispatcher, process, pid);
}

void dispatcher_drain_watch(struct dispatcher *dispatcher)
{
	task_watch_drain(&dispatcher->watch, watched_change, dispatcher);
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
		dispatch_plain_events(dispatcher, process, pid);
		if (cpu_time_of(pid) > FORK_GRACE)
			dispatch_tracer_or_plain(dispatcher, pid,
						 "was forked behind the agent's back");
	} else if (process->state == PROCESS_EXECED) {
		/* Its arguments and environment appear only when the exec is complete. */
		proc_read(&arguments, pid, "cmdline");
		if (arguments.size && process_brings_agent(pid))
			process->state = PROCESS_AWAITED;
		else if (arguments.size)
			dispatch_tracer_or_plain(dispatcher, pid,
						 "was started behind the agent's back");
	}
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
			   .young = { .capture = capture, .poller = poller },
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
	/* Each child is now seen, and gets events of its own. So may each thread have to. */
	dispatcher->table.inherit = capture->can_inherit_threads ? OPEN_INHERIT_THREADS : 0;
	return NULL;
}

/* Whether the user would rather have no recording than one without vector state. */
static bool must_deliver(const struct dispatcher *dispatcher)
{
	const struct plan *plan = dispatcher->capture->plan;

	return plan->regs_named || plan->path != CAPTURE_AUTO;
}

static struct error *advise_no_regs(const struct dispatcher *dispatcher, struct error *err)
{
	if (!capture_has_perf_events(dispatcher->capture))
		return err;
	return error_advise(err, "--no-regs records a plain profile");
}

struct error *dispatcher_prepare(struct dispatcher *dispatcher, pid_t pid, const char *path,
				 struct buffer *ret_env)
{
	struct process *process = process_enter(&dispatcher->table, pid, PROCESS_AWAITED);
	struct error *err = dispatcher->capture->pool.header ? set_up_agent(dispatcher, pid) : NULL;
	struct program program;
	const char *no_agent;

	if (!process || (err && !dispatcher_may_trace(dispatcher)))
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
		dispatcher_promise_library(dispatcher);
		return process_open_plain(&dispatcher->table, process, pid, OPEN_ON_EXEC);
	}
	log_verbose("no agent for '%s': it %s", path, no_agent);
	err = dispatcher_check_tracing(dispatcher, &program, no_agent) ?:
		      tracer_borrow(dispatcher->tracer, pid, pid);
	if (!err)
		return NULL;
	/* Where registers would harm the program, no other option would deliver them. */
	if (!program.no_tracer &&
	    (dispatcher_may_trace(dispatcher) ? must_deliver(dispatcher) :
						dispatcher->capture->plan->regs_named))
		return advise_no_regs(
			dispatcher, error_wrap(err, "cannot capture the registers of '%s'", path));
	dispatcher_warn(dispatcher, dispatcher_lack(dispatcher), basename(path), err);
	process_enter(&dispatcher->table, pid, PROCESS_PLAIN);
	return process_open_plain(&dispatcher->table, process, pid, OPEN_ON_EXEC);
}

struct error *dispatcher_attach(struct dispatcher *dispatcher)
{
	vector_for_each(id, &dispatcher->capture->target->ids) {
		struct error *err = dispatch_tracer(dispatcher, *id, "is running already");

		if (err && must_deliver(dispatcher))
			return advise_no_regs(dispatcher, err);
		if (err)
			dispatch_plain(dispatcher, *id, err);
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
		dispatcher_drain_watch(dispatcher);
		break;
	case POLL_YOUNG_CLOCK:
		young_clock_drain(&dispatcher->table.young, poll_number_of(event),
				  event->events & EPOLLHUP);
		break;
	case POLL_AGENT_LISTENER:
		agent_host_accept(&dispatcher->agent);
		break;
	case POLL_AGENT_REQUEST:
		dispatcher_serve_agent(dispatcher, poll_number_of(event));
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
