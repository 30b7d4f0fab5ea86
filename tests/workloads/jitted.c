/*
 * Runs a loop from anonymous memory. Its denormals are only ever in a memory operand.
 * With an argument, 15 calls in 16 go to a second copy, which gets none.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "budget.h"

extern const char loop_start[], loop_end[];

__asm__(".pushsection .rodata\n"
	"loop_start:\n"
	"	mov $100000, %eax\n"
	"	vmovups (%rsi), %ymm0\n"
	"	vmovups (%rsi), %ymm1\n"
	"1:	vfmadd231ps (%rdi), %ymm1, %ymm0\n"
	"	dec %eax\n"
	"	jnz 1b\n"
	"	vzeroupper\n"
	"	ret\n"
	"loop_end:\n"
	".popsection");

int main(int argc, char **argv __attribute__((unused)))
{
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void (*ill)(const float *, const float *) = code;
	void (*healthy)(const float *, const float *) = code + 2048;
	unsigned int calls = 0;
	float tiny[8], one[8];

	if (code == MAP_FAILED) {
		perror("mmap");
		return 1;
	}
	memcpy(ill, loop_start, loop_end - loop_start);
	memcpy(healthy, loop_start, loop_end - loop_start);
	for (int i = 0; i < 8; i++) {
		tiny[i] = 1e-41f;
		one[i] = 1;
	}
	for_cpu_seconds(0.25) {
		if (argc > 1 && calls++ % 16)
			healthy(one, one);
		else
			ill(tiny, one);
	}
	return 0;
}
