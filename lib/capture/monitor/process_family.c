/*
 * The kernel switches cheaply between two tasks only if they inherited all their
 * events from the same one. So a process that forks shares its signalling events
 * with its children. But these cannot be taken from one process alone, and would
 * kill a child of posix_spawn(), which drops its handlers before it calls exec. At
 * the first such need the family breaks up for good, and each member gets its own.
 */
#include "lib/capture/monitor/path_moves.h"

/* After so many, a random first period is worth more to a child than a cheap switch. */
enum {
	MANY_SHORT_LIVES = 4
};

void family_found(struct path_chooser *chooser, struct watched_process *process)
{
	struct family *family;
	struct error *err;

	if (!process->signalling.nr || process->state != PROCESS_AGENT || process->shares_nothing)
		return;
	/* One with threads forks only to exec, as a rule, and each would need new events twice. */
	if (proc_status_number(process->pid, "Threads") != 1)
		return;
	family = calloc(1, sizeof(*family));
	if (!family)
		return;
	err = event_set_open_threads(&family->events, chooser->capture, process->pid, process->pid,
				     OPEN_INHERIT | OPEN_SIGTRAP);
	if (err) {
		error_destroy(err);
		event_set_close(&family->events, chooser->capture);
		free(family);
		return;
	}
	process_close_events(&chooser->table, process);
	process_join(process, family);
	event_set_enable(&family->events, chooser->capture);
}

static struct family *family_of(struct path_chooser *chooser, pid_t pid)
{
	const struct watched_process *process = process_map_find(&chooser->table.processes, pid);

	return process ? process->family : NULL;
}

bool family_adopt(struct path_chooser *chooser, pid_t child, pid_t parent)
{
	struct family *family = family_of(chooser, parent);
	struct watched_process *process;

	if (family && family_of(chooser, child) != family) {
		process = move_afresh(chooser, child, PROCESS_AGENT);
		if (process)
			process_join(process, family);
	}
	if (family && family->short_lives >= MANY_SHORT_LIVES)
		family_break_up(chooser, parent);
	return family;
}

static bool handles_sigtrap(pid_t pid)
{
	__cleanup_buffer struct buffer status = {};

	return proc_field_number(proc_read(&status, pid, "status"), "SigCgt", 16) &
	       SIGNAL_BIT(SIGTRAP);
}

static void give_own_events(struct path_chooser *chooser, pid_t pid)
{
	struct watched_process *process = move_afresh(chooser, pid, PROCESS_AGENT);
	struct error *err;

	if (!process)
		return;
	process->shares_nothing = process->has_agent = true;
	err = event_set_open_threads(&process->signalling, chooser->capture, pid, 0,
				     OPEN_INHERIT_THREADS | OPEN_SIGTRAP);
	if (err)
		move_to_plain(chooser, pid, err);
	/* Unannounced, it may have become another program. From here on, that ends the events. */
	else if (!handles_sigtrap(pid))
		move_afresh(chooser, pid, PROCESS_EXECED);
	else
		event_set_enable(&process->signalling, chooser->capture);
}

void family_break_up(struct path_chooser *chooser, pid_t pid)
{
	struct family *family = family_of(chooser, pid);
	struct pid_list members = {};

	if (!family)
		return;
	event_set_disable(&family->events);
	hash_map_for_each(entry, &chooser->table.processes) {
		if (entry->value.family == family)
			error_destroy(vector_append(&members, entry->key));
	}
	vector_for_each(member, &members)
		give_own_events(chooser, *member);
	vector_deinit(&members);
}
