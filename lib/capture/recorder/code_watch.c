#include "lib/capture/recorder/code_watch.h"

#include <errno.h>
#include <signal.h>

#include "lib/base/log.h"
#include "lib/capture/capture.h"
#include "lib/perf/map_name.h"

enum {
	/* As vm.max_map_count. No record tells of munmap(), so they could grow for ever. */
	MAX_MAPS = 1 << 16,
	MIN_SWEEP = 256,
};

struct fork_body {
	s32 pid;
	s32 parent;
};

static void code_space_deinit(struct code_watch *watch, struct code_space *space)
{
	vector_deinit(&space->maps);
	jit_process_deinit(&space->jit, &watch->jit_budget);
}

void code_watch_deinit(struct code_watch *watch)
{
	binary_keeper_deinit(&watch->keeper);
	hash_map_for_each(entry, &watch->spaces)
		code_space_deinit(watch, &entry->value);
	code_spaces_deinit(&watch->spaces);
	seen_files_free(&watch->files);
}

/* EXIT records are of threads, and there are none without perf events. */
static void forget_the_dead(struct code_watch *watch, u64 now)
{
	struct pid_list dead = {};

	hash_map_for_each(entry, &watch->spaces) {
		if (entry->value.last_time + NSEC_PER_SEC < now && kill(entry->key, 0) &&
		    errno == ESRCH && !vector_append(&dead, entry->key))
			code_space_deinit(watch, &entry->value);
	}
	vector_for_each(pid, &dead)
		code_spaces_remove(&watch->spaces, *pid);
	vector_deinit(&dead);
	watch->next_sweep = watch->spaces.nr + max(watch->spaces.nr / 2, (size_t)MIN_SWEEP);
}

static struct code_space *get_space(struct code_watch *watch, pid_t pid, u64 time)
{
	struct code_space *space;

	if (watch->spaces.nr >= watch->next_sweep)
		forget_the_dead(watch, time);
	space = code_spaces_get(&watch->spaces, pid);
	if (space)
		space->last_time = time;
	return space;
}

static struct code_space *renew_space(struct code_watch *watch, pid_t pid, u64 time)
{
	struct code_space *space = get_space(watch, pid, time);

	if (space)
		code_space_deinit(watch, space);
	return space;
}

static void follow_fork(struct code_watch *watch, const struct fork_body *fork, u64 time)
{
	struct code_space *child = renew_space(watch, fork->pid, time);
	const struct code_space *parent = code_spaces_find(&watch->spaces, fork->parent);

	if (!child || !parent)
		return;
	vector_for_each(map, &parent->maps)
		error_destroy(vector_append(&child->maps, *map));
}

static void follow_mmap(struct code_watch *watch, const struct mmap2_body *map,
			struct seen_file *file, u64 time)
{
	struct address_range range = { map->start, map->start + map->size, NULL };
	struct code_space *space = get_space(watch, map->pid, time);

	if (!map_is_anonymous((const char *)(map + 1), file && file->has_own_id)) {
		if (!file)
			return;
		range.value = file;
	}
	if (space && space->maps.nr < MAX_MAPS)
		error_destroy(address_ranges_set(&space->maps, range));
}

void code_watch_record(struct code_watch *watch, const struct record_header *record,
		       struct seen_file *file)
{
	const struct record_trailer *trailer = record_trailer(record);
	const struct fork_body *fork = (const void *)(record + 1);

	if (record->type == PERF_RECORD_MMAP2)
		follow_mmap(watch, (const void *)(record + 1), file, trailer->time);
	else if (record->type == PERF_RECORD_FORK && fork->pid != fork->parent)
		follow_fork(watch, fork, trailer->time);
	else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		renew_space(watch, trailer->pid, trailer->time);
}

/*
 * Not before it is needed: most of a program's libraries never are, and an open file would keep
 * the program from unmounting its disk.
 */
static void keep_binary(struct code_watch *watch, pid_t pid, const struct address_range *map)
{
	struct seen_file *file = map ? map->value : NULL;
	int fd;

	if (!file || file->is_kept || !watch->keeps_binaries)
		return;
	file->is_kept = true;
	fd = seen_file_open(file, pid, map->start, map->end);
	if (fd >= 0)
		binary_keeper_add(&watch->keeper, file, fd);
	else
		log_verbose("no copy of '%s': it is gone", file->name);
}

static bool save_code_at(struct code_watch *watch, struct code_space *space,
			 const struct sample *sample, u64 address, struct buffer *pokes)
{
	const struct address_range *map = address_ranges_find(&space->maps, address);

	if (map && !map->value)
		jit_capture(&space->jit, &watch->jit_budget, sample, address, map, pokes);
	keep_binary(watch, sample->pid, map);
	return map;
}

/* A stack can be executable, and has many pointers into itself. */
static inline void save_code_before(struct code_watch *watch, struct code_space *space,
				    const struct sample *sample, u64 word, struct buffer *pokes)
{
	const unaligned_u64 *sp;
	const struct address_range *map;

	if (word - GRANULE_SIZE >= BIT(HOST_ADDRESS_BITS) ||
	    !code_granules_have(&watch->granules, word))
		return;
	sp = sample_regs_value(&sample->user_regs, HOST_SP);
	map = address_ranges_find(&space->maps, word - 1);
	if (map && sp && (*sp < map->start || *sp >= map->end))
		save_code_at(watch, space, sample, word - 1, pokes);
}

/* Only a reader knows which words are return addresses, and needs their code to tell. */
static void save_code_on_stack(struct code_watch *watch, struct code_space *space,
			       const struct sample *sample, struct buffer *pokes)
{
	const size_t step =
		sample->user_regs.abi & PERF_SAMPLE_REGS_ABI_32 ? sizeof(u32) : sizeof(u64);
	const struct stack_words *far = &sample->far_stack;

	for (size_t at = 0; at + sizeof(u64) <= sample->user_stack.size; at += step)
		save_code_before(watch, space, sample,
				 *(const unaligned_u64 *)(sample->user_stack.data + at) &
					 low_bits(8 * step),
				 pokes);
	for (u32 i = 0; i < far->nr; i++)
		save_code_before(watch, space, sample, far->items[i].value, pokes);
}

bool code_watch_sample(struct code_watch *watch, const struct sample *sample, struct buffer *pokes)
{
	struct code_space *space = code_spaces_find(&watch->spaces, sample->pid);
	const unaligned_u64 *user_ip = sample_regs_value(&sample->user_regs, HOST_IP);
	bool is_placed = true;

	if (!space)
		return false;
	space->last_time = sample->time;
	if (sample_in_user_mode(sample))
		is_placed = save_code_at(watch, space, sample, sample->ip, pokes);
	else if (user_ip)
		save_code_at(watch, space, sample, *user_ip, pokes);
	/* The first after a context is where the thread was; the rest lie just after a call. */
	for (u64 i = 1; i < sample->nr_callchain; i++)
		save_code_at(watch, space, sample,
			     sample->callchain[i] - (sample->callchain[i - 1] < PERF_CONTEXT_MAX),
			     pokes);
	save_code_on_stack(watch, space, sample, pokes);
	return is_placed;
}
