#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>

enum {
	READ_SIZE = 16384
};

struct error *file_read(struct buffer *contents, const char *path_format, ...)
{
	__cleanup_close int fd = -1;
	char path[PATH_MAX];
	va_list args;
	char *end;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_system(errno, "cannot open '%s'", path);
	while ((end = buffer_reserve(contents, READ_SIZE))) {
		ssize_t size = TEMP_FAILURE_RETRY(read(fd, end, READ_SIZE));

		if (size < 0)
			return error_system(errno, "cannot read '%s'", path);
		if (!size)
			break;
		contents->size += size;
	}
	return buffer_error(contents);
}

int file_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0)
			return errno;
		done += written;
	}
	return 0;
}
