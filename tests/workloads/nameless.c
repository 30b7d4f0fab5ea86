/*
 * Kernels as an assembler makes them, with neither sizes nor unwind rules, and as a JIT does.
 * Each has several hot instructions, so a function that is found too small shows.
 *
 * usage: nameless asm|jit
 *
 * With -DSHIFTED all code moves, and with -DEDITED one kernel is another.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "budget.h"

#ifdef SHIFTED
#define SHIFT ".fill 4096, 1, 0xcc\n"
#else
#define SHIFT ""
#endif

#ifdef EDITED
#define FLOAT_WORK "mulpd"
#else
#define FLOAT_WORK "mulps"
#endif

#define FUNCTION(name) ".p2align 4\n.type " #name ", @function\n" #name ":\n"
#define LOOP(work) "mov $100000, %ecx\n1: .rept 8\n" work " %xmm1, %xmm0\n.endr\ndec %ecx\njnz 1b\n"

/* clang-format off */
__asm__(".text\n" SHIFT FUNCTION(floats) "xorps %xmm0, %xmm0\nxorps %xmm1, %xmm1\n"
	LOOP(FLOAT_WORK) "ret\n"
	FUNCTION(two_exits) LOOP("paddb") "test %edi, %edi\njz 2f\nret\n.p2align 4\n2:"
	LOOP("paddb") "ret\n"
	"end_of_portable:\n"
	FUNCTION(by_table) LOOP("paddw") "lea 2f(%rip), %rax\njmp *%rax\n.p2align 4\n2:"
	LOOP("paddw") "ret\n"
	FUNCTION(outer) LOOP("paddd") "call inner\njmp jumped_to\n"
	FUNCTION(inner) LOOP("psubd") "ret\n"
	FUNCTION(jumped_to) LOOP("paddq") "ret\n");
/* clang-format on */

typedef void kernel_fn(int);

kernel_fn floats, two_exits, by_table, outer;
extern const char end_of_portable[];

__attribute__((noinline)) void run_kernel(kernel_fn *kernel);

void run_kernel(kernel_fn *kernel)
{
	for_cpu_seconds(0.1)
		kernel(0);
}

/* Runs copies of the first two, and prints where they are. */
static int run_as_jit(void)
{
	const char *first = (const char *)floats, *second = (const char *)two_exits;
	char *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	memcpy(memory, first, end_of_portable - first);
	printf("0x%016lx\n0x%016lx\n", (uintptr_t)memory, (uintptr_t)memory + (second - first));
	for (int round = 0; round < 2; round++) {
		run_kernel((kernel_fn *)memory);
		run_kernel((kernel_fn *)(memory + (second - first)));
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "jit"))
		return run_as_jit();
	run_kernel(floats);
	run_kernel(two_exits);
	run_kernel(by_table);
	run_kernel(outer);
	return 0;
}
