#include "lib/capture/monitor/process_table.h"

#include <errno.h>

#include "lib/base/clock.h"

/* A process is looked at soon after each change, then ever less often. */
enum {
	FIRST_CHECK = 1 * NSEC_PER_MSEC,
	SLOWEST_CHECK = 256 * NSEC_PER_MSEC,
	/* A mapping must be known before the recorder writes the samples in it. */
	SLOWEST_MAPS_CHECK = 64 * NSEC_PER_MSEC,
	SHORT_LIFE = 100 * NSEC_PER_MSEC,
};

static u32 path_bit(const struct capture *capture, enum process_state state)
{
	switch (state) {
	case PROCESS_AGENT:
		return BIT(capture->agent_signals == SIGNALS_OF_TIMERS ? CAPTURE_TIMER :
									 CAPTURE_AGENT);
	case PROCESS_TRACED:
		return BIT(CAPTURE_PTRACE);
	case PROCESS_PLAIN:
		return BIT(CAPTURE_PLAIN);
	default:
		return 0;
	}
}

struct watched_process *process_enter(struct process_table *table, pid_t pid,
				      enum process_state state)
{
	struct watched_process *process = process_map_get(&table->processes, pid);
	struct capture_counters *counters = table->capture->counters;

	if (!process)
		return NULL;
	counters->processes += !process->pid;
	counters->paths |= path_bit(table->capture, state);
	process->pid = pid;
	process->state = state;
	process->since = clock_now();
	process->next_check = process->since + FIRST_CHECK;
	table->next_check = min(table->next_check, process->next_check);
	return process;
}

struct error *process_open_plain(struct process_table *table, struct watched_process *process,
				 pid_t tid, enum open_flags flags)
{
	struct error *err;

	if (process->plain.nr || !capture_has_perf_events(table->capture))
		return NULL;
	err = event_set_open_threads(&process->plain, table->capture, process->pid, tid,
				     table->inherit | flags);
	if (tid && !err && !(flags & OPEN_ON_EXEC))
		young_clock_start(&table->young, process->pid, tid, 0);
	event_set_enable(&process->plain, table->capture);
	return err;
}

void process_add_plain_thread(struct process_table *table, struct watched_process *process,
			      pid_t tid)
{
	struct error *err =
		event_set_open_threads(&process->plain, table->capture, process->pid, tid, 0);

	table->capture->counters->unsampled_threads += !!err;
	error_destroy(err);
	event_set_enable(&process->plain, table->capture);
}

void process_join(struct watched_process *process, struct family *family)
{
	process->family = family;
	process->has_agent = true;
	family->members++;
}

static void leave_family(struct process_table *table, struct watched_process *process)
{
	struct family *family = take(process->family);

	family->short_lives += clock_now() - process->since < SHORT_LIFE;
	if (--family->members)
		return;
	event_set_close(&family->events, table->capture);
	free(family);
}

void process_close_events(struct process_table *table, struct watched_process *process)
{
	process->has_agent = false;
	if (process->family)
		leave_family(table, process);
	young_clocks_end(&table->young, process->pid);
	event_set_close(&process->signalling, table->capture);
	event_set_close(&process->plain, table->capture);
}

void process_report_maps(struct process_table *table, struct watched_process *process,
			 bool is_new_program)
{
	__cleanup_buffer struct buffer records = {}, name = {};
	u64 now = clock_now();

	if (capture_has_perf_events(table->capture))
		return;
	if (is_new_program) {
		reported_maps_deinit(&process->maps);
		process->maps_time = now;
		synthesize_name(&records, process->pid, process->pid,
				proc_thread_name(&name, process->pid), now, true);
	}
	/* What is new came at some time since the last look. */
	synthesize_maps(&records, process->pid, process->maps_time, &process->maps);
	process->maps_time = now;
	records_drain(&records, capture_relay, table->capture);
}

static void process_deinit(struct process_table *table, struct watched_process *process)
{
	process_close_events(table, process);
	reported_maps_deinit(&process->maps);
}

/* Events that reach into children outlive the process that they were opened on. */
static bool is_over(const struct process_table *table, const struct watched_process *process)
{
	return !(table->inherit & OPEN_INHERIT && process->plain.nr) &&
	       !proc_is_alive(process->pid, true);
}

u64 process_table_tick(struct process_table *table, u64 now, process_check_fn *check, void *context)
{
	u64 slowest = capture_has_perf_events(table->capture) ? SLOWEST_CHECK : SLOWEST_MAPS_CHECK;
	struct pid_list due = {};

	if (now < table->next_check)
		return table->next_check;
	table->next_check = NO_DEADLINE;
	hash_map_for_each(entry, &table->processes) {
		struct watched_process *process = &entry->value;

		if (process->next_check <= now) {
			error_destroy(vector_append(&due, process->pid));
			process->next_check = now + min(now - process->since, slowest);
		}
		table->next_check =
			min(table->next_check, max(process->next_check, now + FIRST_CHECK));
	}
	vector_for_each(pid, &due) {
		struct watched_process *process = process_map_find(&table->processes, *pid);

		if (is_over(table, process)) {
			process_deinit(table, process);
			process_map_remove(&table->processes, *pid);
		} else {
			process_report_maps(table, process, false);
			check(process, context);
		}
	}
	vector_deinit(&due);
	return table->next_check;
}

void process_table_update_events(struct process_table *table)
{
	hash_map_for_each(entry, &table->processes) {
		const struct watched_process *process = &entry->value;

		event_set_update(&process->signalling, table->capture);
		event_set_update(&process->plain, table->capture);
		if (process->family)
			event_set_update(&process->family->events, table->capture);
	}
	vector_for_each(clock, &table->young)
		event_set_update(&clock->events.set, table->capture);
}

void process_table_clear(struct process_table *table)
{
	hash_map_for_each(entry, &table->processes)
		process_deinit(table, &entry->value);
	process_map_deinit(&table->processes);
	young_clocks_deinit(&table->young);
}
