#include "lib/symbol/kernel_symbols.h"

#include "lib/base/file.h"
#include "lib/symbol/kallsyms_cache.h"
#include "lib/symbol/store.h"
#include "lib/symbol/text_cursor.h"

#define MAX_KALLSYMS_SIZE (UINT64_C(1) << 30)

struct reference {
	char name[64];
	u64 address; /* 0: unknown */
};

struct kallsyms_copy {
	char *path;
	struct mapped_file file;
};

struct kallsyms_texts {
	bool has_thread;
	pthread_t thread;

	pthread_mutex_t lock; /* guards the rest, and the loading of each kernel */
	VECTOR(struct kallsyms_copy) copies;
	bool has_cached;
	struct buffer cached;
	struct buffer live; /* /proc/kallsyms, once read */
};

struct kernel {
	struct binary *binary;
	struct kallsyms_texts *texts;
	struct reference reference; /* under the binary's lock */

	bool loaded;
	struct error *failure; /* told at the first lookup */
	bool is_running;       /* the recorded kernel is the one that runs here */
	struct kallsyms symbols;
	u64 shift; /* from their addresses to the recording's */
};

struct kallsyms_texts *kallsyms_texts_create(void)
{
	struct kallsyms_texts *texts = calloc(1, sizeof(*texts));

	if (texts)
		pthread_mutex_init(&texts->lock, NULL);
	return texts;
}

void kallsyms_texts_destroy(struct kallsyms_texts *texts)
{
	if (!texts)
		return;
	if (texts->has_thread)
		pthread_join(texts->thread, NULL);
	vector_for_each(copy, &texts->copies) {
		regular_file_unmap(&copy->file);
		free(copy->path);
	}
	vector_deinit(&texts->copies);
	buffer_deinit(&texts->cached);
	buffer_deinit(&texts->live);
	pthread_mutex_destroy(&texts->lock);
	free(texts);
}

struct kernel *kernel_create(struct binary *binary)
{
	struct kernel *kernel = calloc(1, sizeof(*kernel));

	if (kernel) {
		kernel->binary = binary;
		kernel->texts = binary->context->store->kallsyms;
		kernel->symbols = kallsyms_over("", 0);
	}
	return kernel;
}

void kernel_destroy(struct kernel *kernel)
{
	if (kernel)
		error_destroy(kernel->failure);
	free(kernel);
}

void kernel_set_reference(struct kernel *kernel, const char *name, u64 address)
{
	LOCK_SCOPE(&kernel->binary->lock);

	snprintf(kernel->reference.name, sizeof(kernel->reference.name), "%s", name);
	kernel->reference.address = address;
}

static struct error *read_live(struct kallsyms_texts *texts)
{
	return texts->live.size ? NULL : file_read(&texts->live, "/proc/kallsyms");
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

static struct error *use_copy(struct kernel *kernel, const char *path,
			      const struct reference *reference)
{
	struct kallsyms_texts *texts = kernel->texts;
	struct kallsyms_copy *copy = NULL;

	vector_for_each(known, &texts->copies) {
		if (known->path && !strcmp(known->path, path))
			copy = known;
	}
	if (!copy) {
		TRY(vector_append(&texts->copies, (struct kallsyms_copy){ .path = strdup(path) }));
		copy = vector_last(&texts->copies);
	}
	if (!copy->file.bytes.size) {
		regular_file_unmap(&copy->file);
		TRY(regular_file_map(&copy->file, MAX_KALLSYMS_SIZE, "%s", path));
	}
	return use_text(kernel, copy->file.bytes.data, copy->file.bytes.size, reference);
}

/* perf record keeps a copy by build id, which is much quicker to read than /proc/kallsyms. */
static struct error *use_copy_from_perf(struct kernel *kernel, const struct build_id *id,
					const struct reference *reference)
{
	__cleanup_buffer struct buffer path = {};

	buffer_printf(&path, "%s/[kernel.kallsyms]/%s/kallsyms",
		      kernel->binary->context->options.buildid_dir, build_id_text(id).hex);
	return use_copy(kernel, buffer_string(&path), reference);
}

static struct error *use_running_kernel(struct kernel *kernel, const struct reference *reference)
{
	struct kallsyms_texts *texts = kernel->texts;
	bool is_first = !texts->live.size;
	struct error *err;

	if (is_first && !texts->has_cached)
		texts->has_cached = kallsyms_cache_load(&texts->cached);
	if (texts->has_cached)
		return use_text(kernel, texts->cached.data, texts->cached.size, reference);
	TRY(read_live(texts));
	err = use_text(kernel, texts->live.data, texts->live.size, reference);
	if (err)
		return error_advise(
			err,
			"read as root, or run 'sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1'");
	if (is_first)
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
	if (context->options.kallsyms)
		return use_copy(kernel, context->options.kallsyms, reference);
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
	LOCK_SCOPE(&kernel->texts->lock);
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

/* If there is no thread to be had, the first lookup does the work. Later kernels load quickly. */
void kernel_load_in_background(struct kernel *kernel)
{
	struct kallsyms_texts *texts = kernel->texts;

	if (!texts->has_thread)
		texts->has_thread = !pthread_create(&texts->thread, NULL, load_thread, kernel);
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

	LOCK_SCOPE(&kernel->texts->lock);
	TRY(read_live(kernel->texts));
	live = kallsyms_over(kernel->texts->live.data, kernel->texts->live.size);
	return kallsyms_add_module(&live, tag, module->start - start, &module->symbols,
				   &module->arena);
}
