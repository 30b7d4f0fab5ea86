/*
 * Burns CPU time under frames that no stack dump gets through.
 *
 * usage: far_frames main|thread	frames of 40 KiB and 2 MiB, nearly all untouched
 *        far_frames unmapped		one that reaches below all that the stack has grown to
 *        far_frames guarded		one with a page that cannot be read
 *        far_frames coroutine		one on a stack that ends at such a page
 */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "budget.h"

#define FRAME __attribute__((noinline))
#define KEEP(room) asm volatile("" : : "r"(room) : "memory")

enum {
	PAGE = 4096,
	COROUTINE_STACK = 128 << 10,
};

static FRAME void spin(void)
{
	for_cpu_seconds(0.15) {
		unsigned int left = 1000000;

		asm volatile("1: dec %0; jnz 1b" : "+r"(left));
	}
}

static FRAME void wide(void)
{
	char room[40 << 10];

	spin();
	KEEP(room);
}

static FRAME void *huge(void *result)
{
	char room[2 << 20];

	wide();
	KEEP(room);
	return result;
}

static FRAME void unmapped(void)
{
	char room[1 << 20];
	unsigned int left = 1000000;

	asm volatile("1: dec %0; jnz 1b" : "+r"(left));
	KEEP(room);
}

static FRAME int guarded(void)
{
	char room[PAGE] __attribute__((aligned(PAGE))) = "touched";

	if (mprotect(room, PAGE, PROT_NONE))
		return 1;
	wide();
	return mprotect(room, PAGE, PROT_READ | PROT_WRITE);
}

static int run_coroutine(void)
{
	char *stack = mmap(NULL, COROUTINE_STACK + PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	static ucontext_t caller, coroutine;

	if (stack == MAP_FAILED || mprotect(stack + COROUTINE_STACK, PAGE, PROT_NONE) ||
	    getcontext(&coroutine))
		return 1;
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = COROUTINE_STACK };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, wide, 0);
	return swapcontext(&caller, &coroutine);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "main";
	pthread_attr_t attr;
	pthread_t thread;

	if (!strcmp(mode, "thread"))
		return pthread_attr_init(&attr) || pthread_attr_setstacksize(&attr, 4 << 20) ||
		       pthread_create(&thread, &attr, huge, NULL) || pthread_join(thread, NULL);
	if (!strcmp(mode, "guarded"))
		return guarded();
	if (!strcmp(mode, "coroutine"))
		return run_coroutine();
	if (!strcmp(mode, "unmapped")) {
		for_cpu_seconds(0.15)
			unmapped();
		return 0;
	}
	KEEP(huge(NULL));
	return 0;
}
