#include <errno.h>
#include <sys/random.h>
#include <sys/utsname.h>

#include "lib/base/log.h"
#include "lib/symbol/kernel_symbols.h"
#include "lib/symbol/machine_private.h"
#include "lib/symbol/stack_ends.h"

enum {
	MAX_BINARY_WARNINGS = 5
};

struct error *machine_create(struct symbol_store *store, const struct arch *arch,
			     const char *kernel_release, struct machine **ret)
{
	__cleanup(machine_destroy_p) struct machine *machine = calloc(1, sizeof(*machine));
	struct symbol_context *context;
	struct utsname host;

	context = store_context(store, arch,
				kernel_release && !uname(&host) &&
					!strcmp(kernel_release, host.release));
	if (!machine || !context)
		return &error_no_memory;
	machine->context = *context;
	if (getentropy(&machine->trees.seed, sizeof(machine->trees.seed)))
		return error_system(errno, "cannot get a random number");
	TRY(binaries_init(&machine->binaries, context));
	*ret = take(machine);
	return NULL;
}

struct error *machine_set_archive(struct machine *machine, struct bundle *archive)
{
	struct error *err =
		archive ? vector_append(&machine->context.store->archives, archive) : NULL;

	if (err)
		bundle_destroy(archive);
	else
		machine->binaries.archive = machine->binaries.kernel->archive = archive;
	return err;
}

static void forget_threads(struct machine *machine)
{
	thread_map_deinit(&machine->threads);
	process_map_deinit(&machine->processes);
	arena_deinit(&machine->trees.arena);
	arena_deinit(&machine->arena);
}

struct error *machine_finish(struct machine *machine)
{
	forget_threads(machine);
	return binaries_finish(&machine->binaries);
}

void machine_destroy(struct machine *machine)
{
	if (!machine)
		return;
	binaries_deinit(&machine->binaries);
	forget_threads(machine);
	free(machine);
}

struct error *machine_add_build_id(struct machine *machine, const struct record_header *record)
{
	struct cursor cursor = cursor_over(record, record->size);
	const struct build_id_record *entry = cursor_bytes(&cursor, sizeof(*entry));
	const char *path = cursor_string(&cursor);
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct identity identity = {};

	if (cursor.overrun)
		return error_new(ERROR_FORMAT, "a build id record is cut short");
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	identity.id = build_id_of_bytes(entry->id, record->misc & BUILD_ID_HAS_SIZE ? entry->size :
										      BUILD_ID_MAX);
	return binaries_describe(&machine->binaries, path, &identity);
}

struct error *machine_add_note(struct machine *machine, u32 tag, struct cursor payload)
{
	struct identity identity = { .has_stamp = true };
	const char *path;

	if (tag == NOTE_CLOCK_LEAD)
		machine->binaries.clock_lead = cursor_u64(&payload);
	if (tag == NOTE_VDSO)
		return binaries_set_vdso(&machine->binaries,
					 (struct byte_span){ payload.at, cursor_left(&payload) });
	if (tag != NOTE_FILE_STAMP)
		return NULL;
	identity.stamp.size = cursor_u64(&payload);
	identity.stamp.mtime = cursor_u64(&payload);
	path = cursor_string(&payload);
	if (payload.overrun)
		return error_new(ERROR_FORMAT, "a file stamp is cut short");
	return binaries_describe(&machine->binaries, path, &identity);
}

void machine_expect_kernel_samples(struct machine *machine)
{
	if (!machine->binaries.archive)
		kernel_load_in_background(machine->binaries.kernel->kernel);
}

void machine_forget_cut_stacks(struct machine *machine)
{
	array_for_each(count, machine->stack_ends)
		*count = 0;
}

const char *machine_lost_binary(const struct machine *machine)
{
	vector_for_each(binary, &machine->binaries.all) {
		if ((*binary)->dso.kind == DSO_FILE && !(*binary)->elf && (*binary)->problem)
			return (*binary)->problem->message;
	}
	return NULL;
}

static void warn_of_binaries(const struct machine *machine)
{
	size_t nr = 0;

	vector_for_each(binary, &machine->binaries.all)
		if ((*binary)->problem)
			log_message(nr++ < MAX_BINARY_WARNINGS ? LOG_LEVEL_WARNING :
								 LOG_LEVEL_VERBOSE,
				    "%s", (*binary)->problem->message);
	if (nr > MAX_BINARY_WARNINGS)
		log_warning("%zu more binaries are missing, changed or damaged; -v lists them",
			    nr - MAX_BINARY_WARNINGS);
}

struct error *machine_conclude(struct machine *machine)
{
	warn_of_binaries(machine);
	stack_ends_warn(machine->stack_ends);
	return machine->context.store->out_of_memory ? &error_no_memory : NULL;
}
