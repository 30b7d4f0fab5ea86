/*
 * Loops around instructions that are easy to misread, or too new to be read.
 *
 * usage: rare_insns newer|tiles|gather|masked_store|general
 */
#include <signal.h>
#include <stdint.h>
#include <string.h>

#include "budget.h"

static const int32_t indices[8] = { 7, 0, 5, 2, 3, 4, 1, 6 };
static const float values[16] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16 };
static char scratch[1 << 22];

/* RDX says where to go on. */
static void skip_instruction(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)signal, (void)info;
	regs[REG_RIP] = regs[REG_RDX];
}

/* Samples fall just before @insn, so the CPU need not have it. */
#define WAIT_BEFORE(name, insn)                                                            \
	static __attribute__((noinline)) void name(void)                                   \
	{                                                                                  \
		char *to = scratch;                                                        \
		long size = sizeof(scratch);                                               \
		__asm__ volatile(                                                          \
			"vxorps %%xmm3, %%xmm3, %%xmm3; lea 1f(%%rip), %%rdx; rep stosb\n" \
			"vaddss %%xmm3, %%xmm3, %%xmm3; " insn "\n"                        \
			"1: vaddss %%xmm3, %%xmm3, %%xmm3; vzeroupper"                     \
			: "+D"(to), "+c"(size)                                             \
			: "a"(0)                                                           \
			: "rdx", "xmm0", "xmm3", "memory");                                \
	}

WAIT_BEFORE(newer, ".byte 0x62, 0xf5, 0x75, 0x28, 0x58, 0xc2") /* vaddbf16 ymm0, ymm1, ymm2 */
WAIT_BEFORE(tiles, "tdpbssd %%tmm2, %%tmm1, %%tmm0")

#define LOOP(name, setup, body)                                                    \
	static __attribute__((noinline)) void name(void)                           \
	{                                                                          \
		long passes = 100000;                                              \
		__asm__ volatile(setup "\n1: " body "\n"                           \
				       "dec %0; jnz 1b; vzeroupper"                \
				 : "+r"(passes)                                    \
				 : "r"(indices), "r"(values), "r"(scratch)         \
				 : "rax", "xmm0", "xmm1", "xmm2", "memory", "cc"); \
	}

LOOP(gather, "vmovdqu (%1), %%ymm1",
     "vpcmpeqd %%ymm2, %%ymm2, %%ymm2; vgatherdps %%ymm2, (%2,%%ymm1,4), %%ymm0")
LOOP(masked_store, "vmovups (%2), %%zmm1; mov $0xffff0003, %%eax; kmovd %%eax, %%k1",
     ".rept 8; vmovups %%zmm1, (%3)%{%%k1%}; .endr")
LOOP(general, "vmovups (%2), %%ymm1", ".rept 16; imul %%rax, %%rax; .endr")

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "newer", newer },	{ "tiles", tiles },
		{ "gather", gather },	{ "masked_store", masked_store },
		{ "general", general },
	};
	const struct sigaction action = { .sa_sigaction = skip_instruction,
					  .sa_flags = SA_SIGINFO };

	sigaction(SIGILL, &action, NULL);
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (strcmp(argv[1], cases[i].name))
			continue;
		for_cpu_seconds(0.3)
			cases[i].run();
		return 0;
	}
	return 2;
}
