#include "lib/capture/ptrace/sigcont_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "lib/capture/descriptors.h"

static struct error *descriptor_failure(void)
{
	struct error *err = error_system(errno, "cannot open a descriptor");

	return err->errnum == EMFILE ? error_advise(err, "raise 'ulimit -n'") : err;
}

struct error *signal_on_activity(int fd, int signal, int owner_type, pid_t owner)
{
	if (fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ owner_type, owner }) ||
	    fcntl(fd, F_SETSIG, signal) || fcntl(fd, F_SETFL, O_ASYNC))
		return error_system(errno, "cannot have an event signal thread %d", owner);
	return NULL;
}

struct error *sigcont_guard_arm(struct sigcont_guard *guard, pid_t pid)
{
	struct error *err = NULL;

	if (pipe2(guard->ends, O_CLOEXEC))
		return descriptor_failure();
	array_for_each(end, guard->ends) {
		*end = keep_descriptor(*end);
		err = err	       ?:
			      *end < 0 ? descriptor_failure() :
					 signal_on_activity(*end, SIGCONT, F_OWNER_PID, pid);
	}
	if (err)
		sigcont_guard_disarm(guard);
	return err;
}

void sigcont_guard_disarm(struct sigcont_guard *guard)
{
	array_for_each(end, guard->ends)
		fcntl(*end, F_SETFL, 0);
	array_for_each(end, guard->ends)
		close_fd(end);
}

struct error *sigcont_guard_cover(const struct sigcont_guard *guard, int *fd)
{
	/* At exit the kernel releases files from the highest descriptor down. */
	int lowest = max(guard->ends[0], guard->ends[1]) + 1, moved;

	if (*fd >= lowest)
		return NULL;
	moved = keep_descriptor(fcntl(*fd, F_DUPFD_CLOEXEC, lowest));
	if (moved < 0)
		return descriptor_failure();
	close(*fd);
	*fd = moved;
	return NULL;
}
