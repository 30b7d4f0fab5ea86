/* Code and operands in places where reading them carelessly would fault. */
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

#include "habits.h"

enum {
	PAGE = 4096,
	PASSES = 100000
};

/* 1: vmaskmovps (%rdi), %ymm0, %ymm1; vaddss (%rdi), %xmm1, %xmm2; dec %rsi; jnz 1b; ret */
static const unsigned char loop[] = { 0xc4, 0xe2, 0x7d, 0x2c, 0x0f, 0xc5, 0xf2, 0x58,
				      0x17, 0x48, 0xff, 0xce, 0x75, 0xf2, 0xc3 };

static volatile int done;

/* One page between two that cannot be touched. */
static char *lone_page(void)
{
	char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE);
	return pages + PAGE;
}

static void run_loop_at(char *code, int protection)
{
	char *data = lone_page() + PAGE - sizeof(float);

	memcpy(code, loop, sizeof(loop));
	mprotect(code - (uintptr_t)code % PAGE, PAGE, protection);
	/* A masked load beside such a page takes from 1 to 100 ns, as the CPU has it. */
	for_cpu_seconds(0.1) {
		__asm__ volatile("vzeroall");
		((void (*)(char *, long))code)(data, PASSES);
	}
	puts("done");
}

static void runs_at_the_edges_of_a_page(void)
{
	run_loop_at(lone_page(), PROT_READ | PROT_EXEC);
	run_loop_at(lone_page() + PAGE - sizeof(loop), PROT_READ | PROT_EXEC);
}

static void runs_execute_only_code(void)
{
	uintptr_t own = (uintptr_t)burn;

	run_loop_at(lone_page(), PROT_EXEC);
	mprotect((void *)(own - own % PAGE), PAGE, PROT_EXEC);
	burn(50);
}

static void *flip_protection(void *page)
{
	for (int i = 0; !done; i++)
		mprotect(page, PAGE, i % 2 ? PROT_EXEC : PROT_READ | PROT_EXEC);
	return NULL;
}

static void changes_code_protection_meanwhile(void)
{
	char *code = memcpy(lone_page(), loop, sizeof(loop));
	pthread_t thread;

	mprotect(code, PAGE, PROT_EXEC);
	pthread_create(&thread, NULL, flip_protection, code);
	((void (*)(char *, long))code)(lone_page(), 1000L * PASSES);
	done = 1;
	pthread_join(thread, NULL);
}

int main(__attribute__((unused)) int argc, char **argv)
{
	static const struct habit habits[] = {
		HABIT(runs_at_the_edges_of_a_page),
		HABIT(runs_execute_only_code),
		HABIT(changes_code_protection_meanwhile),
		{},
	};

	return run_habit(habits, argv);
}
