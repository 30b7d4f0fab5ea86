/*
 * Each thread gets a stack for the agent's handler, since its own may be a small
 * coroutine's. An alternate stack of the program's is used if it is large enough.
 * Above that stack lies the room for what is too large for it.
 */
#include <errno.h>
#include <linux/auxvec.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <threads.h>

#include "lib/capture/agent/agent.h"

enum {
	/* Some handlers of the program's run here too. */
	STACK_SIZE = 256 << 10,
	MAPPING_SIZE = STACK_SIZE + sizeof(struct thread_room),
	/* For the frames of the C library, and of a sanitizer, that start a thread. */
	FIRST_FRAMES_SIZE = 4096,
	HANDLER_STACK_USE = 4608,
	/* After so many in a row, new threads are worth a clock of their own. */
	MANY_YOUNG_DEATHS = 4,
};

/* Passed to a new thread at the top of its signal stack. */
struct thread_start {
	void *(*routine)(void *);
	void *argument;
	u64 believed_blocked;
	pid_t creator;
};

extern void *__libc_stack_end;

static pthread_key_t exit_key;
static size_t guard_size;
static size_t enough_stack;
static u32 young_deaths;
static THREAD_LOCAL u64 programs_top;
static THREAD_LOCAL stack_t own_stack;
static THREAD_LOCAL stack_t programs_stack; /* what it believes while ours is in place */

static u8 *map_stack(void)
{
	long guard = raw_syscall(SYS_mmap, NULL, guard_size + MAPPING_SIZE, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);

	if (guard < 0)
		return NULL;
	raw_syscall(SYS_mprotect, guard, guard_size, PROT_NONE);
	return (u8 *)guard + guard_size;
}

static void unmap_stack(u8 *stack)
{
	raw_syscall(SYS_munmap, stack - guard_size, guard_size + MAPPING_SIZE);
}

static bool is_enough(const stack_t *stack)
{
	return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= enough_stack;
}

static void use_stack(u8 *stack, u64 top)
{
	programs_top = top;
	own_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
	raw_syscall(SYS_sigaltstack, NULL, &programs_stack);
	if (!(programs_stack.ss_flags & SS_DISABLE))
		sigaction_allow_alternate_stack();
	if (!is_enough(&programs_stack))
		raw_syscall(SYS_sigaltstack, &own_stack, NULL);
	pthread_setspecific(exit_key, stack);
}

static void end_thread(void *stack)
{
	stack_t current = {};

	if (agent.has_left)
		return;
	if (sampler_thread_is_young())
		__atomic_fetch_add(&young_deaths, 1, __ATOMIC_RELAXED);
	else
		__atomic_store_n(&young_deaths, 0, __ATOMIC_RELAXED);
	sampler_stop_thread();
	raw_syscall(SYS_sigaltstack, NULL, &current);
	if (current.ss_sp == stack &&
	    raw_syscall(SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL))
		return;
	own_stack.ss_sp = NULL;
	unmap_stack(stack);
}

void thread_stacks_init(void)
{
	u8 *stack;

	guard_size = getauxval(AT_PAGESZ);
	stack = pthread_key_create(&exit_key, end_thread) ? NULL : map_stack();
	if (!stack)
		return;
	enough_stack =
		(getauxval(AT_MINSIGSTKSZ) ?: host_system.signal_frame_size) + HANDLER_STACK_USE;
	use_stack(stack, (u64)__libc_stack_end);
}

static bool ask_pages(u64 first_page, size_t from, size_t nr_pages, u8 *ret)
{
	return !raw_syscall(SYS_mincore, first_page + from * HOST_PAGE_SIZE,
			    (nr_pages - from) * HOST_PAGE_SIZE, ret + from);
}

/* The main thread's stack is mapped only as far down as it was touched. */
static bool find_touched(pid_t tid __maybe_unused, u64 first_page, size_t nr_pages, u8 *ret)
{
	size_t nr_unmapped = 1;

	if (ask_pages(first_page, 0, nr_pages, ret))
		return true;
	for (size_t mapped = nr_pages; nr_unmapped < mapped;) {
		size_t middle = nr_unmapped + (mapped - nr_unmapped) / 2;

		if (ask_pages(first_page, middle, nr_pages, ret))
			mapped = middle;
		else
			nr_unmapped = middle + 1;
	}
	memset(ret, 0, nr_unmapped);
	return nr_unmapped < nr_pages && ask_pages(first_page, nr_unmapped, nr_pages, ret);
}

struct thread_room *thread_stacks_room(void)
{
	return own_stack.ss_sp ? (void *)((u8 *)own_stack.ss_sp + STACK_SIZE) : NULL;
}

void thread_stacks_scan(struct snapshot *snapshot)
{
	struct thread_room *room = thread_stacks_room();

	if (room)
		stack_scan(snapshot, &agent.settings.shape,
			   &(struct stack_scan){ programs_top, &room->for_scan, find_touched });
}

static struct thread_start *start_of(u8 *stack)
{
	return (struct thread_start *)(stack + STACK_SIZE) - 1;
}

static __attribute__((noinline)) void set_up_thread(u8 *stack, u64 believed_blocked, pid_t creator)
{
	u64 top = (u64)__builtin_frame_address(0) + FIRST_FRAMES_SIZE;

	use_stack(stack, min(top, (u64)pthread_self()));
	sigmask_start_thread(believed_blocked);
	sampler_start_thread();
	traps_start_thread();
	if (__atomic_load_n(&young_deaths, __ATOMIC_RELAXED) >= MANY_YOUNG_DEATHS &&
	    agent_is_signalled_by_events())
		agent_tell(AGENT_THREAD_STARTED, creator);
}

/* Ends in a tail call, so that no frame of the agent's stays on the thread's stack. */
static void *start_thread(void *stack)
{
	const struct thread_start *start = start_of(stack);
	void *(*routine)(void *) = start->routine;
	void *argument = start->argument;

	set_up_thread(stack, start->believed_blocked, start->creator);
	return routine(argument);
}

/* The argument for start_thread(), or NULL if the thread has to do without. */
static u8 *prepare_thread(void *routine, void *argument, bool inherits_mask)
{
	u8 *stack;

	/* Threads inherit the events, so those must be there first. */
	agent_start();
	agent_tell_once(AGENT_WILL_CLONE);
	stack = enough_stack && !agent.has_left ? map_stack() : NULL;
	if (stack)
		*start_of(stack) =
			(struct thread_start){ routine, argument,
					       inherits_mask ? sigmask_believed() : 0, own_tid() };
	return stack;
}

/* Came with glibc 2.32. */
__attribute__((weak)) int pthread_attr_getsigmask_np(const pthread_attr_t *, sigset_t *);

static bool has_own_mask(const pthread_attr_t *attr)
{
	sigset_t mask;

	return attr && pthread_attr_getsigmask_np && !pthread_attr_getsigmask_np(attr, &mask);
}

WRAPPER int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *),
			   void *argument)
{
	u8 *stack = prepare_thread(routine, argument, !has_own_mask(attr));
	int errnum = NEXT(pthread_create)(thread, attr, stack ? start_thread : routine,
					  stack ?: argument);

	if (errnum && stack)
		unmap_stack(stack);
	return errnum;
}

/* Its routine returns an int, which the tail call passes on as it would a pointer. */
WRAPPER int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
	u8 *stack = prepare_thread(routine, argument, true);
	int result = NEXT(thrd_create)(thread, stack ? (void *)start_thread : (void *)routine,
				       stack ?: argument);

	if (result != thrd_success && stack)
		unmap_stack(stack);
	return result;
}

WRAPPER int sigaltstack(const stack_t *stack, stack_t *old)
{
	stack_t previous, wanted = stack ? *stack : (stack_t){};
	bool keeps_ours =
		stack && !is_enough(stack) &&
		(stack->ss_flags & SS_DISABLE || stack->ss_size >= host_system.min_signal_stack);

	if (stack && !(stack->ss_flags & SS_DISABLE))
		sigaction_allow_alternate_stack();
	if (!own_stack.ss_sp)
		return NEXT(sigaltstack)(stack, old);
	if (NEXT(sigaltstack)(keeps_ours ? &own_stack : stack, &previous))
		return -1;
	if (old && previous.ss_sp == own_stack.ss_sp) {
		*old = programs_stack;
		old->ss_flags |= old->ss_flags & SS_DISABLE ? 0 : previous.ss_flags & SS_ONSTACK;
	} else if (old) {
		*old = previous;
	}
	if (keeps_ours)
		programs_stack =
			wanted.ss_flags & SS_DISABLE ? (stack_t){ .ss_flags = SS_DISABLE } : wanted;
	return 0;
}
