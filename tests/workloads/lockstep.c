/*
 * A program whose YMM registers are known at every instruction of its hot loop.
 *
 * In lockstep_loop, 64-bit lane k of YMMn holds (n << 56 | k << 48) + count,
 * where count is R12, or R12 - 1 until this pass has reached register n.
 * check-lockstep verifies that from `xperf script` output.
 *
 * usage: lockstep [plain|threads|blocked|churn|fork|exec|altstack] [SECONDS]
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void lockstep_run(const uint64_t seed[16][4], const uint64_t ones[4], long passes);

/* clang-format off */
#define EACH_YMM ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
__asm__(".text\n"
	".type lockstep_run,@function\n"
	"lockstep_run: .cfi_startproc\n"
	"push %r12; .cfi_def_cfa_offset 16; .cfi_offset r12, -16\n"
	"xor %r12d, %r12d\n"
	EACH_YMM "vmovdqu 32*\\n(%rdi), %ymm\\n\n.endr\n"
	".size lockstep_run, .-lockstep_run\n"
	".type lockstep_loop,@function\n"
	"lockstep_loop: inc %r12\n"
	EACH_YMM "vpaddq (%rsi), %ymm\\n, %ymm\\n\n.endr\n"
	"cmp %rdx, %r12; jne lockstep_loop\n"
	".size lockstep_loop, .-lockstep_loop\n"
	".type lockstep_done,@function\n"
	"lockstep_done: vzeroupper; pop %r12; .cfi_def_cfa_offset 8; ret; .cfi_endproc\n"
	".size lockstep_done, .-lockstep_done\n");
/* clang-format on */

static double thread_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

static void *spin(void *seconds)
{
	static const uint64_t ones[4] = { 1, 1, 1, 1 };
	double end = thread_seconds() + *(double *)seconds;
	uint64_t seed[16][4];

	for (uint64_t n = 0; n < 16; n++)
		for (uint64_t k = 0; k < 4; k++)
			seed[n][k] = n << 56 | k << 48;
	while (thread_seconds() < end)
		lockstep_run(seed, ones, 200000);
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
		execle("/proc/self/exe", argv[0], "plain", argc > 2 ? argv[2] : "1", NULL,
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
