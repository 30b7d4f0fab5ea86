/*
 * A program whose vector registers are known at every instruction of its hot loop.
 *
 * In lockstep_loop, 64-bit lane k of YMMn holds (n << 56 | k << 48) + count,
 * where count is R12, or R12 - 1 until this pass has reached register n.
 * lockstep_loop_zmm does that with ZMM0-31, and then sets Kn to
 * (n + 1) * 0x1111111111111111 + count. lockstep_loop_zmm_k16 sets the low 16 bits
 * of that, which is all that a CPU without AVX-512BW has.
 * check-lockstep verifies that from `xperf script` output.
 *
 * usage: lockstep [plain|threads|blocked|churn|fork|exec|altstack] [SECONDS] [ymm|zmm|zmm_k16]
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "budget.h"

typedef void lockstep_fn(const uint64_t seed[32][8], const uint64_t ones[8], long passes);
lockstep_fn lockstep_run, lockstep_run_zmm, lockstep_run_zmm_k16;

/* clang-format off */
#define EACH(numbers, code) ".irp n," numbers "\n" code "\n.endr\n"
#define LOW_8 "0,1,2,3,4,5,6,7"
#define LOW_16 LOW_8 ",8,9,10,11,12,13,14,15"
#define ALL_32 LOW_16 ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define SET_MASKS(move) \
	EACH(LOW_8, "movabs $(\\n + 1) * 0x1111111111111111, %rax; add %r12, %rax\n" move ", %k\\n")

#define LOCKSTEP(suffix, numbers, load, vector, set_masks) \
__asm__(".text\n" \
	".type lockstep_run" suffix ",@function\n" \
	"lockstep_run" suffix ": .cfi_startproc\n" \
	"push %r12; .cfi_def_cfa_offset 16; .cfi_offset r12, -16\n" \
	"xor %r12d, %r12d\n" \
	EACH(numbers, load " 64*\\n(%rdi), " vector) \
	set_masks \
	".size lockstep_run" suffix ", .-lockstep_run" suffix "\n" \
	".type lockstep_loop" suffix ",@function\n" \
	"lockstep_loop" suffix ": inc %r12\n" \
	EACH(numbers, "vpaddq (%rsi), " vector ", " vector) \
	set_masks \
	"cmp %rdx, %r12; jne lockstep_loop" suffix "\n" \
	".size lockstep_loop" suffix ", .-lockstep_loop" suffix "\n" \
	".type lockstep_done" suffix ",@function\n" \
	"lockstep_done" suffix ": vzeroupper; pop %r12; .cfi_def_cfa_offset 8; ret; .cfi_endproc\n" \
	".size lockstep_done" suffix ", .-lockstep_done" suffix "\n")

LOCKSTEP("", LOW_16, "vmovdqu", "%ymm\\n", "");
LOCKSTEP("_zmm", ALL_32, "vmovdqu64", "%zmm\\n", SET_MASKS("kmovq %rax"));
LOCKSTEP("_zmm_k16", ALL_32, "vmovdqu64", "%zmm\\n", SET_MASKS("kmovw %eax"));
/* clang-format on */

static lockstep_fn *run_passes = lockstep_run;

static void *spin(void *seconds)
{
	static const uint64_t ones[8] = { 1, 1, 1, 1, 1, 1, 1, 1 };
	uint64_t seed[32][8];

	for (uint64_t n = 0; n < 32; n++)
		for (uint64_t k = 0; k < 8; k++)
			seed[n][k] = n << 56 | k << 48;
	/* The last run overdraws the budget, so it is short beside a churning thread's 4 ms. */
	for_cpu_seconds(*(double *)seconds)
		run_passes(seed, ones, 40000);
	return NULL;
}

static void spin_threads(int count, double seconds)
{
	pthread_t threads[count];
	double each = seconds / count;

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, spin, &each);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "plain";
	double seconds = argc > 2 ? atof(argv[2]) : 1;
	const char *width = argc > 3 ? argv[3] : "ymm";

	if (!strcmp(width, "zmm")) {
		run_passes = lockstep_run_zmm;
	} else if (!strcmp(width, "zmm_k16")) {
		run_passes = lockstep_run_zmm_k16;
	} else if (strcmp(width, "ymm")) {
		fprintf(stderr, "lockstep: unknown width '%s'\n", width);
		return 2;
	}

	if (!strcmp(mode, "plain")) {
		spin(&seconds);
	} else if (!strcmp(mode, "threads")) {
		spin_threads(8, seconds);
	} else if (!strcmp(mode, "blocked")) { /* as the workers of xz and many servers do */
		sigset_t all;

		sigfillset(&all);
		pthread_sigmask(SIG_BLOCK, &all, NULL);
		spin_threads(2, seconds);
	} else if (!strcmp(mode, "churn")) {
		for (int i = 0; i < 50; i++)
			spin_threads(2, seconds / 50);
	} else if (!strcmp(mode, "fork")) {
		pid_t child = fork();

		seconds /= 2;
		spin(&seconds);
		if (child > 0)
			waitpid(child, NULL, 0);
	} else if (!strcmp(mode, "exec")) { /* with an empty environment */
		execle("/proc/self/exe", argv[0], "plain", argc > 2 ? argv[2] : "1", width, NULL,
		       (char *[]){ NULL });
		return 127;
	} else if (!strcmp(mode, "altstack")) { /* too small for an AVX-512 signal frame */
		static char stack[2048];

		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
		spin(&seconds);
	} else {
		fprintf(stderr, "lockstep: unknown mode '%s'\n", mode);
		return 2;
	}
	return 0;
}
