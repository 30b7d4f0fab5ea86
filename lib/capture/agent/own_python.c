/* The interpreter of the process that the agent is in. */
#include <pthread.h>

#include "lib/capture/agent/agent.h"

static struct python_runtime runtime;
static bool has_runtime; /* which is whole, and stays as it is */
static u8 heard_news;

/*
 * The kernel pins the pages of each span on the far side of such a call, but just copies on the
 * near one. So writing to oneself costs a tenth as much for each span as reading does.
 */
static size_t gather(pid_t tid, const struct iovec *from, size_t count, struct iovec to)
{
	long done = raw_syscall(SYS_process_vm_writev, tid, from, count, &to, 1, 0);

	return max(done, 0);
}

void python_start(const struct python_runtime *found)
{
	static bool is_taken;

	if (!found->is_present || __atomic_exchange_n(&is_taken, true, __ATOMIC_RELAXED))
		return;
	runtime = *found;
	__atomic_store_n(&has_runtime, true, __ATOMIC_RELEASE);
}

static __attribute__((noinline)) void ask_again(void)
{
	struct agent_reply reply;

	if (agent_ask((struct agent_request){ .kind = AGENT_MAY_HAVE_PYTHON }, &reply))
		python_start(&reply.python);
}

static bool has_python(void)
{
	u8 news;

	if (__atomic_load_n(&has_runtime, __ATOMIC_ACQUIRE))
		return true;
	news = *python_news_for(&agent.pool.header->python_news, agent.pid);
	if (news != heard_news && __atomic_exchange_n(&heard_news, news, __ATOMIC_RELAXED) != news)
		ask_again();
	return __atomic_load_n(&has_runtime, __ATOMIC_ACQUIRE);
}

bool python_prepare(pid_t tid, struct python_request *ret)
{
	struct thread_room *room = has_python() ? thread_stacks_room() : NULL;

	if (room)
		*ret = (struct python_request){ &runtime,
						gather,
						tid,
						pthread_self(),
						.thread = &room->python,
						.room = &room->for_python };
	return room;
}
