#include "lib/base/names.h"

#include <errno.h>

#include "lib/base/buffer.h"

void names_deinit(struct names *names)
{
	vector_for_each(name, names)
		free(*name);
	vector_deinit(names);
}

struct error *names_add(struct names *names, const char *format, ...)
{
	va_list args;
	int length;

	TRY(vector_reserve(names, names->nr + 1));
	va_start(args, format);
	length = vasprintf(&names->items[names->nr], format, args);
	va_end(args);
	names->nr += length >= 0;
	return length >= 0 ? NULL : &error_no_memory;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

struct error *names_in_directory(struct names *names, const char *path_format, ...)
{
	__cleanup_buffer struct buffer path = {};
	__cleanup_closedir DIR *dir = NULL;
	const struct dirent *entry;
	va_list args;

	va_start(args, path_format);
	buffer_vprintf(&path, path_format, args);
	va_end(args);
	TRY(buffer_error(&path));

	dir = opendir(buffer_string(&path));
	if (!dir && (errno == ENOENT || errno == ENOTDIR))
		return NULL;
	if (!dir)
		return error_system(errno, "cannot list '%s'", path.data);
	while ((entry = readdir(dir))) {
		if (entry->d_name[0] != '.')
			TRY(names_add(names, "%s", entry->d_name));
	}
	vector_sort(names, compare_names);
	return NULL;
}
