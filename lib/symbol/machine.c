#include <sys/utsname.h>

#include "lib/base/log.h"
#include "lib/symbol/debuginfod.h"
#include "lib/symbol/kernel_symbols.h"
#include "lib/symbol/machine_private.h"
#include "lib/symbol/stack_ends.h"

enum {
	MAX_BINARY_WARNINGS = 5
};

static struct error *check_options(const struct symbol_options *options)
{
	__cleanup_close int fd = -1;
	struct stat status;

	if (options->symfs && (stat(options->symfs, &status) || !S_ISDIR(status.st_mode)))
		return error_new(ERROR_OTHER, "--symfs: '%s' is not a directory", options->symfs);
	if (options->kallsyms)
		TRY(regular_file_open(options->kallsyms, &fd));
	return options->debuginfod ? debuginfod_enable() : NULL;
}

struct error *machine_create(const struct symbol_options *options, struct machine **ret)
{
	__cleanup(machine_destroy_p) struct machine *machine = calloc(1, sizeof(*machine));
	struct symbol_context *context;

	if (!machine)
		return &error_no_memory;
	TRY(check_options(options));
	context = &machine->context;
	build_id_cache_dir(context->default_cache);
	context->options = *options;
	context->options.symfs = options->symfs ?: "";
	context->options.buildid_dir = options->buildid_dir ?: context->default_cache;
	context->arch = &arch_host;
	machine->trees.seed = (u64)arc4random() << 32 | arc4random();
	TRY(binaries_init(&machine->binaries, context));
	*ret = take(machine);
	return NULL;
}

void machine_destroy(struct machine *machine)
{
	if (!machine)
		return;
	binaries_deinit(&machine->binaries);
	thread_map_deinit(&machine->threads);
	process_map_deinit(&machine->processes);
	comm_map_deinit(&machine->comms);
	arena_deinit(&machine->trees.arena);
	arena_deinit(&machine->arena);
	free(machine);
}

void machine_set_system(struct machine *machine, const struct arch *arch,
			const char *kernel_release)
{
	struct utsname host;

	machine->context.arch = arch;
	machine->context.runs_same_release =
		kernel_release && !uname(&host) && !strcmp(kernel_release, host.release);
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

	if (tag == NOTE_VDSO)
		return binaries_set_vdso(&machine->binaries,
					 (struct byte_span){ payload.at, cursor_left(&payload) });
	if (tag != NOTE_FILE_STAMP)
		return NULL;
	identity.size = cursor_u64(&payload);
	identity.mtime = cursor_u64(&payload);
	path = cursor_string(&payload);
	if (payload.overrun)
		return error_new(ERROR_FORMAT, "a file stamp is cut short");
	return binaries_describe(&machine->binaries, path, &identity);
}

void machine_expect_kernel_samples(struct machine *machine)
{
	kernel_load_in_background(machine->context.kernel);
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
	return machine->context.out_of_memory ? &error_no_memory : NULL;
}
