/* What programs do with signals, the ones that xperf uses above all. */
#include <asm/processor-flags.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "habits.h"
#include "must_fork.h"

static volatile sig_atomic_t received;
static sigjmp_buf escape;
static char stack[65536];

static void count(int signal)
{
	received += !!signal;
}

static void block_all(sigset_t *all)
{
	sigfillset(all);
	sigprocmask(SIG_SETMASK, all, NULL);
}

static void *print_mask(void *unused)
{
	sigset_t mask, pending;

	burn(20);
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	sigpending(&pending);
	printf("blocked %lx, pending %lx\n", mask.__val[0], pending.__val[0]);
	return unused;
}

static void handles_sigtrap(void)
{
	struct sigaction action = { .sa_handler = count }, old;

	sigaction(SIGTRAP, &action, &old);
	printf("was default: %d\n", old.sa_handler == SIG_DFL);
	for (int i = 0; i < 50; i++) {
		burn(1);
		__asm__ volatile("int3");
		raise(SIGTRAP);
	}
	printf("%d received, handler kept: %d\n", received, signal(SIGTRAP, SIG_IGN) == count);
	raise(SIGTRAP);
	signal(SIGTRAP, SIG_DFL);
	burn(20);
}

static void resets_handlers_by_system_call(void)
{
	const long default_action[4] = {};

	for (int signal = 1; signal < 32; signal++)
		syscall(SYS_rt_sigaction, signal, default_action, NULL, sizeof(long));
	burn(50);
}

static void blocks_everything(void)
{
	pthread_t thread;
	sigset_t all;

	block_all(&all);
	print_mask(NULL);
	pthread_create(&thread, NULL, print_mask, NULL);
	pthread_join(thread, NULL);
}

static void passes_mask_and_ignore_on(void)
{
	sigset_t all;

	if (arguments[2]) {
		print_mask(NULL);
		printf("ignored: %d\n", signal(SIGTRAP, SIG_DFL) == SIG_IGN);
		return;
	}
	signal(SIGTRAP, SIG_IGN);
	block_all(&all);
	burn(20);
	execl(arguments[0], arguments[0], arguments[1], "again", NULL);
}

static void waits_for_sigtrap(void)
{
	sigset_t all;

	block_all(&all);
	burn(20);
	printf("stray: %d\n", sigtimedwait(&all, NULL, &(struct timespec){}));
	kill(getpid(), SIGTRAP);
	burn(20);
	printf("own: %d\n", sigtimedwait(&all, NULL, &(struct timespec){}));
	burn(20);
	printf("stray: %d\n", sigtimedwait(&all, NULL, &(struct timespec){}));
}

static void reads_a_signalfd(void)
{
	struct signalfd_siginfo info;
	sigset_t all;
	int fd;

	block_all(&all);
	fd = signalfd(-1, &all, SFD_NONBLOCK);
	for (int i = 0; i < 50; i++) {
		burn(1);
		if (i == 30)
			raise(SIGTRAP);
		while (read(fd, &info, sizeof(info)) > 0)
			printf("signal %u in round %d\n", info.ssi_signo, i);
	}
}

static void unblocks_a_pending_sigtrap(void)
{
	sigset_t all;

	signal(SIGTRAP, count);
	block_all(&all);
	raise(SIGTRAP);
	burn(20);
	printf("before: %d\n", received);
	sigprocmask(SIG_UNBLOCK, &all, NULL);
	printf("after: %d\n", received);
}

static void jumps_back_to_an_old_mask(void)
{
	sigset_t all;

	signal(SIGTRAP, count);
	if (!sigsetjmp(escape, 1)) {
		block_all(&all);
		siglongjmp(escape, 1);
	}
	print_mask(NULL);
	raise(SIGTRAP);
	printf("received: %d\n", received);
}

static void note_stack(int signal)
{
	char *frame = __builtin_frame_address(0);

	burn(20);
	received = signal && frame > stack && frame < stack + sizeof(stack);
}

static void has_an_alternate_stack(void)
{
	struct sigaction action = { .sa_handler = note_stack, .sa_flags = SA_ONSTACK };
	stack_t old;

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = 2048 }, &old);
	printf("had none: %d\n", old.ss_flags == SS_DISABLE);
	burn(20);
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, &old);
	printf("had its own: %d, %zu\n", old.ss_sp == stack, old.ss_size);
	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
	sigaction(SIGUSR1, NULL, &action);
	printf("ran on it: %d, masks %lx\n", received, action.sa_mask.__val[0]);
}

static void spin_briefly(void)
{
	for (volatile int i = 0; i < 50000000; i++)
		;
}

static void has_alternate_stacks_of_every_size(void)
{
	const size_t below = sizeof(stack) / 2;
	static float operand[8];

	for (size_t size = 2048; size < 16384; size += 256) {
		sigaltstack(&(stack_t){ .ss_sp = stack + below, .ss_size = size }, NULL);
		/* This takes the handler down its deepest path. */
		for (int i = 0; i < 300000; i++)
			__asm__ volatile(
				"vmovups %0, %%ymm1; vmulps %%ymm1, %%ymm2, %%ymm1; vdivps %0, %%ymm1, %%ymm1"
				:
				: "m"(operand)
				: "xmm1");
	}
	printf("untouched below: %d\n", !stack[0] && !memcmp(stack, stack + 1, below - 1));
}

static void runs_on_a_tiny_stack(void)
{
	const size_t tiny = 512, below = sizeof(stack) - tiny;
	ucontext_t caller, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack + below, .ss_size = tiny };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, spin_briefly, 0);
	swapcontext(&caller, &coroutine);
	printf("untouched below: %d\n", !stack[0] && !memcmp(stack, stack + 1, below - 1));
}

/* Ignored signals keep coming, faster than the timeout. */
static void times_out_among_ignored_signals(void)
{
	pid_t parent = getpid(), child = must_fork();
	struct timespec start, end;
	struct epoll_event event;
	int result, ends[2];

	for (int i = 0; !child && i < 500; i++) {
		usleep(10000);
		kill(parent, i % 2 ? SIGWINCH : SIGCONT);
	}
	if (!child)
		_exit(0);
	clock_gettime(CLOCK_MONOTONIC, &start);
	result = epoll_wait(epoll_create1(0), &event, 1, 50);
	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 50000 },
		   sizeof(struct timeval));
	puts(recv(ends[0], &event, 1, 0) < 0 ? strerror(errno) : "received");
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("result %d, waited: %d, while they came: %d\n", result,
	       (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec >= 100000000,
	       !waitpid(child, NULL, WNOHANG));
	kill(child, SIGKILL);
}

static void is_interrupted_by_its_alarm(void)
{
	struct epoll_event event;

	signal(SIGALRM, count);
	ualarm(50000, 50000);
	printf("%s\n",
	       epoll_wait(epoll_create1(0), &event, 1, 5000) < 0 ? strerror(errno) : "timed out");
}

static void wait_unblocked(int signal)
{
	sigset_t none = {};

	burn(20);
	printf("wait in signal %d: %d\n", signal,
	       ppoll(NULL, 0, &(struct timespec){ 0, 1000000 }, &none));
}

static void waits_after_every_way_to_block(void)
{
	struct sigaction action = { .sa_handler = wait_unblocked };
	int (*old_block)(int) = dlsym(RTLD_DEFAULT, "sigblock");
	volatile int switched = 0;
	ucontext_t context;

	sigfillset(&action.sa_mask);
	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
	getcontext(&context);
	sigfillset(&context.uc_sigmask);
	if (!switched++)
		setcontext(&context);
	wait_unblocked(0);
	old_block(~0);
	wait_unblocked(0);
}

static void sets_its_mask_by_system_call(void)
{
	uint64_t all = ~0ull, before, blocked;
	sigset_t seen;

	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof(all));
	wait_unblocked(0);
	printf("probe: %ld\n", syscall(SYS_rt_sigprocmask, ~0, 8, NULL, sizeof(all)));
	sigprocmask(SIG_BLOCK, NULL, &seen);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, &blocked, sizeof(all));
	printf("blocked: %d, %" PRIx64 "\n", sigismember(&seen, SIGTRAP), blocked);
	sigprocmask(SIG_BLOCK, NULL, &seen);
	printf("and then: %d\n", sigismember(&seen, SIGTRAP));
}

static void use_much_stack(int signal)
{
	volatile char large[1 << 20];

	for (size_t i = 0; i < sizeof(large); i += 512)
		large[i] = (char)signal;
	puts("handled");
}

static void asks_for_an_alternate_stack_that_it_lacks(void)
{
	struct sigaction action = { .sa_handler = use_much_stack, .sa_flags = SA_ONSTACK };

	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = note_stack, .sa_flags = SA_ONSTACK },
		  &action);
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	raise(SIGUSR1);
	printf("had asked: %d, ran on it: %d\n", !!(action.sa_flags & SA_ONSTACK), received);
}

static int run_tiny(void *unused)
{
	runs_on_a_tiny_stack();
	return unused ? 0 : -7;
}

static void starts_a_c11_thread(void)
{
	thrd_t thread;
	int result;

	thrd_create(&thread, run_tiny, NULL);
	thrd_join(thread, &result);
	printf("result %d\n", result);
}

static void stops_and_continues_a_child(void)
{
	pid_t child = must_fork();
	int status;

	if (!child) {
		burn(20);
		raise(SIGSTOP);
		burn(20);
		_exit(7);
	}
	waitpid(child, &status, WUNTRACED);
	usleep(50000);
	printf("stopped by %d, still: %d\n", WSTOPSIG(status), !waitpid(child, &status, WNOHANG));
	kill(child, SIGCONT);
	waitpid(child, &status, WUNTRACED);
	printf("exited: %d, %d\n", WIFEXITED(status), WEXITSTATUS(status));
}

static void locks_itself_in(void)
{
	struct sock_filter only_output[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	burn(20);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 5, only_output });
	spin_briefly();
	puts("alive");
}

static void forbids_itself_the_time_stamp_counter(void)
{
	prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
	spin_briefly();
	puts("alive");
}

static bool alignment_is_checked(void)
{
	return __builtin_ia32_readeflags_u64() & X86_EFLAGS_AC;
}

static void count_if_alignment_is_checked(int signal)
{
	received += signal && alignment_is_checked();
}

/* A JVM does, for a moment, to tell a 386 from a 486. */
static void has_its_alignment_checked(void)
{
	bool stayed_on;

	sigaction(SIGTRAP, &(struct sigaction){ .sa_handler = count_if_alignment_is_checked },
		  NULL);
	burn(20);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | X86_EFLAGS_AC);
	spin_briefly();
	__asm__ volatile("int3");
	stayed_on = alignment_is_checked();
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~X86_EFLAGS_AC);
	printf("stayed on: %d, on in the handler: %d\n", stayed_on, received);
}

static void dies_of_a_breakpoint(void)
{
	burn(20);
	__asm__ volatile("int3");
}

static void dies_of_sigtrap(void)
{
	burn(20);
	kill(getpid(), SIGTRAP);
}

static void dies_of_a_bad_pointer(void)
{
	burn(20);
	__asm__ volatile("movb $0, 0");
}

int main(__attribute__((unused)) int argc, char **argv)
{
	static const struct habit habits[] = {
		HABIT(handles_sigtrap),
		HABIT(resets_handlers_by_system_call),
		HABIT(blocks_everything),
		HABIT(passes_mask_and_ignore_on),
		HABIT(waits_for_sigtrap),
		HABIT(reads_a_signalfd),
		HABIT(unblocks_a_pending_sigtrap),
		HABIT(jumps_back_to_an_old_mask),
		HABIT(has_an_alternate_stack),
		HABIT(has_alternate_stacks_of_every_size),
		HABIT(runs_on_a_tiny_stack),
		HABIT(times_out_among_ignored_signals),
		HABIT(is_interrupted_by_its_alarm),
		HABIT(waits_after_every_way_to_block),
		HABIT(sets_its_mask_by_system_call),
		HABIT(asks_for_an_alternate_stack_that_it_lacks),
		HABIT(starts_a_c11_thread),
		HABIT(stops_and_continues_a_child),
		HABIT(locks_itself_in),
		HABIT(forbids_itself_the_time_stamp_counter),
		HABIT(has_its_alignment_checked),
		HABIT(dies_of_a_breakpoint),
		HABIT(dies_of_sigtrap),
		HABIT(dies_of_a_bad_pointer),
		{},
	};

	return run_habit(habits, argv);
}
