#include "lib/base/file_id.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_LINKS = 40 /* as in the kernel */
};

static struct file_id id_of_status(const struct stat *status)
{
	return (struct file_id){ status->st_dev, status->st_ino, .mode = status->st_mode };
}

/* open() creates a file where its dangling links end. */
static struct file_id id_of_new_file(const char *path)
{
	char current[2 * PATH_MAX], target[PATH_MAX], *name = current;
	struct file_id id = {};
	struct stat status;

	snprintf(current, sizeof(current), "%s", path);
	for (int links = 0; links < MAX_LINKS; links++) {
		ssize_t size = readlink(current, target, sizeof(target));

		name = basename(current);
		if (size <= 0)
			break;
		name = *target == '/' ? current : name;
		snprintf(name, current + sizeof(current) - name, "%.*s", (int)size, target);
	}
	snprintf(target, sizeof(target), "%.*s.", (int)(name - current), current);
	if (!stat(target, &status)) {
		id = id_of_status(&status);
		memcpy(id.new_name, name, strnlen(name, NAME_MAX));
	}
	return id;
}

struct file_id file_id_of_path(const char *path)
{
	struct stat status;

	return stat(path, &status) ? id_of_new_file(path) : id_of_status(&status);
}

struct file_id file_id_of_fd(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? (struct file_id){} : id_of_status(&status);
}

static bool are_same(const struct file_id *a, const struct file_id *b)
{
	return a->device == b->device && a->inode == b->inode && !strcmp(a->new_name, b->new_name);
}

bool file_ids_collide(struct file_id a, struct file_id b)
{
	struct file_id null = file_id_of_path("/dev/null");

	return a.mode && are_same(&a, &b) && !are_same(&a, &null);
}
