/* Threads, processes and their maps, as the records tell them. */
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "lib/perf/item.h"
#include "lib/symbol/machine_private.h"
#include "lib/symbol/name_advice.h"

static struct error *cut_short(const char *type)
{
	return error_new(ERROR_FORMAT, "a %s record is cut short", type);
}

static const char *default_comm(struct machine *machine, s32 tid)
{
	char name[16];

	snprintf(name, sizeof(name), ":%d", tid);
	return store_thread_name(machine->context.store, tid ? name : "swapper");
}

/* This and get_thread() return NULL without memory. */
static struct process *get_process(struct machine *machine, s32 pid)
{
	struct process **process = process_map_get(&machine->processes, pid);
	const char *comm;

	if (!process || *process)
		return process ? *process : NULL;
	comm = default_comm(machine, pid);
	*process =
		comm ? arena_new(&machine->arena, struct process, .pid = pid, .comm = comm) : NULL;
	return *process;
}

/* Valid until the next call. */
static struct thread *get_thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = thread_map_get(&machine->threads, tid);

	if (!thread)
		return NULL;
	/* The kernel gives a pid of -1 to a thread that is on its way out. */
	if (!thread->process || (thread->process->pid != pid && pid != -1))
		thread->process = get_process(machine, pid);
	if (!thread->comm)
		thread->comm = default_comm(machine, tid);
	return thread->process && thread->comm ? thread : NULL;
}

static bool view_is_current(const struct machine *machine, const struct thread *thread)
{
	const struct thread_view *view = thread->view;
	const struct process *process = thread->process;

	return view && view->pid == process->pid && view->comm == thread->comm &&
	       view->process_comm == process->comm && view->user_maps == process->maps &&
	       view->jit == process->jit && view->newest_map == process->newest_map &&
	       view->kernel_maps == machine->kernel_maps;
}

struct error *machine_view(struct machine *machine, s32 pid, s32 tid,
			   const struct thread_view **ret)
{
	struct thread *thread = get_thread(machine, pid, tid);

	if (!thread)
		return &error_no_memory;
	if (!view_is_current(machine, thread)) {
		const struct process *process = thread->process;

		map_tree_share(&machine->trees);
		thread->view =
			arena_new(&machine->arena, struct thread_view, .pid = process->pid,
				  .tid = tid, .comm = thread->comm,
				  .comm_size = strlen(thread->comm), .process_comm = process->comm,
				  .newest_map = process->newest_map, .user_maps = process->maps,
				  .kernel_maps = machine->kernel_maps, .jit = process->jit);
	}
	*ret = thread->view;
	return *ret ? NULL : &error_no_memory;
}

static struct error *renew_jit(struct machine *machine, struct process *process,
			       const char *jitdump)
{
	process->jit = binaries_add_jit(&machine->binaries, process->pid, jitdump);
	if (!process->jit)
		return &error_no_memory;
	process->jit->dso.naming_option = process->naming_option;
	return NULL;
}

/* The old maps stay until replaced: samples in the rest of execve() have the old stack. */
static struct error *apply_exec(struct machine *machine, struct process *process)
{
	process->newest_map = NULL;
	process->naming_option = NULL;
	return process->jit ? renew_jit(machine, process, NULL) : NULL;
}

static struct error *apply_comm(struct machine *machine, u16 misc, struct cursor *body)
{
	s32 pid = cursor_u32(body), tid = cursor_u32(body);
	const char *comm = cursor_string(body);
	struct thread *thread;

	if (body->overrun)
		return cut_short("COMM");
	comm = store_thread_name(machine->context.store, comm);
	thread = comm ? get_thread(machine, pid, tid) : NULL;
	if (!thread)
		return &error_no_memory;
	thread->comm = comm;
	thread->is_named = true;
	if (pid == tid)
		thread->process->comm = comm;
	return misc & PERF_RECORD_MISC_COMM_EXEC ? apply_exec(machine, thread->process) : NULL;
}

static struct error *inherit_maps(struct machine *machine, struct process *child,
				  const struct process *parent)
{
	map_tree_share(&machine->trees);
	child->maps = parent->maps;
	child->newest_map = parent->newest_map;
	child->naming_option = parent->naming_option;
	if (parent->jit) {
		TRY(renew_jit(machine, child, NULL));
		child->jit->parent = parent->jit;
	}
	return NULL;
}

static struct error *apply_fork(struct machine *machine, u16 misc, struct cursor *body)
{
	s32 pid = cursor_u32(body), parent_pid = cursor_u32(body);
	s32 tid = cursor_u32(body), parent_tid = cursor_u32(body);
	struct thread *thread, parent;

	if (body->overrun)
		return cut_short("FORK");
	thread = get_thread(machine, parent_pid, parent_tid);
	if (!thread)
		return &error_no_memory;
	parent = *thread;

	/* The ids may have been used before. */
	thread_map_remove(&machine->threads, tid);
	if (pid == tid && pid != parent_pid)
		process_map_remove(&machine->processes, pid);
	thread = get_thread(machine, pid, tid);
	if (!thread)
		return &error_no_memory;
	if (parent.is_named) {
		thread->comm = parent.comm;
		thread->is_named = true;
	}
	if (pid != tid || pid == parent_pid)
		return NULL;
	thread->process->comm = thread->comm;
	/* This marks a process that was there before the recording; its own maps follow. */
	if (misc & PERF_RECORD_MISC_FORK_EXEC)
		return NULL;
	return inherit_maps(machine, thread->process, parent.process);
}

static struct error *add_kernel_map(struct machine *machine, const struct mapping *mapping,
				    struct binary *binary, u64 time)
{
	struct map *map =
		binary ? arena_new(&machine->arena, struct map, mapping->start, mapping->end,
				   mapping->start, time, &binary->dso, NULL) :
			 NULL;

	return map ? map_tree_insert(&machine->trees, &machine->kernel_maps, map) :
		     &error_no_memory;
}

static void add_file_map(struct process *process, const struct map *map)
{
	process->newest_map = map;
	process->naming_option = process->naming_option ?: jit_naming_option(map->dso);
	if (process->jit)
		process->jit->dso.naming_option = process->naming_option;
}

static struct error *add_user_map(struct machine *machine, const struct mapping *mapping, u64 time)
{
	struct process *process = get_process(machine, mapping->pid);
	struct binary *binary;
	struct map *map;

	if (!process)
		return &error_no_memory;
	/* A compiler maps its jitdump only to leave the path in the recording. */
	if (!fnmatch("jit-[0-9]*.dump", basename(mapping->path), 0))
		return process->jit && process->jit->file ?
			       NULL :
			       renew_jit(machine, process, mapping->path);
	binary = binaries_for_user(&machine->binaries, mapping);
	map = binary ? arena_new(&machine->arena, struct map, mapping->start, mapping->end,
				 mapping->offset, time, &binary->dso, process->newest_map) :
		       NULL;
	if (!map)
		return &error_no_memory;
	if (binary->dso.kind == DSO_VDSO)
		map->offset = 0;
	else if (binary->dso.kind == DSO_JIT && !process->jit)
		TRY(renew_jit(machine, process, NULL));
	else if (binary->dso.kind == DSO_FILE && *mapping->path == '/')
		add_file_map(process, map);
	return map_tree_insert(&machine->trees, &process->maps, map);
}

/* What MMAP2 has more than MMAP. Returns whether the mapping is of code. */
static bool parse_file_id(u16 misc, struct cursor *body, struct mapping *mapping)
{
	u32 protection;

	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const u8 *id = cursor_bytes(body, sizeof(u32) + BUILD_ID_MAX);

		if (id)
			mapping->identity.id = build_id_of_bytes(id + sizeof(u32), id[0]);
	} else {
		u32 major = cursor_u32(body), minor = cursor_u32(body);

		mapping->identity.inode.device = makedev(major, minor);
		mapping->identity.inode.number = cursor_u64(body);
		mapping->identity.inode.generation = cursor_u64(body);
	}
	protection = cursor_u32(body);
	cursor_u32(body);
	return !protection || protection & PROT_EXEC;
}

/* What xperf's recorder has put after the path. */
static void parse_map_item(const struct record_header *record, struct cursor rest,
			   struct identity *identity)
{
	struct cursor payload;
	const char *magic;
	const void *stamp;
	u32 tag;

	cursor_bytes(&rest, (size_t)((const u8 *)record - rest.at) % 8);
	magic = cursor_bytes(&rest, strlen(NOTE_MAGIC));
	if (!magic || memcmp(magic, NOTE_MAGIC, strlen(NOTE_MAGIC)) ||
	    !item_next(&rest, &tag, &payload))
		return;
	if (tag == MAP_BUILD_ID)
		identity->id = build_id_of_bytes(payload.at, cursor_left(&payload));
	stamp = tag == MAP_STAMP ? cursor_bytes(&payload, sizeof(identity->stamp)) : NULL;
	identity->has_stamp = stamp;
	if (stamp)
		memcpy(&identity->stamp, stamp, sizeof(identity->stamp));
}

static struct error *apply_mmap(struct machine *machine, const struct record_header *record,
				struct cursor *body, u64 time)
{
	bool is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	struct mapping mapping = { .pid = cursor_u32(body) };
	u64 size;

	cursor_u32(body);
	mapping.start = cursor_u64(body);
	size = cursor_u64(body);
	mapping.end = mapping.start + min(size, UINT64_MAX - mapping.start);
	mapping.offset = cursor_u64(body);
	if (record->type == PERF_RECORD_MMAP2)
		is_code &= parse_file_id(record->misc, body, &mapping);
	mapping.path = cursor_string(body);
	if (body->overrun)
		return cut_short("MMAP");
	parse_map_item(record, *body, &mapping.identity);

	switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		/* A recorder that may not see kernel addresses writes zeros. */
		if (!size && !mapping.start)
			mapping.end = UINT64_MAX;
		if (mapping.start == mapping.end)
			return NULL;
		return add_kernel_map(machine, &mapping,
				      binaries_for_kernel(&machine->binaries, &mapping), time);
	case PERF_RECORD_MISC_GUEST_KERNEL:
	case PERF_RECORD_MISC_GUEST_USER:
		return NULL;
	default:
		return is_code && mapping.start < mapping.end ?
			       add_user_map(machine, &mapping, time) :
			       NULL;
	}
}

static struct error *apply_ksymbol(struct machine *machine, struct cursor *body, u64 time)
{
	struct mapping mapping = { .start = cursor_u64(body) };
	u16 flags;

	mapping.end = mapping.start + cursor_u32(body);
	cursor_u16(body);
	flags = cursor_u16(body);
	mapping.path = cursor_string(body);
	if (body->overrun)
		return cut_short("KSYMBOL");
	if (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER || mapping.end <= mapping.start)
		return NULL;
	return add_kernel_map(machine, &mapping,
			      binaries_add_kernel_function(&machine->binaries, &mapping), time);
}

/* In user mode only xperf writes these, and the ids that end its records start with the pid. */
static struct error *apply_text_poke(struct machine *machine, u16 misc, struct cursor *body,
				     u64 time)
{
	u64 address = cursor_u64(body);
	size_t old_size = cursor_u16(body), size = cursor_u16(body);
	const u8 *bytes = cursor_bytes(body, old_size + size);
	struct process **process;

	if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
		return NULL;
	cursor_bytes(body, -(2 * sizeof(u16) + old_size + size) % sizeof(u64));
	process = process_map_find(&machine->processes, (s32)cursor_u32(body));
	if (body->overrun)
		return cut_short("TEXT_POKE");
	if (!process || !*process || !(*process)->jit)
		return NULL;
	if (!size)
		return binary_drop_captured((*process)->jit, address, time);
	return binary_add_captured((*process)->jit, address,
				   (struct byte_span){ bytes + old_size, size }, time,
				   misc & POKE_CONTINUES);
}

/* An EXIT changes nothing: a thread is sampled for a while after it. */
struct error *machine_apply(struct machine *machine, const struct record_header *record, u64 time)
{
	struct cursor body = cursor_over(record, record->size);

	cursor_bytes(&body, sizeof(*record));
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return apply_mmap(machine, record, &body, time);
	case PERF_RECORD_COMM:
		return apply_comm(machine, record->misc, &body);
	case PERF_RECORD_FORK:
		return apply_fork(machine, record->misc, &body);
	case PERF_RECORD_KSYMBOL:
		return apply_ksymbol(machine, &body, time);
	case PERF_RECORD_TEXT_POKE:
		return apply_text_poke(machine, record->misc, &body, time);
	default:
		return NULL;
	}
}
