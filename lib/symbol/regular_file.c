#include "lib/symbol/regular_file.h"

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

struct error *regular_file_map(struct byte_span *ret, u64 limit, const char *path_format, ...)
{
	__cleanup_close int fd = -1;
	char path[PATH_MAX];
	struct stat status;
	va_list args;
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
	bytes = status.st_size ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
	if (bytes == MAP_FAILED)
		return error_system(errno, "cannot read '%s'", path);
	*ret = (struct byte_span){ bytes, status.st_size };
	return NULL;
}

void regular_file_unmap(struct byte_span *bytes)
{
	if (bytes->size)
		munmap((void *)bytes->data, bytes->size);
	*bytes = (struct byte_span){};
}
