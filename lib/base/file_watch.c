#include "lib/base/file_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/file_id.h"
#include "lib/base/lock.h"
#include "lib/base/text.h"

enum {
	TAIL_SIZE = 512,
	PAUSE_PER_FILE = 500 * NSEC_PER_USEC, /* between looks at all, to keep them under 1% */
	APPEND_PATIENCE_US = 100000,
};

struct file_watch {
	struct file_watch *next;
	struct stat status;
	int fd;		    /* -1: it is found by its name */
	u8 tail[TAIL_SIZE]; /* tells a file that grew from a larger one that was copied over it */
	char name[];
};

/* A handler for crashes takes it too, and must not hang. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct file_watch *watches;
static _Atomic u64 next_look;
static atomic_bool any_changed;
static char changed_name[PATH_MAX];

static bool read_tail(int fd, off_t size, u8 tail[TAIL_SIZE])
{
	return pread(fd, tail, min(size, TAIL_SIZE), size - min(size, TAIL_SIZE)) >= 0;
}

static bool keeps_its_tail(const struct file_watch *watch)
{
	__cleanup_close int opened =
		watch->fd < 0 ? open(watch->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	u8 tail[TAIL_SIZE] = {};

	return !read_tail(max(watch->fd, opened), watch->status.st_size, tail) ||
	       !memcmp(tail, watch->tail, sizeof(tail));
}

static bool has_changed(const struct file_watch *watch)
{
	const struct stat *then = &watch->status;
	struct stat now;

	for (bool waited = false;; waited = true) {
		if ((watch->fd < 0 ? stat(watch->name, &now) : fstat(watch->fd, &now)) ||
		    now.st_dev != then->st_dev || now.st_ino != then->st_ino)
			return false;
		if (now.st_size != then->st_size)
			return now.st_size < then->st_size || !keeps_its_tail(watch);
		if (!memcmp(&now.st_mtim, &then->st_mtim, sizeof(now.st_mtim)))
			return false;
		if (waited)
			return true;
		/* A write that appends sets the time before the size. */
		usleep(APPEND_PATIENCE_US);
	}
}

/* With the lock. */
static void note_change(const char *name)
{
	if (!any_changed)
		strncpy(changed_name, name, sizeof(changed_name) - 1);
	any_changed = true;
}

void file_watch_report(const char *name)
{
	LOCK_SCOPE(&lock);

	note_change(name);
}

void file_watch_forget(void)
{
	any_changed = false;
}

/* A path through a process's root or maps goes when that ends, and the file's own does not. */
static const char *lasting_name(const char *name, int fd, char space[PATH_MAX])
{
	char link[sizeof("/proc/self/fd/2147483647")];
	ssize_t size;

	if (!text_starts_with(name, "/proc/"))
		return name;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	size = readlink(link, space, PATH_MAX - 1);
	space[max(size, 0)] = '\0';
	return file_ids_collide(file_id_of_fd(fd), file_id_of_path(space)) ? space : name;
}

struct error *file_watch_create(const char *name, int fd, bool stays_open, struct file_watch **ret)
{
	__cleanup_free struct file_watch *watch = NULL;
	char space[PATH_MAX];

	name = lasting_name(name, fd, space);
	watch = calloc(1, sizeof(*watch) + strlen(name) + 1);
	if (!watch)
		return &error_no_memory;
	if (fstat(fd, &watch->status) ||
	    (watch->status.st_size && !read_tail(fd, watch->status.st_size, watch->tail)))
		return error_system(errno, "cannot read '%s'", name);
	memcpy(watch->name, name, strlen(name) + 1);
	watch->fd = stays_open ? fd : -1;

	LOCK_SCOPE(&lock);
	watch->next = watches;
	*ret = watches = take(watch);
	return NULL;
}

void file_watch_destroy(struct file_watch *watch)
{
	struct file_watch **link = &watches;

	if (!watch)
		return;
	file_watch_poll(watch);
	pthread_mutex_lock(&lock);
	while (*link && *link != watch)
		link = &(*link)->next;
	*link = watch->next;
	pthread_mutex_unlock(&lock);
	free(watch);
}

const char *file_watch_changed(void)
{
	LOCK_SCOPE(&lock);
	u64 pause = 0;

	for (const struct file_watch *watch = watches; watch && !any_changed; watch = watch->next) {
		if (has_changed(watch))
			note_change(watch->name);
		pause += PAUSE_PER_FILE;
	}
	next_look = clock_now() + pause;
	return any_changed ? changed_name : NULL;
}

bool file_watch_poll(const struct file_watch *foremost)
{
	if (!any_changed && foremost && has_changed(foremost))
		file_watch_report(foremost->name);
	return any_changed || (clock_now() >= next_look && file_watch_changed());
}
