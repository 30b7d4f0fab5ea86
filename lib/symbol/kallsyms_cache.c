/* The file is the text, then its seal. One whose seal does not match is simply replaced. */
#include "lib/symbol/kallsyms_cache.h"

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
static bool find_cache(char path[PATH_MAX])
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
	       snprintf(path, PATH_MAX, "%s/xperf-kallsyms", directory) < PATH_MAX;
}

/* Binds @text to this boot, and by the first lines of kallsyms to what this user may see of it. */
static bool make_seal(const void *text, size_t size, u64 *ret)
{
	static const char *const sources[] = { "/proc/sys/kernel/random/boot_id",
					       "/proc/kallsyms" };

	*ret = hash_bytes(text, size);
	array_for_each(source, sources) {
		__cleanup_close int fd = open(*source, O_RDONLY | O_CLOEXEC);
		char start[1024] = {};

		if (fd < 0 || read(fd, start, sizeof(start)) <= 0)
			return false;
		*ret = hash_combine(*ret, hash_bytes(start, sizeof(start)));
	}
	return true;
}

/* Read rather than mapped, so that it cannot change once it has been checked. */
bool kallsyms_cache_load(struct buffer *core)
{
	__cleanup_close int fd = -1;
	char path[PATH_MAX];
	struct stat status;
	u64 seal;

	if (find_cache(path))
		error_destroy(regular_file_open(path, &fd));
	if (fd < 0 || fstat(fd, &status) || status.st_size < (off_t)sizeof(seal) ||
	    status.st_size > MAX_CACHE_SIZE || !buffer_reserve(core, status.st_size) ||
	    read(fd, core->data, status.st_size) != status.st_size)
		return false;
	core->size = status.st_size - sizeof(seal);
	return make_seal(core->data, core->size, &seal) &&
	       !memcmp(core->data + core->size, &seal, sizeof(seal));
}

/* Each writer has a file of its own, yet none that is killed leaves a temporary name behind. */
void kallsyms_cache_store(const struct kallsyms *live)
{
	size_t size = cursor_left(&live->core);
	__cleanup_close int fd = -1;
	char path[PATH_MAX];
	struct rlimit limit;
	u64 seal;

	/* A write past ulimit -f would kill the reader. */
	if (getrlimit(RLIMIT_FSIZE, &limit) ||
	    size + sizeof(seal) > min(limit.rlim_cur, MAX_CACHE_SIZE) || !find_cache(path) ||
	    !make_seal(live->core.at, size, &seal))
		return;
	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0 &&
	    (file_write_all(fd, live->core.at, size) || file_write_all(fd, &seal, sizeof(seal))))
		unlink(path);
}
