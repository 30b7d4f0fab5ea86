#include "lib/perf/build_id_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "lib/base/clock.h"
#include "lib/base/hash_map.h"
#include "lib/base/vector.h"

enum {
	CACHE_LIMIT = 1 << 30,
	MAX_COPY_SIZE = CACHE_LIMIT / 2,
	/* What a smaller copy counts for, so that there are never many. */
	MIN_COPY_SIZE = 256 << 10,
	/* The recording may be on the same disk. */
	DISK_RESERVE = 256 << 20,
	NAME_SIZE = 80,
};

struct cache {
	int root;
	int own; /* OWN_CACHE_DIR */
};

struct copy {
	char name[NAME_SIZE];
	u64 size;
	u64 last_use;
};

struct copy_list {
	VECTOR(struct copy);
};

struct build_id build_id_of_stamp(const struct file_stamp *stamp)
{
	XXH128_hash_t hash = XXH3_128bits(stamp, sizeof(*stamp));

	return build_id_of_bytes(&hash, sizeof(hash));
}

static void cache_close(struct cache *cache)
{
	close_fd(&cache->root);
	close_fd(&cache->own);
}

/* Under sudo, what root made in a user's home would lock that user out of the cache. */
static bool belongs_to_a_user(const char *path)
{
	char parent[PATH_MAX];
	struct stat status;

	snprintf(parent, sizeof(parent), "%.*s.", (int)(basename(path) - path), path);
	return (!stat(path, &status) || !stat(parent, &status)) && status.st_uid;
}

/* The directories are private, as the binaries may be. */
static struct error *cache_open(struct cache *cache)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	char path[PATH_MAX];

	build_id_cache_dir(path);
	if (!*path)
		return error_new(ERROR_OTHER, "there is no build-id cache; set PERF_BUILDID_DIR");
	if (!geteuid() && belongs_to_a_user(path))
		return error_new(ERROR_OTHER, "'%s' is another user's; set PERF_BUILDID_DIR", path);
	if (!mkdir(path, 0700) || errno == EEXIST)
		cache->root = open(path, flags);
	if (cache->root >= 0 && (!mkdirat(cache->root, OWN_CACHE_DIR, 0700) || errno == EEXIST))
		cache->own = openat(cache->root, OWN_CACHE_DIR, flags | O_NOFOLLOW);
	return cache->own < 0 ? error_system(errno, "cannot write to '%s'", path) : NULL;
}

static bool make_parents(int root, char *path)
{
	for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdirat(root, path, 0700) && errno != EEXIST)
			return false;
		*slash = '/';
	}
	return true;
}

static void remove_empty_parents(int root, char *path)
{
	for (char *slash; (slash = strrchr(path, '/'));) {
		*slash = '\0';
		if (unlinkat(root, path, AT_REMOVEDIR))
			return;
	}
}

static void format_link(char ret[PATH_MAX], const char *id)
{
	snprintf(ret, PATH_MAX, ".build-id/%.2s/%s", id, id + strnlen(id, 2));
}

/* Unless perf has an entry. A failure only hides the copy from perf. */
static void show_to_perf(const struct cache *cache, const char *id, const char *path)
{
	char link[PATH_MAX], target[PATH_MAX + NAME_SIZE], *entry = target + strlen("../../");

	format_link(link, id);
	if (!faccessat(cache->root, link, F_OK, 0) || strstr(path, "/.."))
		return;
	snprintf(target, sizeof(target), "../..%s/%s/elf", path, id);
	if (!make_parents(cache->root, entry) || linkat(cache->own, id, cache->root, entry, 0))
		return;
	*strrchr(target, '/') = '\0';
	unlinkat(cache->root, link, 0);
	if (!make_parents(cache->root, link) || symlinkat(target, cache->root, link))
		unlinkat(cache->root, strcat(entry, "/elf"), 0);
}

/* perf adds a file, "probes", to each entry that one of its recordings relies on. */
static bool has_only_copy(const struct cache *cache, const char *dir_path, const char *id)
{
	__cleanup_closedir DIR *dir =
		fdopendir(openat(cache->root, dir_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	struct stat copy, shown;
	int count = 0;

	while (dir && readdir(dir))
		count++;
	/* With "." and "..". */
	return count == 3 && !fstatat(cache->own, id, &copy, 0) &&
	       !fstatat(dirfd(dir), "elf", &shown, 0) && copy.st_ino == shown.st_ino;
}

static void hide_from_perf(const struct cache *cache, const char *id)
{
	char link[PATH_MAX], target[PATH_MAX + NAME_SIZE] = "", *entry = target + strlen("../../");

	format_link(link, id);
	if (readlinkat(cache->root, link, target, PATH_MAX) < 0 || !has_only_copy(cache, link, id))
		return;
	unlinkat(cache->root, link, 0);
	unlinkat(cache->root, strcat(entry, "/elf"), 0);
	remove_empty_parents(cache->root, entry);
}

static void evict(const struct cache *cache, const char *name)
{
	hide_from_perf(cache, name);
	unlinkat(cache->own, name, 0);
}

static struct error *list_copies(const struct cache *cache, struct copy_list *copies)
{
	__cleanup_closedir DIR *dir =
		fdopendir(openat(cache->own, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));

	if (!dir)
		return error_system(errno, "cannot list the cache");
	for (struct dirent *entry; (entry = readdir(dir));) {
		struct copy copy = {};
		struct stat status;

		if (!memccpy(copy.name, entry->d_name, '\0', sizeof(copy.name)) ||
		    fstatat(cache->own, copy.name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		copy.size = max(status.st_size, MIN_COPY_SIZE);
		copy.last_use = nanoseconds_of(status.st_atim);
		TRY(vector_append(copies, copy));
	}
	return NULL;
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct copy *a = left, *b = right;

	return compare(b->last_use, a->last_use);
}

static struct error *trim(const struct cache *cache)
{
	struct copy_list copies = {};
	struct error *err = list_copies(cache, &copies);
	u64 total = 0;

	vector_sort(&copies, compare_newest_first);
	vector_for_each(copy, &copies) {
		total += copy->size;
		if (total > CACHE_LIMIT)
			evict(cache, copy->name);
	}
	vector_deinit(&copies);
	return err;
}

static bool has_id(int fd, const struct build_id *id)
{
	struct build_id found = build_id_of_file(fd);

	return build_ids_equal(&found, id);
}

static bool has_stamp_id(int fd, const struct build_id *id)
{
	struct file_stamp stamp = file_stamp_of(fd);
	struct build_id found = build_id_of_stamp(&stamp);

	return build_ids_equal(&found, id);
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

/* strip leaves the build id as it is, so of two files with one id the larger is worth more. */
static bool use_copy(const struct cache *cache, const char *name, off_t size)
{
	__cleanup_close int fd = openat(cache->own, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return false;
	if (fstat(fd, &status) || status.st_size < size || !is_elf(fd)) {
		evict(cache, name);
		return false;
	}
	futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT } });
	return true;
}

static bool is_unchanged(int fd, const struct stat *then)
{
	struct stat now;

	return !fstat(fd, &now) && now.st_size == then->st_size &&
	       nanoseconds_of(now.st_mtim) == nanoseconds_of(then->st_mtim);
}

static struct error *fill_copy(const struct cache *cache, int to, int from,
			       const struct stat *status)
{
	struct statvfs disk;
	off_t done = 0;

	/* It counts at its full size from the start, also for whoever else trims the cache. */
	if (ftruncate(to, status->st_size) || futimens(to, NULL))
		return error_system(errno, "cannot write the copy");
	TRY(trim(cache));
	if (!fstatvfs(to, &disk) && disk.f_blocks &&
	    disk.f_bavail * disk.f_frsize < (u64)status->st_size + DISK_RESERVE)
		return error_new(ERROR_OTHER, "the cache's disk is nearly full");
	if (!ioctl(to, FICLONE, from))
		done = status->st_size;
	while (done < status->st_size) {
		ssize_t size =
			TEMP_FAILURE_RETRY(sendfile(to, from, &done, status->st_size - done));

		if (size <= 0)
			return error_system(size ? errno : ENODATA, "cannot write the copy");
	}
	/* Readers hold the time of the build against that of the source. */
	futimens(to, (struct timespec[]){ { .tv_nsec = UTIME_NOW }, status->st_mtim });
	return is_unchanged(from, status) ? NULL : error_new(ERROR_OTHER, "it is being changed");
}

/*
 * The lock on the partial copy tells other ranks that it is being made, and ends with its maker.
 * Where locks do not work or reach, several write the same bytes to the same places.
 */
static struct error *make_copy(const struct cache *cache, const char *name, int from,
			       const struct stat *status)
{
	__cleanup_close int to = -1;
	char partial[NAME_SIZE];
	struct error *err = NULL;

	snprintf(partial, sizeof(partial), "%s-%" PRIu64 ".part", name, (u64)status->st_size);
	to = openat(cache->own, partial, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (to < 0)
		return error_system(errno, "cannot create the copy");
	if (flock(to, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return NULL;
	/* The previous holder may have finished just now. */
	if (faccessat(cache->own, name, F_OK, 0)) {
		err = fill_copy(cache, to, from, status);
		if (!err && !renameat(cache->own, partial, cache->own, name))
			return NULL;
	}
	unlinkat(cache->own, partial, 0);
	return err;
}

struct error *build_id_cache_add(const struct build_id *id, const char *path, int fd)
{
	__cleanup(cache_close) struct cache cache = { -1, -1 };
	struct build_id_text name = build_id_text(id);
	struct stat status;
	bool is_stamped;

	if (fstat(fd, &status) || !is_elf(fd))
		return error_new(ERROR_FORMAT, "it is no ELF file");
	is_stamped = !has_id(fd, id);
	if (is_stamped && !has_stamp_id(fd, id))
		return error_new(ERROR_OTHER, "it has changed");
	if (status.st_size > MAX_COPY_SIZE)
		return error_new(ERROR_OTHER, "it is larger than %d MiB", MAX_COPY_SIZE >> 20);

	TRY(cache_open(&cache));
	if (!use_copy(&cache, name.hex, status.st_size))
		TRY(make_copy(&cache, name.hex, fd, &status));
	if (!is_stamped && !faccessat(cache.own, name.hex, F_OK, 0))
		show_to_perf(&cache, name.hex, path);
	return NULL;
}
