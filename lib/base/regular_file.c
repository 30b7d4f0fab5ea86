#include "lib/base/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct error *regular_file_open(const char *path, int *ret_fd)
{
	struct stat status;

	if (stat(path, &status))
		return error_system(errno, "cannot open '%s'", path);
	if (!S_ISREG(status.st_mode))
		return error_new(ERROR_FORMAT, "'%s' is not a regular file", path);
	*ret_fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return *ret_fd < 0 ? error_system(errno, "cannot open '%s'", path) : NULL;
}

struct error *regular_file_map(struct mapped_file *ret, u64 limit, const char *path_format, ...)
{
	__cleanup_close int fd = -1;
	char path[PATH_MAX];
	struct stat status;
	va_list args;
	struct file_watch *watch;
	void *bytes;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);

	TRY(regular_file_open(path, &fd));
	if (fstat(fd, &status))
		return error_system(errno, "cannot read '%s'", path);
	if ((u64)status.st_size > limit)
		return error_new(ERROR_FORMAT, "'%s' is larger than the limit of %" PRIu64 " MiB",
				 path, limit >> 20);
	TRY(file_watch_create(path, fd, false, &watch));
	bytes = status.st_size ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
	if (bytes == MAP_FAILED) {
		struct error *err = error_system(errno, "cannot read '%s'", path);

		file_watch_destroy(watch);
		return err;
	}
	*ret = (struct mapped_file){ { bytes, status.st_size }, watch };
	return NULL;
}

void regular_file_unmap(struct mapped_file *file)
{
	file_watch_destroy(file->watch);
	if (file->bytes.size)
		munmap((void *)file->bytes.data, file->bytes.size);
	*file = (struct mapped_file){};
}
