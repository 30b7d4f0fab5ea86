#include "lib/capture/workload/path_search.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int try_directory(const char *directory, size_t length, const char *name, char *path)
{
	struct stat status;
	char *end = path;

	if (length + strlen(name) + 2 > PATH_MAX)
		return ENAMETOOLONG;
	if (length)
		end = stpcpy(mempcpy(path, directory, length), "/");
	stpcpy(end, name);
	if (stat(path, &status) || access(path, X_OK))
		return errno;
	return S_ISREG(status.st_mode) ? 0 : EACCES;
}

int path_search(const char *name, const char *search, char ret[PATH_MAX])
{
	int failure = ENOENT;

	if (!*name || strchr(name, '/'))
		return try_directory("", 0, name, ret);
	for (search = search ?: "/bin:/usr/bin";; search++) {
		size_t length = strcspn(search, ":");
		int errnum = try_directory(search, length, name, ret);

		if (!errnum)
			return 0;
		if (errnum == EACCES && !access(ret, F_OK))
			failure = EACCES;
		search += length;
		if (!*search)
			return failure;
	}
}
