#include "lib/symbol/binaries.h"

#include "lib/base/text.h"
#include "lib/perf/map_name.h"
#include "lib/symbol/archived.h"
#include "lib/symbol/kernel_symbols.h"

#define KERNEL_NAME "[kernel.kallsyms]"

static struct binary *use_binary(struct binaries *binaries, struct binary *binary)
{
	return binary && !vector_append(&binaries->all, binary) ? binary : NULL;
}

static struct binary *add_binary(struct binaries *binaries, enum dso_kind kind, const char *name,
				 const char *path, const char *file)
{
	struct binary *binary = store_add_binary(binaries->context, kind, name, path, file);

	if (!binary)
		return NULL;
	binary->archive = binaries->archive;
	if (kind == DSO_MODULE)
		binary->kernel = binaries->kernel->kernel;
	return use_binary(binaries, binary);
}

struct error *binaries_init(struct binaries *binaries, struct symbol_context *context)
{
	struct binary *kernel;

	binaries->context = context;
	binaries->unknown = context->store->unknown;
	kernel = add_binary(binaries, DSO_KERNEL, KERNEL_NAME, KERNEL_NAME, KERNEL_NAME);
	binaries->kernel = kernel;
	if (kernel)
		kernel->kernel = kernel_create(kernel);
	return kernel && kernel->kernel ? NULL : &error_no_memory;
}

static void forget_paths(struct binaries *binaries)
{
	known_paths_deinit(&binaries->paths);
	arena_deinit(&binaries->arena);
	binaries->vdso = (struct byte_span){};
}

struct error *binaries_finish(struct binaries *binaries)
{
	forget_paths(binaries);
	vector_for_each(binary, &binaries->all)
		TRY(store_offer(*binary));
	return NULL;
}

void binaries_deinit(struct binaries *binaries)
{
	forget_paths(binaries);
	vector_deinit(&binaries->all);
	vector_for_each(jit, &binaries->jits)
		binary_destroy(*jit);
	vector_deinit(&binaries->jits);
}

static struct known_path *get_path(struct binaries *binaries, const char *path)
{
	struct known_path *known = known_paths_find(&binaries->paths, path);

	if (known)
		return known;
	path = arena_string(&binaries->arena, path, strlen(path));
	return path ? known_paths_get(&binaries->paths, path) : NULL;
}

static void set_content(struct binary *binary, struct identity identity)
{
	LOCK_SCOPE(&binary->lock);

	identity.inode = binary->identity.inode;
	if (!binary->is_offered)
		binary->identity = identity;
}

/* It is of the version mapped last if that awaits one, and otherwise of the next. */
struct error *binaries_describe(struct binaries *binaries, const char *path,
				const struct identity *identity)
{
	struct known_path *known;
	struct version *last;

	if (text_starts_with(path, KERNEL_NAME) || text_starts_with(basename(path), "vmlinux")) {
		set_content(binaries->kernel, *identity);
		return NULL;
	}
	known = get_path(binaries, path);
	if (!known)
		return &error_no_memory;
	last = known->versions;
	if (last && !last->is_described) {
		set_content(last->binary, *identity);
		last->is_described = true;
	}
	known->told = *identity;
	known->is_fresh = !last || !identities_have_same_content(&last->binary->identity, identity);
	return NULL;
}

static struct error *set_image(struct binary *binary, struct byte_span image)
{
	LOCK_SCOPE(&binary->lock);

	if (binary->image.size || !image.size)
		return NULL;
	image.data = arena_copy(&binary->arena, image.data, image.size);
	if (!image.data)
		return &error_no_memory;
	binary->image = image;
	return NULL;
}

struct error *binaries_set_vdso(struct binaries *binaries, struct byte_span image)
{
	const struct known_path *known = known_paths_find(&binaries->paths, "[vdso]");

	image.data = arena_copy(&binaries->arena, image.data, image.size);
	if (!image.data)
		return &error_no_memory;
	binaries->vdso = image;
	return known && known->versions ? set_image(known->versions->binary, image) : NULL;
}

static bool is_version_of(const struct version *version, const struct known_path *known,
			  const struct mapping *mapping)
{
	const struct inode_id *a = &version->inode, *b = &mapping->identity.inode;
	const struct binary *binary = version->binary;

	if (binary->dso.kind == DSO_MODULE)
		return binary->start == mapping->start;
	if (identity_has_content(&mapping->identity))
		return identities_have_same_content(&binary->identity, &mapping->identity);
	if (known->is_fresh && !identities_have_same_content(&binary->identity, &known->told))
		return false;
	/* Maps that were read from /proc have no generation, and MMAP records no inode. */
	return !a->number || !b->number ||
	       (a->number == b->number && a->device == b->device &&
		(a->generation == b->generation || !a->generation || !b->generation));
}

/* Moves it to the front. */
static struct version *find_version(struct known_path *known, const struct mapping *mapping)
{
	struct version **link = &known->versions;

	for (int i = 0; *link && i < MAX_VERSIONS_SEARCHED; i++, link = &(*link)->older) {
		struct version *version = *link;

		if (is_version_of(version, known, mapping)) {
			*link = version->older;
			version->older = known->versions;
			known->versions = version;
			return version;
		}
	}
	return NULL;
}

static u64 size_of_files(const struct binary *binary)
{
	if (binary->archive)
		return archived_size(binary->archive, binary);
	return (binary->elf ? binary->elf->bytes.size : 0) +
	       (binary->debug_file ? binary->debug_file->bytes.size : 0);
}

/* Unless this recording's archive may know more. */
static bool will_do(const struct binaries *binaries, const struct binary *earlier)
{
	if (!earlier || !binaries->archive)
		return earlier;
	return !dso_in_kernel(&earlier->dso) &&
	       archived_size(binaries->archive, earlier) <= size_of_files(earlier);
}

/* The one of an earlier recording, if that had the same file. */
static struct binary *get_binary(struct binaries *binaries, const struct mapping *mapping,
				 struct identity identity, enum dso_kind kind, const char *name)
{
	struct binary *binary;

	identity.inode = mapping->identity.inode;
	binary = store_find(binaries->context, mapping->path, &identity, mapping->start);
	if (will_do(binaries, binary))
		return use_binary(binaries, binary);
	binary = add_binary(binaries, kind, name, mapping->path, mapping->path);
	if (!binary)
		return NULL;
	binary->identity = identity;
	binary->pid = mapping->pid;
	binary->start = mapping->start;
	binary->end = mapping->end;
	return binary;
}

/* Build ids and stamps are filed under @key. */
static struct binary *get_version(struct binaries *binaries, const struct mapping *mapping,
				  const char *key, enum dso_kind kind, const char *name)
{
	struct known_path *known = get_path(binaries, key);
	struct version *version = known ? find_version(known, mapping) : NULL;
	bool is_told = identity_has_content(&mapping->identity);
	struct binary *binary;

	if (!known)
		return NULL;
	if (!version) {
		binary = get_binary(binaries, mapping, is_told ? mapping->identity : known->told,
				    kind, name);
		version = binary ? arena_new(&binaries->arena, struct version, binary,
					     known->versions, mapping->identity.inode,
					     is_told || known->is_fresh) :
				   NULL;
		if (!version || (!strcmp(key, "[vdso]") && set_image(binary, binaries->vdso)))
			return NULL;
		known->versions = version;
	}
	known->is_fresh = false;
	return version->binary;
}

static bool is_anonymous(struct binaries *binaries, const struct mapping *mapping)
{
	const struct known_path *known = known_paths_find(&binaries->paths, mapping->path);

	return !*mapping->path ||
	       map_is_anonymous(mapping->path,
				mapping->identity.id.size || (known && known->told.id.size));
}

struct binary *binaries_for_user(struct binaries *binaries, const struct mapping *mapping)
{
	const char *path = mapping->path;

	if (text_starts_with(path, "/memfd:xperf-agent"))
		return get_version(binaries, mapping, path, DSO_AGENT, basename(path));
	if (is_anonymous(binaries, mapping))
		return binaries->context->store->anonymous;
	if (strcmp(path, "[vdso]"))
		return get_version(binaries, mapping, path, DSO_FILE, basename(path));
	return get_version(binaries, mapping, mapping->start > UINT32_MAX ? path : "[vdso32]",
			   DSO_VDSO, path);
}

/* The recordings of one boot share their kernel. */
static struct binary *map_kernel(struct binaries *binaries, const struct mapping *mapping)
{
	struct binary *kernel = binaries->kernel, *earlier;

	if (kernel->is_offered)
		return kernel;
	kernel_set_reference(kernel->kernel, mapping->path + strlen(KERNEL_NAME), mapping->offset);
	if (mapping->identity.id.size)
		set_content(kernel, mapping->identity);
	kernel->start = mapping->offset;
	earlier = store_find(binaries->context, KERNEL_NAME, &kernel->identity, kernel->start);
	if (will_do(binaries, earlier) && use_binary(binaries, earlier))
		binaries->kernel = earlier;
	return binaries->kernel;
}

struct binary *binaries_for_kernel(struct binaries *binaries, const struct mapping *mapping)
{
	const char *file = basename(mapping->path);
	char name[NAME_MAX];

	if (text_starts_with(mapping->path, KERNEL_NAME))
		return map_kernel(binaries, mapping);
	/* Such as the entry trampolines. */
	if (*mapping->path != '/' && *mapping->path != '[')
		return binaries->kernel;

	/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
	file += *file == '[';
	snprintf(name, sizeof(name), "[%.*s]", (int)min(strcspn(file, ".]"), sizeof(name) - 3),
		 file);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return get_version(binaries, mapping, mapping->path, DSO_MODULE, name);
}

struct binary *binaries_add_kernel_function(struct binaries *binaries,
					    const struct mapping *mapping)
{
	const char *name = mapping->path;
	struct binary *binary = add_binary(binaries, DSO_MODULE, name, name, name);

	if (!binary ||
	    symbol_table_add(&binary->symbols, mapping->start, mapping->end,
			     (struct symbol_entry){ .name = binary->file }) ||
	    symbol_table_finish(&binary->symbols))
		return NULL;
	binary->has_symbols = true;
	return binary;
}

struct binary *binaries_add_jit(struct binaries *binaries, s32 pid, const char *jitdump)
{
	char name[32], path[32];
	struct binary *binary;

	snprintf(name, sizeof(name), "[JIT] tid %d", pid);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	binary = binary_create(binaries->context, DSO_JIT, name, path, jitdump);
	if (!binary || vector_append(&binaries->jits, binary)) {
		binary_destroy(binary);
		return NULL;
	}
	binary->archive = binaries->archive;
	binary->pid = pid;
	binary->jit.clock_lead = binaries->clock_lead;
	return use_binary(binaries, binary);
}
