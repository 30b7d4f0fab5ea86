#include "lib/capture/ptrace/tracee.h"
#include "lib/capture/python/python_find.h"

/* The first samples may come before the dynamic linker has mapped the libraries. */
enum {
	FIRST_LOOKS = 3
};

static size_t gather(pid_t tid, const struct iovec *from, size_t count, struct iovec to)
{
	const ssize_t done = process_vm_readv(tid, &to, 1, from, count, 0);

	return max(done, 0);
}

void traced_pythons_deinit(struct traced_pythons *pythons)
{
	traced_python_map_deinit(&pythons->processes);
	free(pythons->room);
}

bool tracee_prepare_python(struct tracee *tracee, struct tracee_sampler *sampler,
			   struct python_request *ret)
{
	struct traced_pythons *pythons = &sampler->pythons;
	struct traced_python *process = traced_python_map_get(&pythons->processes, tracee->pid);
	const u8 news = *python_news_for(&sampler->capture->counters->python_news, tracee->pid);

	if (!process)
		return false;
	if (!process->runtime.is_present &&
	    (process->nr_looks < FIRST_LOOKS || news != process->heard_news))
		*process = (struct traced_python){ python_find(tracee->tid),
						   min(process->nr_looks + 1, FIRST_LOOKS), news };
	if (!process->runtime.is_present)
		return false;
	tracee->thread_pointer = tracee->thread_pointer ?: host_thread_pointer(tracee->tid);
	pythons->room = pythons->room ?: calloc(1, sizeof(*pythons->room));
	tracee->python = tracee->python ?: calloc(1, sizeof(*tracee->python));
	*ret = (struct python_request){ &process->runtime,
					gather,
					tracee->tid,
					tracee->thread_pointer,
					.thread = tracee->python,
					.room = pythons->room };
	return pythons->room && tracee->python;
}
