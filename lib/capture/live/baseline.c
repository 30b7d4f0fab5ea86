#include "lib/capture/live/baseline.h"

#include <errno.h>
#include <sched.h>

#include "lib/base/proc.h"
#include "lib/data/record_write.h"

struct fork_record {
	struct record_header header;
	s32 pid;
	s32 parent_pid;
	s32 tid;
	s32 parent_tid;
} __packed;

/* Also how long after its end a task may still have samples on their way. */
static const u64 SWEEP_INTERVAL = NSEC_PER_SEC;

static void past_task_deinit(struct past_task *task)
{
	buffer_deinit(&task->name);
	code_records_deinit(&task->maps);
	code_records_deinit(&task->jit_code);
}

void baseline_deinit(struct baseline *baseline)
{
	hash_map_for_each(entry, &baseline->tasks)
		past_task_deinit(&entry->value);
	past_tasks_deinit(&baseline->tasks);
	buffer_deinit(&baseline->header);
	buffer_deinit(&baseline->gaps);
	event_index_deinit(&baseline->index);
	recording_deinit(&baseline->recording);
}

/* Without its time it is older than the recording, and a reader keeps it in this order. */
static struct error *keep(const struct baseline *baseline, const struct record_header *record,
			  struct buffer *out)
{
	const struct recorded_event *event = event_index_find(&baseline->index, record);

	buffer_add(out, record, record->size);
	TRY(buffer_error(out));
	if (event && event->time_from_end)
		memset(out->data + out->size - event->time_from_end, 0, sizeof(u64));
	return NULL;
}

static struct error *add_map(struct baseline *baseline, const struct task_record *map)
{
	struct past_task *process = past_tasks_get(&baseline->tasks, map->pid);

	return process ? keep(baseline, &map->header, &process->maps.records) : &error_no_memory;
}

static struct error *add_jit_code(struct baseline *baseline, const struct poke_record *poke)
{
	const size_t ids_at = ALIGN(sizeof(*poke) + poke->old_size + poke->size, sizeof(u64));
	struct past_task *process =
		past_tasks_find(&baseline->tasks, (s32)record_word(&poke->header, ids_at));

	return process ? keep(baseline, &poke->header, &process->jit_code.records) : NULL;
}

static struct error *add_name(struct baseline *baseline, const struct task_record *name)
{
	struct past_task *task = past_tasks_get(&baseline->tasks, name->tid);

	if (!task)
		return &error_no_memory;
	if (name->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		past_task_deinit(task);
	task->name.size = task->gone_since = 0;
	return keep(baseline, &name->header, &task->name);
}

static struct error *inherit(struct buffer *out, const struct buffer *records,
			     const struct fork_record *fork)
{
	buffer_add(out, records->data, records->size);
	records_for_each(header, out) {
		struct task_record *record = (void *)header;

		record->pid = fork->pid;
		record->tid = fork->tid;
		if (record->header.type == PERF_RECORD_COMM)
			record->header.misc &= ~PERF_RECORD_MISC_COMM_EXEC;
	}
	return buffer_error(out);
}

/* The child gets records of its own, as its parent may be forgotten first. */
static struct error *add_fork(struct baseline *baseline, const struct fork_record *fork)
{
	struct past_task *child = past_tasks_get(&baseline->tasks, fork->tid);
	const struct past_task *thread = past_tasks_find(&baseline->tasks, fork->parent_tid);
	const struct past_task *process = past_tasks_find(&baseline->tasks, fork->parent_pid);

	if (!child)
		return &error_no_memory;
	if (child == thread || child == process)
		return NULL;
	past_task_deinit(child);
	*child = (struct past_task){};
	if (thread)
		TRY(inherit(&child->name, &thread->name, fork));
	if (process && fork->pid != fork->parent_pid &&
	    !(fork->header.misc & PERF_RECORD_MISC_FORK_EXEC))
		TRY(inherit(&child->maps.records, &process->maps.records, fork));
	return NULL;
}

/* There may be no end to the programs that are run, and their maps say the same. */
static bool is_of_users_file(const struct build_id_record *record)
{
	return (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER &&
	       *record->path == '/';
}

static struct error *add_description(struct baseline *baseline, const struct record_header *record,
				     size_t size)
{
	struct header_parser parser = { &baseline->recording, .index = &baseline->index };
	struct cursor items = note_items(record), payload;
	struct buffer *out = &baseline->header;
	u32 tag = 0;

	if (!item_next(&items, &tag, &payload) && record->type == RECORD_FINISHED_ROUND)
		return NULL;
	if (record->type == RECORD_BUILD_ID && is_of_users_file((const void *)record))
		return NULL;
	if (record->type == RECORD_ATTR)
		TRY(header_parser_add_record(&parser, record));
	if (tag == NOTE_GAPS) {
		out = &baseline->gaps;
		out->size = 0;
	}
	buffer_add(out, record, size);
	return buffer_error(out);
}

struct error *baseline_add(struct baseline *baseline, const struct record_header *record,
			   size_t size)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return add_map(baseline, (const void *)record);
	case PERF_RECORD_TEXT_POKE:
		return add_jit_code(baseline, (const void *)record);
	case PERF_RECORD_COMM:
		return add_name(baseline, (const void *)record);
	case PERF_RECORD_FORK:
		return add_fork(baseline, (const void *)record);
	default:
		return record->type < RECORD_USER_START ? NULL :
							  add_description(baseline, record, size);
	}
}

/* Not by its EXIT record, which may be lost. This needs no permission. */
static bool has_ended(pid_t id)
{
	return sched_getscheduler(id) < 0 && errno == ESRCH;
}

static void pid_list_deinit(struct pid_list *list)
{
	vector_deinit(list);
}

struct error *baseline_sweep(struct baseline *baseline, u64 now, u64 limit)
{
	__cleanup(pid_list_deinit) struct pid_list forgotten = {};

	if (now - baseline->last_sweep < SWEEP_INTERVAL)
		return NULL;
	baseline->last_sweep = now;
	limit -= min(limit, SWEEP_INTERVAL);
	hash_map_for_each(entry, &baseline->tasks) {
		struct past_task *task = &entry->value;
		const pid_t id = (pid_t)entry->key;

		/* The kernel never ends. */
		if (id <= 0)
			continue;
		if (!task->gone_since && has_ended(id))
			task->gone_since = now;
		if (task->gone_since && task->gone_since < limit)
			TRY(vector_append(&forgotten, id));
		TRY(code_records_tidy(&task->maps, id, now, limit));
		TRY(code_records_tidy(&task->jit_code, id, now, limit));
	}
	vector_for_each(id, &forgotten) {
		past_task_deinit(past_tasks_find(&baseline->tasks, *id));
		past_tasks_remove(&baseline->tasks, *id);
	}
	return NULL;
}

void baseline_write_tasks(const struct baseline *baseline, struct buffer *out)
{
	hash_map_for_each(entry, &baseline->tasks) {
		const struct past_task *task = &entry->value;

		buffer_add(out, task->name.data, task->name.size);
		buffer_add(out, task->maps.records.data, task->maps.records.size);
		buffer_add(out, task->jit_code.records.data, task->jit_code.records.size);
	}
}

void baseline_write(const struct baseline *baseline, struct buffer *out)
{
	buffer_add_string(out, PERF_MAGIC);
	buffer_add_u64(out, sizeof(struct pipe_header));
	buffer_add(out, baseline->header.data, baseline->header.size);
	buffer_add(out, baseline->gaps.data, baseline->gaps.size);
	baseline_write_tasks(baseline, out);
}
