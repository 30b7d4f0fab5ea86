#include "lib/symbol/search.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdarg.h>

#include "lib/base/clock.h"
#include "lib/base/proc.h"
#include "lib/symbol/debuginfod.h"

#define DELETED " (deleted)"

struct search {
	const struct symbol_options *options;
	struct identity wanted;
	bool needs_proof; /* a file that might be the right one is not enough */
	bool by_checksum; /* for a debug file without a build id */
	u32 checksum;
	size_t min_size;
	struct elf_file *found;
	struct error *failure; /* of the first file that was there but would not do */
};

static bool is_same_inode(const struct inode_id *inode, const struct elf_file *file)
{
	return inode->number == file->status.st_ino &&
	       (!inode->generation || !file->generation || inode->generation == file->generation);
}

static struct error *mismatch(const struct elf_file *file, const char *evidence)
{
	return error_new(ERROR_FORMAT, "'%s' has changed since the recording (%s mismatch)",
			 file->path, evidence);
}

static struct error *check_stamp(const struct file_stamp *stamp, const struct elf_file *file)
{
	if (stamp->size != file->bytes.size || stamp->mtime != nanoseconds_of(file->status.st_mtim))
		return mismatch(file, "size or time");
	if (stamp->digest && stamp->digest != file_stamp_digest(file->bytes))
		return mismatch(file, "content");
	return NULL;
}

static struct error *check_file(const struct search *search, const struct elf_file *file)
{
	const struct identity *wanted = &search->wanted;

	if (file->bytes.size < search->min_size)
		return error_new(ERROR_OTHER, "'%s' tells no more", file->path);
	if (wanted->id.size)
		return build_ids_equal(&wanted->id, &file->id) ? NULL : mismatch(file, "build id");
	if (search->by_checksum)
		return search->checksum == libdeflate_crc32(0, file->bytes.data, file->bytes.size) ?
			       NULL :
			       mismatch(file, "checksum");
	if (wanted->has_stamp)
		return check_stamp(&wanted->stamp, file);
	/* On another device this may be a true copy, and there is no way to tell. */
	if (search->needs_proof ||
	    (wanted->inode.number && wanted->inode.device == file->status.st_dev))
		return is_same_inode(&wanted->inode, file) ? NULL : mismatch(file, "inode");
	return NULL;
}

static __printf(2, 3) void try_path(struct search *search, const char *format, ...)
{
	__cleanup(elf_file_destroy_p) struct elf_file *file = NULL;
	char path[PATH_MAX];
	struct error *err;
	va_list args;

	if (search->found)
		return;
	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	err = elf_file_open(path, &file) ?: check_file(search, file);
	if (!err)
		search->found = take(file);
	else if (!search->failure && err->errnum != ENOENT && err->errnum != ENOTDIR)
		search->failure = take(err);
	error_destroy(err);
}

/* For a guess, whose failure would only confuse. */
#define try_quietly(search, ...)                               \
	do {                                                   \
		struct error *kept_ = take((search)->failure); \
		try_path(search, __VA_ARGS__);                 \
		error_destroy((search)->failure);              \
		(search)->failure = kept_;                     \
	} while (0)

/* @leaf is perf's name for the kind of file: "elf", "debug" or "vdso". */
static void try_cache(struct search *search, const char *leaf)
{
	const struct symbol_options *options = search->options;
	struct build_id_text id = build_id_text(&search->wanted.id);

	if (!search->wanted.id.size)
		return;
	try_quietly(search, "%s/.build-id/%.2s/%s/%s", options->buildid_dir, id.hex, id.hex + 2,
		    leaf);
	if (*options->symfs)
		try_quietly(search, "%s/.debug/.build-id/%.2s/%s/%s", options->symfs, id.hex,
			    id.hex + 2, leaf);
}

/* Some file systems round a copy's time, so without a build id its name is the proof. */
static void try_own_copy(struct search *search)
{
	struct search copy = { search->options, .wanted.id = search->wanted.id,
			       .min_size = search->min_size };
	struct build_id id = identity_cache_id(&search->wanted);

	if (search->found || !id.size)
		return;
	try_quietly(&copy, "%s/" OWN_CACHE_DIR "/%s", search->options->buildid_dir,
		    build_id_text(&id).hex);
	search->found = copy.found;
}

/* strip leaves the build id as it is, and the cache may have the file from before. */
static void try_unstripped_copies(struct search *search, const struct elf_file *stripped)
{
	search->min_size = stripped->bytes.size + 1;
	try_own_copy(search);
	try_cache(search, "elf");
	search->min_size = 0;
}

static void try_debug_root(struct search *search, const char *root)
{
	struct build_id_text id = build_id_text(&search->wanted.id);

	if (search->wanted.id.size)
		try_path(search, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id.hex,
			 id.hex + 2);
}

static void try_debuginfod(struct search *search, enum debuginfod_file kind)
{
	__cleanup_free char *path = NULL;

	if (search->found || !search->options->debuginfod || !search->wanted.id.size)
		return;
	path = debuginfod_fetch(&search->wanted.id, kind);
	if (path)
		try_path(search, "%s", path);
}

static struct error *search_end(struct search *search, struct elf_file **ret)
{
	if (!search->found)
		return search->failure;
	error_destroy(search->failure);
	*ret = search->found;
	return NULL;
}

static int length_without_deleted(const char *path)
{
	size_t length = strlen(path), suffix = strlen(DELETED);

	return length > suffix && !strcmp(path + length - suffix, DELETED) ? length - suffix :
									     length;
}

struct error *search_binary(const struct binary *binary, struct elf_file **ret)
{
	struct search search = { &binary->context->options, binary->identity, .needs_proof = true };
	const char *symfs = search.options->symfs, *path = binary->file;
	int length = length_without_deleted(path);

	if (*path != '/')
		return NULL;
	/* A process that is still there has its own root, and still has a deleted file. */
	if (!*symfs) {
		try_quietly(&search, "/proc/%d/root%s", binary->pid, path);
		try_quietly(&search, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, binary->pid,
			    binary->start, binary->end);
	}
	if (*symfs || !binary->context->runs_same_release)
		search.wanted.inode = (struct inode_id){};
	search.needs_proof = path[length] && !*symfs;
	try_path(&search, "%s%.*s", symfs, length, path);
	if (*symfs && search.wanted.id.size)
		try_path(&search, "%s/%.*s", symfs, length - (int)(basename(path) - path),
			 basename(path));
	try_own_copy(&search);
	try_cache(&search, "elf");
	try_debuginfod(&search, DEBUGINFOD_EXECUTABLE);

	if (!search.found)
		search.failure = error_advise(
			search.failure ?: error_new(ERROR_OTHER, "cannot find '%s%s'", symfs, path),
			"the build-id cache has no copy of the recorded file, so its code stays unnamed unless --symfs has one");
	return search_end(&search, ret);
}

struct error *search_vdso(const struct binary *binary, struct elf_file **ret)
{
	struct search search = { .options = &binary->context->options, .wanted = binary->identity };
	const struct byte_span host = vdso_of_host();
	struct build_id host_id = build_id_of_image(host.data, host.size);
	bool is_64bit = binary->start > UINT32_MAX;

	if (binary->image.size)
		return elf_file_from_image(binary->image, ret);
	if (search.wanted.id.size ? build_ids_equal(&search.wanted.id, &host_id) :
				    host.size && is_64bit && binary->context->runs_same_release)
		return elf_file_from_image(host, ret);
	try_cache(&search, "vdso");
	return search_end(&search, ret);
}

static int directory_length(const char *path)
{
	return basename(path) - path;
}

/* The places in which gdb and perf look. */
struct error *search_debug_file(const struct binary *binary, struct elf_file **ret)
{
	struct search search = { &binary->context->options, .wanted.id = binary->elf->id };
	const char *link = dwelf_elf_gnu_debuglink(binary->elf->elf, &search.checksum);
	const char *symfs = search.options->symfs, *path = binary->file;
	const char *found = binary->elf->path ?: path;
	char root[32];

	if (!link && !search.wanted.id.size)
		return NULL;
	search.by_checksum = link;
	try_debug_root(&search, symfs);
	if (link) {
		if (strcmp(link, basename(path)))
			try_path(&search, "%s%.*s%s", symfs, directory_length(path), path, link);
		if (strcmp(link, basename(found)))
			try_path(&search, "%.*s%s", directory_length(found), found, link);
		try_path(&search, "%s%.*s.debug/%s", symfs, directory_length(path), path, link);
		try_path(&search, "%s/usr/lib/debug%.*s%s", symfs, directory_length(path), path,
			 link);
	}
	try_quietly(&search, "%s%s.debug", symfs, path);
	try_quietly(&search, "%s/usr/lib/debug%s.debug", symfs, path);
	try_quietly(&search, "%s/usr/lib/debug%s", symfs, path);
	try_cache(&search, "debug");
	snprintf(root, sizeof(root), "/proc/%d/root", binary->pid);
	if (*symfs || !strncmp(found, root, strlen(root)))
		try_debug_root(&search, *symfs ? "" : root);
	try_unstripped_copies(&search, binary->elf);
	if (!elf_file_section(binary->elf, ".debug_info").scn)
		try_debuginfod(&search, DEBUGINFOD_DEBUGINFO);

	if (search.failure)
		search.failure = error_wrap(search.failure, "no debug file for '%s'", path);
	return search_end(&search, ret);
}

struct error *search_shared_debug_file(const struct binary *binary, const struct elf_file *from,
				       const char *path, const struct build_id *id,
				       struct elf_file **ret)
{
	struct search search = { &binary->context->options, .wanted.id = *id };
	__cleanup_free char *real = from->path ? realpath(from->path, NULL) : NULL;

	try_debug_root(&search, search.options->symfs);
	if (*path == '/') {
		try_path(&search, "%s%s", search.options->symfs, path);
		try_path(&search, "%s", path);
	} else if (real) {
		try_path(&search, "%.*s%s", directory_length(real), real, path);
	}
	try_debuginfod(&search, DEBUGINFOD_DEBUGINFO);
	if (!search.found && !search.failure)
		return error_new(ERROR_OTHER, "cannot find '%s', which holds part of it", path);
	return search_end(&search, ret);
}
