#include "lib/symbol/store.h"

#include "lib/symbol/debuginfod.h"
#include "lib/symbol/kernel_symbols.h"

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

static struct error *add_stand_ins(struct symbol_store *store)
{
	struct symbol_context *context = store_context(store, &arch_host, false);

	if (!context)
		return &error_no_memory;
	store->unknown = store_add_binary(context, DSO_UNKNOWN, "[unknown]", "[unknown]", NULL);
	store->anonymous = store_add_binary(context, DSO_JIT, "//anon", "//anon", NULL);
	store->python = store_add_binary(context, DSO_PYTHON, "[python]", "[python]", NULL);
	if (!store->unknown || !store->anonymous || !store->python)
		return &error_no_memory;
	store->nowhere = binary_locate(store->unknown, 0, 0);
	return store->nowhere ? NULL : &error_no_memory;
}

struct error *symbol_store_create(const struct symbol_options *options, struct symbol_store **ret)
{
	__cleanup(symbol_store_destroy_p) struct symbol_store *store = calloc(1, sizeof(*store));

	if (!store)
		return &error_no_memory;
	TRY(check_options(options));
	build_id_cache_dir(store->default_cache);
	store->options = *options;
	store->options.symfs = options->symfs ?: "";
	store->options.buildid_dir = options->buildid_dir ?: store->default_cache;
	store->kallsyms = kallsyms_texts_create();
	if (!store->kallsyms)
		return &error_no_memory;
	TRY(add_stand_ins(store));
	*ret = take(store);
	return NULL;
}

void symbol_store_destroy(struct symbol_store *store)
{
	if (!store)
		return;
	kallsyms_texts_destroy(store->kallsyms);
	vector_for_each(binary, &store->binaries)
		binary_destroy(*binary);
	vector_deinit(&store->binaries);
	vector_for_each(archive, &store->archives)
		bundle_destroy(*archive);
	vector_deinit(&store->archives);
	offer_map_deinit(&store->offers);
	python_line_map_deinit(&store->python_lines);
	name_map_deinit(&store->names);
	arena_deinit(&store->arena);
	free(store);
}

struct symbol_context *store_context(struct symbol_store *store, const struct arch *arch,
				     bool runs_same_release)
{
	struct symbol_context **link = &store->contexts;

	while (*link && ((*link)->arch != arch || (*link)->runs_same_release != runs_same_release))
		link = &(*link)->next;
	if (!*link)
		*link = arena_new(&store->arena, struct symbol_context, .store = store,
				  .options = store->options, .arch = arch,
				  .runs_same_release = runs_same_release);
	return *link;
}

struct binary *store_add_binary(struct symbol_context *context, enum dso_kind kind,
				const char *name, const char *path, const char *file)
{
	struct binary *binary = binary_create(context, kind, name, path, file);

	if (binary && vector_append(&context->store->binaries, binary)) {
		binary_destroy(binary);
		return NULL;
	}
	return binary;
}

const char *store_thread_name(struct symbol_store *store, const char *raw)
{
	const char **name = name_map_find(&store->names, raw);

	if (name)
		return *name;
	raw = arena_string(&store->arena, raw, strlen(raw));
	name = raw ? name_map_get(&store->names, raw) : NULL;
	if (name)
		*name = name_printable(&store->arena, raw_name_of(raw));
	return name ? *name : NULL;
}

/* An inode counts only where there is nothing better, as copies on other hosts differ in it. */
static bool is_same_file(const struct identity *a, const struct identity *b)
{
	if (!identities_have_same_content(a, b))
		return false;
	return a->id.size || a->stamp.size ||
	       (a->inode.number && !memcmp(&a->inode, &b->inode, sizeof(a->inode)));
}

struct error *store_offer(struct binary *binary)
{
	const struct identity *identity = &binary->identity;
	struct binary **newest;

	if (binary->is_offered || !binary->file || !is_same_file(identity, identity))
		return NULL;
	/* An archive has only those of the kernel's symbols that its own recording needs. */
	if (binary->archive && dso_in_kernel(&binary->dso))
		return NULL;
	newest = offer_map_get(&binary->context->store->offers, binary->file);
	if (!newest)
		return &error_no_memory;
	binary->is_offered = true;
	binary->older_offer = *newest;
	*newest = binary;
	return NULL;
}

struct binary *store_find(const struct symbol_context *context, const char *file,
			  const struct identity *identity, u64 start)
{
	struct binary **newest = offer_map_find(&context->store->offers, file);
	struct binary *binary = newest ? *newest : NULL;

	for (int i = 0; binary && i < MAX_VERSIONS_SEARCHED; i++, binary = binary->older_offer) {
		if (binary->context == context && is_same_file(&binary->identity, identity) &&
		    (!dso_in_kernel(&binary->dso) || binary->start == start))
			return binary;
	}
	return NULL;
}
