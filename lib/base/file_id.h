/* Which file a name leads to, or would create. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "lib/base/util.h"

/* All zeros is no file. */
struct file_id {
	dev_t device;
	ino_t inode;
	mode_t mode;
	/* Of a file that is yet to be made; the rest is then of its directory. */
	char new_name[NAME_MAX + 1];
};

struct file_id file_id_of_path(const char *path);
struct file_id file_id_of_fd(int fd);

/* Whether what is written to one would end up in the other. Never so for /dev/null. */
bool file_ids_collide(struct file_id a, struct file_id b);
