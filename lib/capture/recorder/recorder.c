#include "lib/capture/recorder/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/capture/monitor/agent_server.h"
#include "lib/capture/monitor/monitor.h"
#include "lib/capture/recorder/agent_signals.h"
#include "lib/capture/recorder/cpu_rings.h"
#include "lib/capture/recorder/cpu_time.h"
#include "lib/capture/recorder/end_notes.h"
#include "lib/capture/recorder/header_write.h"
#include "lib/capture/synthesize.h"

enum {
	ROUND_MS = 50,
	/* How long a sample waits for its snapshot, or for older records on other rings. */
	HOLD_FOR_SNAPSHOTS = 150 * NSEC_PER_MSEC,
	HOLD_FOR_ORDER = 10 * NSEC_PER_MSEC,
	POOL_SIZE = 16 << 20,
	POOL_SIZE_PER_CPU = 2 << 20,
	MAX_SLOTS_PER_CPU = 1000,
	/* Among a thousand busy threads, a fair share would not keep up with their samples. */
	HELPERS_NICE = -10,
};

enum {
	POLL_SIGNALS,
	POLL_CONTROL,
	POLL_MONITOR,
	POLL_FIRST_RING
};

struct recorder {
	struct recorder_options options;
	struct capture capture;
	struct event_list file_events; /* shallow copies */
	struct event_set events;
	struct job_control job;
	struct monitor monitor;
	struct buffer workload_env;
	struct thread_counts counts;
	struct file_series series;
	struct record_merge *merge;
	struct capture_totals totals;
	struct end_notes notes;
	u64 lost_outside_rings;
	u64 start_time;
	bool was_told_to_stop; /* by --control or --max-size */
	VECTOR(struct pollfd) polls;
};

static struct event trap_event(const struct capture *capture)
{
	struct event_attr first = capture->plan->events.items[0].attr;
	struct event event = { .name = TRAP_EVENT_NAME, .leader = capture->plan->events.nr };
	const u64 registers = PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER;

	event.attr.simd = first.simd;
	event.attr.perf = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
			       (first.perf.sample_type & registers),
		.sample_regs_intr = first.perf.sample_regs_intr,
		.sample_regs_user = first.perf.sample_regs_user | HOST_GPR_MASK,
		.sample_stack_user = capture_agent_shape(capture).stack_size,
		.exclude_kernel = true,
		.exclude_callchain_user = true,
	};
	return event;
}

static struct error *list_file_events(struct recorder *recorder)
{
	const struct plan *plan = recorder->options.plan;

	vector_for_each(event, &plan->events)
		TRY(vector_append(&recorder->file_events, *event));
	if (recorder->options.traps)
		TRY(vector_append(&recorder->file_events, trap_event(&recorder->capture)));
	vector_for_each(event, &recorder->file_events) {
		struct perf_event_attr *attr = &event->attr.perf;

		attr->sample_id_all = attr->use_clockid = true;
		attr->clockid = recorder->options.clock;
		attr->inherit_stat = plan->counts_threads;
		attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task =
			event == recorder->file_events.items;
		attr->context_switch = attr->task && plan->context_switches;
	}
	return NULL;
}

static struct error *write_header(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	const struct header_facts facts = { options->plan, options->argv, job_rank(),
					    options->traps, options->clock };
	__cleanup_buffer struct buffer notes = {};

	TRY(list_file_events(recorder));
	TRY(header_write(&facts, &recorder->series.features, &notes));
	TRY(file_series_start(&recorder->series, &recorder->file_events, &notes));
	return record_merge_create(&recorder->capture, &recorder->file_events, &recorder->series,
				   &recorder->totals, &recorder->merge);
}

/* The workload has been forked, so none of this reaches it. */
static void raise_limits(void)
{
	static const int resources[] = { RLIMIT_NOFILE, RLIMIT_MEMLOCK };
	struct rlimit limit;

	array_for_each(resource, resources) {
		if (!getrlimit(*resource, &limit))
			setrlimit(*resource, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	}
	setpriority(PRIO_PROCESS, 0, HELPERS_NICE);
}

/* For what one CPU takes in two rounds. */
static size_t slots_per_cpu(const struct capture *capture)
{
	u64 period = capture_has_one_clock(capture) ? capture_clock_period(capture) : 0;

	return min(2 * ROUND_MS * NSEC_PER_MSEC / (period ?: 1), (u64)MAX_SLOTS_PER_CPU);
}

static struct error *create_pool(struct capture *capture)
{
	size_t size = max((size_t)get_nprocs() * POOL_SIZE_PER_CPU, (size_t)POOL_SIZE);
	struct snapshot_shape shape = capture_agent_shape(capture);

	/* Slots for stacks are large, though little of each is ever touched. */
	if (shape.stack_size || shape.scanned_kinds || shape.python_kinds)
		size = max(2 * size,
			   get_nprocs() * slots_per_cpu(capture) * snapshot_capacity(&shape));
	return pool_create(&capture->pool, &shape, size, &capture->pool_fd);
}

static struct error *create_agent(struct capture *capture, pid_t workload)
{
	TRY(agent_signals_choose(capture, workload));
	TRY(agent_library_create(&capture->library_fd));
	return create_pool(capture);
}

static struct error *prepare_agent(struct capture *capture, pid_t workload)
{
	struct error *err;

	if (!capture_in_user_space(capture) || capture->plan->shuns_agent ||
	    capture->target->kind != TARGET_COMMAND)
		return NULL;
	err = create_agent(capture, workload);
	if (!err || capture->plan->path == CAPTURE_AGENT)
		return err;
	log_error(LOG_LEVEL_VERBOSE, error_wrap(err, "no agent"));
	return NULL;
}

static struct error *describe_what_runs(struct recorder *recorder)
{
	const struct capture_target *target = recorder->options.target;
	__cleanup_buffer struct buffer records = {};
	struct pid_list all = {};

	vector_for_each(event, &recorder->options.plan->events) {
		if (!event->attr.perf.exclude_kernel &&
		    capture_has_perf_events(&recorder->capture) && !records.size)
			synthesize_kernel(&records);
	}
	record_merge_add_all(recorder->merge, &records);
	if (target->kind == TARGET_COMMAND)
		return NULL;
	if (target->kind == TARGET_CPUS)
		TRY(proc_list_processes(&all));
	vector_for_each(id, target->kind == TARGET_CPUS ? &all : &target->ids) {
		synthesize_process(&records, target->threads_only ?
						     (pid_t)proc_status_number(*id, "Tgid") :
						     *id);
		record_merge_add_all(recorder->merge, &records);
	}
	vector_deinit(&all);
	return NULL;
}

static struct error *list_polls(struct recorder *recorder)
{
	TRY(vector_append(&recorder->polls, (struct pollfd){ recorder->job.signals, POLLIN, 0 }));
	TRY(vector_append(&recorder->polls,
			  (struct pollfd){ recorder->options.control->commands, POLLIN, 0 }));
	TRY(vector_append(&recorder->polls,
			  (struct pollfd){ recorder->monitor.socket, POLLIN, 0 }));
	vector_for_each(ring, &recorder->capture.rings)
		TRY(vector_append(&recorder->polls, (struct pollfd){ ring->fd, POLLIN, 0 }));
	return NULL;
}

struct error *recorder_create(const struct recorder_options *options, struct recorder **ret)
{
	__cleanup(recorder_destroy_p) struct recorder *recorder = malloc(sizeof(*recorder));
	struct workload *workload = options->workload;
	struct capture *capture;

	if (!recorder)
		return &error_no_memory;
	*recorder = (struct recorder){ .options = *options,
				       .job.signals = -1,
				       .series = { .options = options->series,
						   .output = options->output },
				       .capture.pool_fd = -1,
				       .capture.library_fd = -1 };
	capture = &recorder->capture;

	if (workload->argv)
		TRY(workload_fork(workload));
	if (options->target->kind == TARGET_COMMAND)
		TRY(vector_append(&options->target->ids, workload->pid));
	raise_limits();
	TRY(capture_init(capture, options->plan, options->target, options->traps));
	capture->keeps_binaries = options->keeps_binaries;
	TRY(job_init(&recorder->job, workload, &capture->counters->job));
	recorder->job.own_signal = options->series.switches_on_signal ? SIGUSR2 : 0;
	TRY(prepare_agent(capture, workload->pid));
	recorder->totals.switches.starts_off = options->control->delays.starts_off;
	capture_set_paused(capture, options->control->delays.starts_off);
	if (capture_has_perf_events(capture))
		TRY(cpu_rings_open(capture, &recorder->events, &recorder->counts));
	TRY(write_header(recorder));

	event_set_enable(&recorder->events, capture);
	TRY(monitor_start(&recorder->monitor, capture, workload, &recorder->workload_env));
	TRY(describe_what_runs(recorder));
	TRY(list_polls(recorder));
	*ret = take(recorder);
	return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	workload_cancel(recorder->options.workload);
	monitor_stop(&recorder->monitor);
	event_set_close(&recorder->events, &recorder->capture);
	record_merge_destroy(recorder->merge);
	file_series_deinit(&recorder->series);
	vector_deinit(&recorder->counts);
	job_deinit(&recorder->job);
	capture_deinit(&recorder->capture);
	buffer_deinit(&recorder->workload_env);
	vector_deinit(&recorder->file_events);
	vector_deinit(&recorder->polls);
	vector_deinit(&recorder->totals.switches);
	free(recorder);
}

struct error *recorder_start(struct recorder *recorder)
{
	struct workload *workload = recorder->options.workload;

	recorder->start_time = clock_now();
	return workload->pid ? workload_start(workload, recorder->workload_env.data,
					      recorder->workload_env.size) :
			       NULL;
}

static void add_lost(struct recorder *recorder, u64 count)
{
	__cleanup_buffer struct buffer record = {};

	if (!count)
		return;
	synthesize_lost(&record, count, clock_now());
	record_merge_add_all(recorder->merge, &record);
}

static void gather(struct recorder *recorder)
{
	struct capture *capture = &recorder->capture;
	struct capture_totals *totals = &recorder->totals;
	u64 lost, dropped[NR_SNAPSHOT_KINDS] = {};

	pool_drain(&capture->pool, record_merge_add_snapshot, recorder->merge, dropped);
	/* The relay comes last: it tells whose ids the other rings' samples carry. */
	vector_for_each(ring, &capture->rings) {
		if (ring_drain(&ring->ring, record_merge_add_record, recorder->merge))
			capture->counters->ring_was_full = true;
	}
	ring_drain(&capture->relay, record_merge_add_record, recorder->merge);

	lost = __atomic_exchange_n(&capture->counters->relay_lost_samples, 0, __ATOMIC_RELAXED);
	if (capture->agent_signals == SIGNALS_OF_TIMERS)
		lost += dropped[SNAPSHOT_OF_TIMER];
	recorder->lost_outside_rings += lost;
	add_lost(recorder, lost);
	totals->lost_states +=
		dropped[SNAPSHOT_OF_SAMPLE] +
		__atomic_exchange_n(&capture->counters->relay_lost_states, 0, __ATOMIC_RELAXED);
	totals->gaps.dropped_traps += capture->traps ? dropped[SNAPSHOT_OF_TRAP] : 0;
	totals->gaps.unsampled_threads = capture->counters->unsampled_threads;
}

static bool targets_are_alive(const struct recorder *recorder)
{
	const struct capture_target *target = recorder->options.target;

	if (recorder->options.workload->argv && !recorder->options.workload->pid)
		return false;
	if (target->kind != TARGET_RUNNING)
		return true;
	vector_for_each(id, &target->ids) {
		if (proc_is_alive(*id, !target->threads_only))
			return true;
	}
	return false;
}

static struct error *obey(struct recorder *recorder, enum control_command command)
{
	struct capture *capture = &recorder->capture;

	recorder->was_told_to_stop |= command == CONTROL_STOP;
	if (!recorder->monitor.pid ||
	    command != (capture_is_paused(capture) ? CONTROL_ENABLE : CONTROL_DISABLE))
		return NULL;
	TRY(vector_append(&recorder->totals.switches, clock_now()));
	capture_set_paused(capture, command == CONTROL_DISABLE);
	monitor_update_events(&recorder->monitor);
	event_set_update(&recorder->events, capture);
	return NULL;
}

/* Waits for one of the first @nr_polls, at most @timeout ms, and does what they or the time ask. */
static struct error *take_orders(struct recorder *recorder, size_t nr_polls, int timeout)
{
	struct control *control = recorder->options.control;
	u64 delay = control_time_to_delay(control, clock_now() - recorder->start_time);
	struct pollfd *polls = recorder->polls.items;
	enum control_command command;

	poll(polls, nr_polls, (int)min(delay / NSEC_PER_MSEC + 1, (u64)timeout));
	if (polls[POLL_SIGNALS].revents)
		job_handle_signals(&recorder->job);
	while ((command = control_take_delay(control, clock_now() - recorder->start_time)))
		TRY(obey(recorder, command));
	if (polls[POLL_CONTROL].revents)
		control_read(control);
	polls[POLL_CONTROL].fd = control->commands;
	while ((command = control_take_command(control))) {
		TRY(obey(recorder, command));
		control_answer(control);
	}
	return NULL;
}

static struct error *finish_file(struct recorder *recorder, bool goes_on)
{
	struct capture_totals *totals = &recorder->totals;
	__cleanup_buffer struct buffer notes = {};
	u32 paths = recorder->capture.counters->paths;

	totals->had_agent = paths & (BIT(CAPTURE_AGENT) | BIT(CAPTURE_TIMER));
	totals->paths = paths && capture_has_perf_events(&recorder->capture) ?
				paths :
				BIT(recorder->options.plan->path);
	end_notes_add_all(&recorder->notes, totals, &notes);
	return file_series_finish(&recorder->series, &notes, goes_on);
}

static struct error *end_round(struct recorder *recorder, u64 now)
{
	struct file_series *series = &recorder->series;
	__cleanup_buffer struct buffer note = {};

	end_notes_add_gaps(&recorder->notes, &recorder->totals, &note);
	writer_add_plain(series->writer, &note);
	TRY(file_series_flush(series, now));
	if (file_series_is_full(series)) {
		recorder->was_told_to_stop = true;
	} else if (recorder->job.got_own_signal || file_series_is_due(series, now)) {
		recorder->job.got_own_signal = false;
		return finish_file(recorder, true);
	}
	return NULL;
}

static struct error *record_until_end(struct recorder *recorder)
{
	u64 hold = capture_in_user_space(&recorder->capture) ? HOLD_FOR_SNAPSHOTS : HOLD_FOR_ORDER;
	struct pollfd *polls = recorder->polls.items;

	for (u64 last_round = 0;;) {
		u64 now;

		TRY(take_orders(recorder, recorder->polls.nr, ROUND_MS));
		if (recorder->job.asked_to_stop || recorder->was_told_to_stop ||
		    !targets_are_alive(recorder))
			return NULL;
		if (polls[POLL_MONITOR].revents)
			return error_new(
				ERROR_OTHER,
				"the monitor process has died, so the recording ends here");
		/*
		 * A ring whose first owner has exited says so for ever, and is read each
		 * round anyway.
		 */
		for (size_t i = POLL_FIRST_RING; i < recorder->polls.nr; i++) {
			if (polls[i].revents & ~POLLIN)
				polls[i].fd = -1;
		}
		now = clock_now();
		/* The program's next command should not have to wait for a round. */
		if (polls[POLL_CONTROL].revents && now - last_round < ROUND_MS * NSEC_PER_MSEC)
			continue;
		last_round = now;
		gather(recorder);
		TRY(record_merge_write(recorder->merge, now - hold));
		kernel_clock_adapt(&recorder->totals.kernel_clock, &recorder->capture,
				   &recorder->events);
		TRY(end_round(recorder, now));
	}
}

static void stop_capture(struct recorder *recorder)
{
	struct capture *capture = &recorder->capture;
	__cleanup_buffer struct buffer counts = {};
	u64 told, untold;

	event_set_disable(&recorder->events);
	monitor_stop(&recorder->monitor);
	pool_close(&capture->pool);
	gather(recorder);
	thread_counts_read(&recorder->counts, &counts);
	record_merge_add_all(recorder->merge, &counts);
	event_set_close(&recorder->events, capture);

	told = recorder->totals.lost - recorder->lost_outside_rings;
	untold = capture->counters->kernel_lost - min(told, capture->counters->kernel_lost);
	/* In a guest, a clock's count also grows while every ring has room. */
	if (capture->counters->ring_was_full)
		add_lost(recorder, untold);
	else if (untold)
		log_verbose("the kernel counts %" PRIu64
			    " samples as missed, though no ring was full",
			    untold);
}

static struct error *finish_recording(struct recorder *recorder)
{
	struct capture_totals *totals = &recorder->totals;

	/* A switch of files has failed half-way. */
	if (!recorder->series.writer)
		return NULL;
	TRY(record_merge_write(recorder->merge, UINT64_MAX));
	if (file_series_is_full(&recorder->series))
		log_warning("the recording has reached --max-size, and ends here");
	/*
	 * The agent also takes snapshots that no sample needs, and the workload can alter
	 * the count.
	 */
	totals->lost_states =
		min(totals->lost_states,
		    totals->user_samples - min(totals->joined_samples, totals->user_samples));
	/* Lost samples are told of as such, and would explain any shortfall. */
	if (!totals->lost && !totals->switches.starts_off && !totals->switches.nr)
		totals->gaps.cpu_time = cpu_time_to_cover(
			&recorder->capture, recorder->options.workload, totals->gaps.sampled_time);
	return finish_file(recorder, false);
}

struct error *recorder_run(struct recorder *recorder)
{
	struct error *err =
		output_file_commit(recorder->options.output) ?: record_until_end(recorder);
	struct error *late;

	stop_capture(recorder);
	late = finish_recording(recorder);
	if (err)
		error_destroy(late);
	return err ?: late;
}

/* The workload may still wait for answers to its commands. */
static void wait_for_workload(struct recorder *recorder)
{
	while (!workload_reap(recorder->options.workload))
		error_destroy(take_orders(recorder, POLL_MONITOR, INT_MAX));
}

void recorder_wait(struct recorder *recorder)
{
	struct workload *workload = recorder->options.workload;

	/* A trailing command only sets how long to record. */
	if (workload->pid && recorder->options.target->kind != TARGET_COMMAND &&
	    !recorder->job.asked_to_stop &&
	    (recorder->was_told_to_stop || !targets_are_alive(recorder))) {
		kill(workload->pid, SIGTERM);
		wait_for_workload(recorder);
		workload->status = 0;
	}
	wait_for_workload(recorder);
}

const struct capture_totals *recorder_totals(const struct recorder *recorder)
{
	return &recorder->totals;
}

u64 recorder_file_size(const struct recorder *recorder)
{
	return file_series_size(&recorder->series);
}
