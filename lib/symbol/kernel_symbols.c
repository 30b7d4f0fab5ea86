#include "lib/symbol/kernel_symbols.h"

#include "lib/base/file.h"
#include "lib/symbol/kallsyms_cache.h"
#include "lib/symbol/text_cursor.h"

#define MAX_KALLSYMS_SIZE (UINT64_C(1) << 30)

struct reference {
	char name[64];
	u64 address; /* 0: unknown */
};

struct kernel {
	struct binary *binary;
	struct reference reference; /* under the binary's lock */
	bool has_thread;
	pthread_t thread;

	pthread_mutex_t lock;
	bool loaded;
	struct error *failure; /* told at the first lookup */
	bool is_running;       /* the recorded kernel is the one that runs here */
	struct mapped_file copy;
	struct buffer cached;
	struct buffer live; /* /proc/kallsyms, once read */
	struct kallsyms symbols;
	u64 shift; /* from their addresses to the recording's */
};

struct kernel *kernel_create(struct binary *binary)
{
	struct kernel *kernel = calloc(1, sizeof(*kernel));

	if (kernel) {
		kernel->binary = binary;
		kernel->symbols = kallsyms_over("", 0);
		pthread_mutex_init(&kernel->lock, NULL);
	}
	return kernel;
}

void kernel_destroy(struct kernel *kernel)
{
	if (!kernel)
		return;
	if (kernel->has_thread)
		pthread_join(kernel->thread, NULL);
	error_destroy(kernel->failure);
	regular_file_unmap(&kernel->copy);
	buffer_deinit(&kernel->cached);
	buffer_deinit(&kernel->live);
	pthread_mutex_destroy(&kernel->lock);
	free(kernel);
}

void kernel_set_reference(struct kernel *kernel, const char *name, u64 address)
{
	LOCK_SCOPE(&kernel->binary->lock);

	snprintf(kernel->reference.name, sizeof(kernel->reference.name), "%s", name);
	kernel->reference.address = address;
}

static struct error *read_live(struct kernel *kernel)
{
	return kernel->live.size ? NULL : file_read(&kernel->live, "/proc/kallsyms");
}

static struct error *use_text(struct kernel *kernel, const void *text, size_t size,
			      const struct reference *reference)
{
	struct kallsyms symbols = kallsyms_over(text, size);
	u64 address =
		kallsyms_address_of(&symbols, reference->name[0] ? reference->name : "_stext");

	if (!address)
		return error_new(ERROR_OTHER, "kallsyms shows no address for the kernel's code");
	kernel->symbols = symbols;
	kernel->shift = reference->name[0] && reference->address ? reference->address - address : 0;
	return NULL;
}

/* perf record keeps a copy by build id, which is much quicker to read than /proc/kallsyms. */
static struct error *use_copy_from_perf(struct kernel *kernel, const struct build_id *id,
					const struct reference *reference)
{
	TRY(regular_file_map(&kernel->copy, MAX_KALLSYMS_SIZE, "%s/[kernel.kallsyms]/%s/kallsyms",
			     kernel->binary->context->options.buildid_dir, build_id_text(id).hex));
	return use_text(kernel, kernel->copy.bytes.data, kernel->copy.bytes.size, reference);
}

static struct error *use_running_kernel(struct kernel *kernel, const struct reference *reference)
{
	struct error *err;

	if (kallsyms_cache_load(&kernel->cached))
		return use_text(kernel, kernel->cached.data, kernel->cached.size, reference);
	TRY(read_live(kernel));
	err = use_text(kernel, kernel->live.data, kernel->live.size, reference);
	if (err)
		return error_advise(
			err,
			"read as root, or run 'sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1'");
	kallsyms_cache_store(&kernel->symbols);
	return NULL;
}

static struct error *load_symbols(struct kernel *kernel, const struct build_id *id,
				  const struct reference *reference)
{
	const struct symbol_context *context = kernel->binary->context;
	struct build_id running = build_id_of_kernel();
	struct error *err;

	kernel->is_running = id->size ? build_ids_equal(id, &running) :
					context->runs_same_release && !*context->options.symfs;
	if (context->options.kallsyms) {
		TRY(regular_file_map(&kernel->copy, MAX_KALLSYMS_SIZE, "%s",
				     context->options.kallsyms));
		return use_text(kernel, kernel->copy.bytes.data, kernel->copy.bytes.size,
				reference);
	}
	/* The copy may be from another boot, so it is of no use without a reference. */
	if (id->size && reference->address) {
		err = use_copy_from_perf(kernel, id, reference);
		if (!err)
			return NULL;
		error_destroy(err);
	}
	if (!kernel->is_running)
		return error_new(
			ERROR_OTHER,
			"the recording is of another kernel; give a copy of its /proc/kallsyms to --kallsyms");
	return use_running_kernel(kernel, reference);
}

void kernel_load(struct kernel *kernel)
{
	LOCK_SCOPE(&kernel->lock);
	struct binary *binary = kernel->binary;
	struct reference reference;
	struct build_id id;

	if (kernel->loaded)
		return;
	kernel->loaded = true;
	pthread_mutex_lock(&binary->lock);
	id = binary->identity.id;
	reference = kernel->reference;
	pthread_mutex_unlock(&binary->lock);
	kernel->failure = load_symbols(kernel, &id, &reference);
}

static void *load_thread(void *kernel)
{
	kernel_load(kernel);
	return NULL;
}

/* If there is no thread to be had, the first lookup does the work. */
void kernel_load_in_background(struct kernel *kernel)
{
	if (!kernel->has_thread)
		kernel->has_thread = !pthread_create(&kernel->thread, NULL, load_thread, kernel);
}

bool kernel_find_symbol(struct kernel *kernel, u64 address, struct raw_symbol *ret)
{
	if (kernel->failure)
		binary_failed(kernel->binary,
			      error_wrap(take(kernel->failure), "no kernel symbols"));
	if (!kallsyms_find(&kernel->symbols, address - kernel->shift, ret))
		return false;
	ret->start += kernel->shift;
	ret->end += kernel->shift;
	return true;
}

/* Where the module is now, from "NAME SIZE USERS DEPENDENCIES STATE 0xADDRESS"; or 0. */
static u64 live_module_start(const char *name)
{
	__cleanup_buffer struct buffer modules = {};
	size_t length = strlen(name);
	struct cursor lines;

	error_destroy(file_read(&modules, "/proc/modules"));
	for (lines = cursor_over(buffer_string(&modules), modules.size); cursor_left(&lines);) {
		struct cursor line = cursor_line(&lines);

		if (cursor_left(&line) <= length || memcmp(line.at, name, length) ||
		    line.at[length] != ' ')
			continue;
		line.at = memmem(line.at, cursor_left(&line), " 0x", 3) ?: line.end;
		return cursor_hex(&line);
	}
	return 0;
}

struct error *kernel_load_module(struct kernel *kernel, struct binary *module)
{
	const struct build_id *id = &module->identity.id;
	const char *tag = module->dso.name;
	struct build_id running;
	struct kallsyms live;
	char name[NAME_MAX];
	u64 start;

	kernel_load(kernel);
	if (module->context->options.kallsyms)
		return kallsyms_add_module(&kernel->symbols, tag, 0, &module->symbols,
					   &module->arena);

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(tag + 1, "]"), tag + 1);
	start = kernel->is_running ? live_module_start(name) : 0;
	if (!start)
		return NULL;
	running = build_id_of_module(name);
	if (id->size && !build_ids_equal(id, &running))
		return error_new(
			ERROR_FORMAT,
			"module '%s' has changed since the recording (build id mismatch); its code stays unnamed",
			name);

	LOCK_SCOPE(&kernel->lock);
	TRY(read_live(kernel));
	live = kallsyms_over(kernel->live.data, kernel->live.size);
	return kallsyms_add_module(&live, tag, module->start - start, &module->symbols,
				   &module->arena);
}
