/* A file is the contents, then their seal. One whose seal does not match is simply replaced. */
#include "lib/base/user_cache.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/hash_map.h"
#include "lib/base/regular_file.h"

enum {
	MAX_CACHE_SIZE = 64 << 20
};

static bool is_ours(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_uid == geteuid();
}

/* Under sudo, the home may be somebody else's. */
static bool find_cache(const char *name, char path[PATH_MAX])
{
	const char *chosen = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
	char directory[PATH_MAX] = "";

	if (chosen && *chosen == '/') {
		snprintf(directory, PATH_MAX, "%s", chosen);
	} else if (home && is_ours(home)) {
		snprintf(directory, PATH_MAX, "%s/.cache", home);
		mkdir(directory, 0700);
	}
	return is_ours(directory) &&
	       snprintf(path, PATH_MAX, "%s/xperf-%s", directory, name) < PATH_MAX;
}

static u64 seal_of(const void *contents, size_t size, u64 key)
{
	return hash_combine(hash_bytes(contents, size), key);
}

/* Read rather than mapped, so that it cannot change once it has been checked. */
bool user_cache_load(const char *name, u64 key, struct buffer *contents)
{
	__cleanup_close int fd = -1;
	char path[PATH_MAX];
	struct stat status;
	u64 seal;

	if (find_cache(name, path))
		error_destroy(regular_file_open(path, &fd));
	if (fd < 0 || fstat(fd, &status) || status.st_size < (off_t)sizeof(seal) ||
	    status.st_size > MAX_CACHE_SIZE || !buffer_reserve(contents, status.st_size) ||
	    read(fd, contents->data, status.st_size) != status.st_size)
		return false;
	contents->size = status.st_size - sizeof(seal);
	seal = seal_of(contents->data, contents->size, key);
	return !memcmp(contents->data + contents->size, &seal, sizeof(seal));
}

/* Each writer has a file of its own, yet none that is killed leaves a temporary name behind. */
void user_cache_store(const char *name, u64 key, struct byte_span contents)
{
	const u64 seal = seal_of(contents.data, contents.size, key);
	__cleanup_close int fd = -1;
	char path[PATH_MAX];
	struct rlimit limit;

	/* A write past ulimit -f would kill xperf. */
	if (getrlimit(RLIMIT_FSIZE, &limit) ||
	    contents.size + sizeof(seal) > min(limit.rlim_cur, MAX_CACHE_SIZE) ||
	    !find_cache(name, path))
		return;
	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0 && (file_write_all(fd, contents.data, contents.size) ||
			file_write_all(fd, &seal, sizeof(seal))))
		unlink(path);
}
