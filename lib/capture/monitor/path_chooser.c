#include "lib/capture/monitor/path_chooser.h"

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/capture/monitor/path_moves.h"
#include "lib/capture/ptrace/tracee_exec.h"

enum {
	/* The CPU time after which a child with neither an agent nor a new program is traced. */
	FORK_GRACE = 5 * NSEC_PER_MSEC,
	/* How long a program that was promised the agent's library may take to load it. */
	LOAD_GRACE = 1 * NSEC_PER_SEC,
};

static void traced_fork(pid_t pid, void *context)
{
	struct path_chooser *chooser = context;
	struct watched_process *process = move_afresh(chooser, pid, PROCESS_TRACED);

	if (process)
		process_report_maps(&chooser->table, process, true);
}

static bool give_agent(struct path_chooser *chooser, pid_t pid, const struct program *program)
{
	__cleanup_buffer struct buffer entries = {};

	if (process_brings_agent(pid))
		return true;
	agent_server_add_entries(&chooser->agent, pid, program, &entries);
	if (entries.failed || !tracee_extend_environment(pid, entries.data, entries.size))
		return false;
	path_chooser_promise_library(chooser);
	return true;
}

static bool traced_exec(pid_t pid, void *context)
{
	struct path_chooser *chooser = context;
	struct watched_process *process;
	struct program program;
	const char *no_agent;
	struct error *harm;

	exe_inspect_running(pid, &program);
	if (program.gains_privilege)
		tracee_exec_again(pid);
	if (chooser->finishing)
		return false;
	host_add_tracee_fp_mode(pid, chooser->capture->plan->forced_fp_mode);
	no_agent = agent_server_obstacle(&chooser->agent, pid, &program);
	if (!no_agent && give_agent(chooser, pid, &program)) {
		process = move_afresh(chooser, pid, PROCESS_AWAITED);
		if (process)
			open_plain_events(chooser, process, pid);
		return false;
	}
	harm = path_chooser_check_tracing(chooser, &program, no_agent ?: "cannot load the agent");
	if (harm) {
		move_to_plain(chooser, pid, harm);
		return false;
	}
	traced_fork(pid, chooser);
	return true;
}

static void watched_change(pid_t pid, pid_t tid, pid_t parent, u64 time, void *context)
{
	struct path_chooser *chooser = context;
	struct watched_process *process = process_map_find(&chooser->table.processes, pid);

	if (tracer_samples(chooser->tracer, pid) || (process && process->since > time))
		return;
	if (parent == pid) {
		if (process && process->plain.nr && !chooser->table.inherit)
			process_add_plain_thread(&chooser->table, process, tid);
		return;
	}
	if (parent) {
		if (!family_adopt(chooser, pid, parent))
			move_afresh(chooser, pid, PROCESS_FORKED);
		/* Its exec may be in the rings already. */
		process = process_map_find(&chooser->table.processes, pid);
		if (process)
			process->since = time;
		return;
	}
	if (process && (process->state == PROCESS_AWAITED || process->state == PROCESS_EXECED))
		return;
	process = move_afresh(chooser, pid, PROCESS_EXECED);
	if (process)
		open_plain_events(chooser, process, pid);
}

void path_chooser_drain_watch(struct path_chooser *chooser)
{
	task_watch_drain(&chooser->watch, watched_change, chooser);
}

static u64 cpu_time_of(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) ? 0 : clock_read(clock);
}

static void check_process(struct watched_process *process, void *context)
{
	__cleanup_buffer struct buffer arguments = {};
	struct path_chooser *chooser = context;
	pid_t pid = process->pid;

	if (process->state == PROCESS_FORKED) {
		open_plain_events(chooser, process, pid);
		if (cpu_time_of(pid) > FORK_GRACE)
			move_to_tracer_or_plain(chooser, pid, "was forked behind the agent's back");
	} else if (process->state == PROCESS_EXECED) {
		/* Its arguments and environment appear only when the exec is complete. */
		proc_read(&arguments, pid, "cmdline");
		if (arguments.size && process_brings_agent(pid))
			process->state = PROCESS_AWAITED;
		else if (arguments.size)
			move_to_tracer_or_plain(chooser, pid,
						"was started behind the agent's back");
	}
}

struct error *path_chooser_create(struct capture *capture, int poller, struct path_chooser **ret)
{
	struct path_chooser *chooser = malloc(sizeof(*chooser));

	if (!chooser)
		return &error_no_memory;
	*chooser = (struct path_chooser){
		.capture = capture,
		.agent = AGENT_SERVER_INIT(poller),
		.table = { .capture = capture,
			   .young = { .capture = capture, .poller = poller },
			   .inherit = capture->target->threads_only ? 0 : OPEN_INHERIT },
	};
	*ret = chooser;
	return tracer_create(capture, poller,
			     &(struct tracer_hooks){ traced_exec, traced_fork, chooser },
			     &chooser->tracer);
}

void path_chooser_destroy(struct path_chooser *chooser)
{
	if (!chooser)
		return;
	process_table_clear(&chooser->table);
	task_watch_close(&chooser->watch, chooser->capture);
	tracer_destroy(chooser->tracer);
	agent_server_deinit(&chooser->agent);
	said_map_deinit(&chooser->said);
	free(chooser);
}

static struct error *set_up_agent(struct path_chooser *chooser, pid_t root)
{
	struct capture *capture = chooser->capture;

	TRY(agent_server_init(&chooser->agent, capture));
	if (capture_has_perf_events(capture))
		TRY(task_watch_open(&chooser->watch, capture, root, chooser->agent.poller));
	/* Each child is now seen, and gets events of its own. So may each thread have to. */
	chooser->table.inherit = capture->can_inherit_threads ? OPEN_INHERIT_THREADS : 0;
	return NULL;
}

/* Whether the user would rather have no recording than one without vector state. */
static bool must_deliver(const struct path_chooser *chooser)
{
	const struct plan *plan = chooser->capture->plan;

	return plan->regs_named || plan->path != CAPTURE_AUTO;
}

static struct error *advise_no_regs(const struct path_chooser *chooser, struct error *err)
{
	if (!capture_has_perf_events(chooser->capture))
		return err;
	return error_advise(err, "--no-regs records a plain profile");
}

struct error *path_chooser_prepare(struct path_chooser *chooser, pid_t pid, const char *path,
				   struct buffer *ret_env)
{
	struct watched_process *process = process_enter(&chooser->table, pid, PROCESS_AWAITED);
	struct error *err = chooser->capture->pool.header ? set_up_agent(chooser, pid) : NULL;
	struct program program;
	const char *no_agent;

	if (!process || (err && !path_chooser_may_trace(chooser)))
		return err ?: &error_no_memory;
	if (err) {
		log_error(LOG_LEVEL_VERBOSE, error_wrap(err, "no agent"));
		task_watch_close(&chooser->watch, chooser->capture);
		agent_server_deinit(&chooser->agent);
	}

	exe_inspect(path, pid, &program);
	no_agent = agent_server_obstacle(&chooser->agent, pid, &program);
	if (!no_agent) {
		agent_server_add_entries(&chooser->agent, pid, &program, ret_env);
		path_chooser_promise_library(chooser);
		return process_open_plain(&chooser->table, process, pid, OPEN_ON_EXEC);
	}
	log_verbose("no agent for '%s': it %s", path, no_agent);
	err = path_chooser_check_tracing(chooser, &program, no_agent) ?:
		      tracer_borrow(chooser->tracer, pid, pid);
	if (!err)
		return NULL;
	/* Where registers would harm the program, no other option would deliver them. */
	if (!program.no_tracer &&
	    (path_chooser_may_trace(chooser) ? must_deliver(chooser) :
					       chooser->capture->plan->regs_named))
		return advise_no_regs(
			chooser, error_wrap(err, "cannot capture the registers of '%s'", path));
	path_chooser_warn(chooser, path_chooser_lack(chooser), basename(path), err);
	process_enter(&chooser->table, pid, PROCESS_PLAIN);
	return process_open_plain(&chooser->table, process, pid, OPEN_ON_EXEC);
}

struct error *path_chooser_attach(struct path_chooser *chooser)
{
	vector_for_each(id, &chooser->capture->target->ids) {
		struct error *err = move_to_tracer(chooser, *id, "is running already");

		if (err && must_deliver(chooser))
			return advise_no_regs(chooser, err);
		if (err)
			move_to_plain(chooser, *id, err);
	}
	return NULL;
}

void path_chooser_handle(struct path_chooser *chooser, const struct epoll_event *event)
{
	switch (poll_kind_of(event)) {
	case POLL_STOPS:
		chooser->stops_are_left = !tracer_handle_stops(chooser->tracer);
		break;
	case POLL_TRACEE_RING:
		tracer_drain(chooser->tracer, poll_number_of(event));
		break;
	case POLL_WATCH_RING:
		path_chooser_drain_watch(chooser);
		break;
	case POLL_YOUNG_CLOCK:
		young_clock_drain(&chooser->table.young, poll_number_of(event),
				  event->events & EPOLLHUP);
		break;
	case POLL_AGENT_LISTENER:
		agent_server_accept(&chooser->agent);
		break;
	case POLL_AGENT_REQUEST:
		path_chooser_serve_agent(chooser, poll_number_of(event));
		break;
	case POLL_RECORDER:
	case POLL_TIMER:
		break;
	}
}

u64 path_chooser_tick(struct path_chooser *chooser, u64 now)
{
	u64 next_check = process_table_tick(&chooser->table, now, check_process, chooser),
	    next_tick;

	if (chooser->stops_are_left)
		chooser->stops_are_left = !tracer_handle_stops(chooser->tracer);
	next_tick = tracer_tick(chooser->tracer, now);
	return chooser->stops_are_left ? now : min(next_check, next_tick);
}

void path_chooser_update_events(struct path_chooser *chooser)
{
	process_table_update_events(&chooser->table);
	tracer_update_events(chooser->tracer);
}

void path_chooser_finish(struct path_chooser *chooser)
{
	chooser->finishing = true;
	process_table_clear(&chooser->table);
	task_watch_close(&chooser->watch, chooser->capture);
	tracer_finish(chooser->tracer);
	pool_close(&chooser->capture->pool);
}

bool path_chooser_is_quiet(struct path_chooser *chooser)
{
	/* The library goes with the monitor, and the dynamic linker would complain of that. */
	if (chooser->loads_promised > 0 && clock_now() < chooser->last_promise + LOAD_GRACE)
		return false;
	return tracer_is_quiet(chooser->tracer);
}
