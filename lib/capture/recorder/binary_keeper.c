#include "lib/capture/recorder/binary_keeper.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include "lib/base/lock.h"
#include "lib/base/log.h"
#include "lib/perf/build_id_cache.h"

enum {
	KEEPER_NICE = 10
};

/* The smallest first, so that a program about to be rebuilt does not wait for a huge library. */
static bool take_request(struct binary_keeper *keeper, struct keep_request *ret)
{
	LOCK_SCOPE(&keeper->lock);
	struct keep_request *next = keeper->waiting.items;

	keeper->is_busy = keeper->waiting.nr;
	if (!keeper->is_busy)
		return false;
	vector_for_each(request, &keeper->waiting)
		next = request->size < next->size ? request : next;
	*ret = *next;
	*next = keeper->waiting.items[--keeper->waiting.nr];
	return true;
}

static void *keep_binaries(void *keeper)
{
	/* On Linux that is for this thread alone. */
	setpriority(PRIO_PROCESS, 0, KEEPER_NICE);
	for (struct keep_request request; take_request(keeper, &request);) {
		const struct seen_file *file = request.file;
		struct error *err = build_id_cache_add(&file->id, file->name, request.fd);

		close(request.fd);
		if (err)
			log_error(LOG_LEVEL_VERBOSE,
				  error_wrap(err, "no copy of '%s'", file->name));
	}
	return NULL;
}

static void join_thread(struct binary_keeper *keeper)
{
	if (keeper->has_thread)
		pthread_join(keeper->thread, NULL);
	keeper->has_thread = false;
}

void binary_keeper_add(struct binary_keeper *keeper, const struct seen_file *file, int fd)
{
	LOCK_SCOPE(&keeper->lock);
	struct stat status;

	if (fstat(fd, &status) ||
	    vector_append(&keeper->waiting, (struct keep_request){ file, fd, status.st_size })) {
		close(fd);
		return;
	}
	if (keeper->is_busy)
		return;
	join_thread(keeper);
	keeper->has_thread = !pthread_create(&keeper->thread, NULL, keep_binaries, keeper);
	keeper->is_busy = keeper->has_thread;
}

void binary_keeper_deinit(struct binary_keeper *keeper)
{
	join_thread(keeper);
	/* Some are left if there was no thread to be had. */
	if (keeper->waiting.nr)
		keep_binaries(keeper);
	vector_deinit(&keeper->waiting);
}
