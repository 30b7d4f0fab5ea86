/*
 * Burns CPU time under stacks that are known in advance.
 *
 * usage: frames inline|signal|thread|callback|deep|plt|vdso|noreturn|link
 *        frames swap LIBRARY...	runs plugin() of each in turn, unloading the one before
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "budget.h"

#define SECONDS 0.125
#define INLINE static inline __attribute__((always_inline))
#define FRAME __attribute__((noinline, used))
/* Keeps the call before it from becoming a jump. */
#define STAY() asm volatile("")

static volatile unsigned long sink;

INLINE void innermost(void)
{
	unsigned int left = 1000000;

	asm volatile("1: dec %0; jnz 1b" : "+r"(left)); /* the hot line */
}

INLINE void inner(void)
{
	innermost(); /* the call of innermost */
}

static FRAME void spin(void)
{
	for_cpu_seconds(SECONDS)
		inner(); /* the call of inner */
}

static FRAME void middle(void)
{
	spin(); /* the call of spin */
	STAY();
}

static FRAME void handler(int signal)
{
	middle();
	sink = signal;
}

static FRAME void *thread_main(void *result)
{
	middle();
	return result;
}

static FRAME int compare(const void *a, const void *b)
{
	middle();
	return a != b;
}

static FRAME void recurse(int depth)
{
	volatile unsigned char room[100];

	room[0] = 0;
	depth ? recurse(depth - 1) : middle();
	sink = room[0];
}

static FRAME __attribute__((noreturn)) void never_return(void)
{
	middle();
	_exit(0);
}

/* Its return address lies past its end. */
static FRAME void end_in_a_call(void)
{
	never_return();
}

static FRAME void call_library(void)
{
	const char *volatile empty = "";

	for_cpu_seconds(SECONDS)
		for (int i = 0; i < 1000000; i++)
			sink = strlen(empty) + (getenv(empty) != NULL);
}

static FRAME void call_vdso(void)
{
	for_cpu_seconds(SECONDS)
		for (int i = 0; i < 1000000; i++)
			sink = time(NULL);
}

#ifdef __x86_64__
/* Keeps its return address in a register, as on a machine that has one for the purpose. */
void linked_leaf(void);
asm(".pushsection .text\n"
    ".type linked_leaf, @function\n"
    "linked_leaf:\n"
    "	pop %r11\n"
    "	.cfi_startproc simple\n"
    "	.cfi_return_column %r11\n"
    "	.cfi_def_cfa %rsp, 0\n"
    "	.cfi_same_value %r11\n"
    "	mov $1000000, %ecx\n"
    "1:	dec %ecx; jnz 1b\n"
    "	jmp *%r11\n"
    "	.cfi_endproc\n"
    ".size linked_leaf, . - linked_leaf\n"
    ".popsection");
#else
#define linked_leaf inner
#endif

static FRAME void call_linked(void)
{
	for_cpu_seconds(SECONDS)
		linked_leaf();
}

static FRAME int swap(char **libraries)
{
	for (; *libraries; libraries++) {
		void *library = dlopen(*libraries, RTLD_NOW);
		void (*plugin)(void) = library ? dlsym(library, "plugin") : NULL;

		if (!plugin)
			return 1;
		printf("%p\n", plugin);
		plugin();
		dlclose(library);
	}
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "inline";
	pthread_t thread;

	if (!strcmp(mode, "inline")) {
		middle();
	} else if (!strcmp(mode, "signal")) {
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
		raise(SIGUSR1);
	} else if (!strcmp(mode, "thread")) {
		return pthread_create(&thread, NULL, thread_main, NULL) ||
		       pthread_join(thread, NULL);
	} else if (!strcmp(mode, "callback")) {
		qsort(argv, 2, sizeof(*argv), compare);
	} else if (!strcmp(mode, "deep")) {
		recurse(200);
	} else if (!strcmp(mode, "plt")) {
		call_library();
	} else if (!strcmp(mode, "vdso")) {
		call_vdso();
	} else if (!strcmp(mode, "noreturn")) {
		end_in_a_call();
	} else if (!strcmp(mode, "link")) {
		call_linked();
	} else if (strcmp(mode, "swap") || swap(argv + 2)) {
		return 2;
	}
	return 0;
}
