/*
 * Tries each blocking call against each way to interrupt it, and prints what came of it.
 * The output is the same in every run, however busy the machine.
 *
 * usage: waits matrix [ROUNDS]     every call, way and kind of timeout
 *        waits deadlines           whether a signal that is ignored makes a timeout late
 *        waits CALL WAY COUNT      one pair, many times, with a tally of its outcomes
 *        waits faults COUNT        likewise the pairs that a sample upsets most easily
 *        waits guided CALL WAY     one pair, which waits for a line of input at each step
 *
 * The parent directs. In its child, the subject, the main thread makes the call, and a second
 * thread releases it if it sleeps on.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "waits_calls.h"

#define MILLISECOND 1000000L
#define SECOND (1000 * MILLISECOND)
/* Only a fault uses this up. */
#define PATIENCE (30 * SECOND)

enum {
	/* Timeouts, in milliseconds. A brief one is doubled until the director keeps up with it. */
	NO_TIMEOUT = -1,
	BRIEF = 2,
	LONG = 1000000,
	FIRST_DEADLINE = 10,
	LAST_DEADLINE = 1280,

	OUTCOME_SIZE = 160,
	MAX_OUTCOMES = 16,
};

enum way_flags {
	HANDLED = 1 << 0,
	RESTARTS = 1 << 1 | HANDLED,
	IGNORED = 1 << 2,
	BLOCKED = 1 << 3,
	OWN_TRAP = 1 << 4, /* SIGTRAP has a handler too, with the opposite SA_RESTART */
	AFTER_STOP = 1 << 5,
	TO_OTHER_THREAD = 1 << 6,
};

static const struct way {
	const char *name;
	int signal;
	enum way_flags flags;
} ways[] = {
	{ "handler", SIGUSR1, HANDLED },
	{ "handler+trap", SIGUSR1, HANDLED | OWN_TRAP },
	{ "restart", SIGUSR1, RESTARTS },
	{ "restart+trap", SIGUSR1, RESTARTS | OWN_TRAP },
	{ "ignored", SIGUSR1, IGNORED },
	{ "default", SIGWINCH, 0 },
	{ "blocked", SIGUSR1, HANDLED | BLOCKED },
	{ "stop", SIGCONT, AFTER_STOP },
	{ "stop+handler", SIGCONT, AFTER_STOP | HANDLED },
	{ "cont", SIGCONT, 0 },
	{ "cont+handler", SIGCONT, HANDLED },
	{ "cont+blocked", SIGCONT, BLOCKED },
	{ "cont+handler+blocked", SIGCONT, HANDLED | BLOCKED },
	{ "other-thread", SIGUSR2, HANDLED | TO_OTHER_THREAD },
};

static const char *const faults[][2] = {
	{ "read", "handler" },	      { "sleep_for", "stop" }, { "sigsuspend", "handler" },
	{ "epoll_pwait", "handler" }, { "ppoll", "handler" },  { "read", "restart+trap" },
};

enum stage {
	PREPARING,
	CALLING,
	RETURNED,
};

/* Shared between the two processes. */
static struct trial {
	sem_t start, release, released, finish, finished;
	_Atomic pid_t other_thread;

	const struct call *call;
	const struct way *way;
	int timeout;

	_Atomic enum stage stage;
	atomic_int handled;
	long began, ended;
	long result;
	int error;
	int handled_at_return;
	bool left_pending;
	bool garbled;
} * trial;

static pid_t subject;
static int main_status, other_status; /* its threads' files in /proc */

static bool is_guided;

static bool has(unsigned int flags, unsigned int wanted)
{
	return (flags & wanted) == wanted;
}

static long read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static long now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

static struct timespec as_timespec(long time)
{
	return (struct timespec){ time / SECOND, time % SECOND };
}

static void nap(void)
{
	nanosleep(&(struct timespec){ 0, 30000 }, NULL);
}

static void await(sem_t *semaphore)
{
	TEMP_FAILURE_RETRY(sem_wait(semaphore));
}

/* For up to a period at 10 kHz, so that samples fall everywhere in what follows. */
static void burn_at_random(void)
{
	for (long end = now() + random() % 100000; now() < end;)
		;
}

static void count_signal(int signal)
{
	trial->handled += signal != SIG_RESCUE;
}

static void set_action(int signal, void (*handler)(int), bool restarts)
{
	sigaction(
		signal,
		&(struct sigaction){ .sa_handler = handler, .sa_flags = restarts ? SA_RESTART : 0 },
		NULL);
}

static void set_blocked(int signal, bool blocked)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

static void arrange_signals(const struct call *call, const struct way *way)
{
	bool restarts = has(way->flags, RESTARTS);

	if (way->flags & (HANDLED | IGNORED))
		set_action(way->signal, way->flags & HANDLED ? count_signal : SIG_IGN, restarts);
	if (way->flags & OWN_TRAP)
		set_action(SIGTRAP, count_signal, !restarts);
	if (way->flags & BLOCKED)
		set_blocked(way->signal, true);
	pthread_sigmask(SIG_BLOCK, NULL, &the.mask);
	if (call->flags & MASKS)
		set_blocked(way->signal, true);
}

static void restore_signals(const struct way *way)
{
	sigset_t pending;

	/* Give a sample the chance to discard it. */
	if (way->flags & BLOCKED)
		burn_at_random();
	sigpending(&pending);
	trial->left_pending = sigismember(&pending, way->signal);
	set_blocked(way->signal, false);
	if (way->flags & (HANDLED | IGNORED))
		set_action(way->signal, SIG_DFL, false);
	if (way->flags & OWN_TRAP)
		set_action(SIGTRAP, SIG_DFL, false);
}

/* Whether other bytes were moved than the result says. */
static bool is_garbled(const struct call *call, long result)
{
	size_t size = result > 0 ? result : 0;

	if (call->flags & RECEIVES)
		return memcmp(received, pattern, size) || (size < LARGE && received[size]);
	if (!(call->flags & SENDS))
		return false;
	drain();
	return the.garbled || the.moved != size;
}

static void make_call(const struct call *call, const struct way *way, int timeout)
{
	struct timespec span = as_timespec(timeout * MILLISECOND), time_of_day;

	the = (struct fixture){ -1, -1, -1, timeout, .semaphore = -1, .queue = -1 };
	if (timeout != NO_TIMEOUT) {
		the.span = &span;
		the.time_of_day = &time_of_day;
	}
	call->prepare();
	arrange_signals(call, way);
	burn_at_random();

	trial->began = now();
	time_of_day = as_timespec(read_clock(CLOCK_REALTIME) + timeout * MILLISECOND);
	trial->stage = CALLING;
	trial->result = call->make();
	trial->error = errno;
	trial->handled_at_return = trial->handled;
	trial->ended = now();
	trial->stage = RETURNED;

	await(&trial->finish);
	trial->garbled = is_garbled(call, trial->result);
	restore_signals(way);
	close_fixture();
	the.span = the.time_of_day = NULL;
}

static void *release_calls(void *unused)
{
	sigset_t others;

	sigfillset(&others);
	sigdelset(&others, SIGUSR2);
	pthread_sigmask(SIG_SETMASK, &others, NULL);
	trial->other_thread = gettid();
	for (;;) {
		await(&trial->release);
		/* Ever less often: on a slow machine, its signals would leave no time to return. */
		for (int naps = 1; trial->stage == CALLING; naps *= 2) {
			trial->call->release();
			for (int i = 0; i < naps && trial->stage == CALLING; i++)
				nap();
		}
		sem_post(&trial->released);
	}
	return unused;
}

static void run_subject(void)
{
	pthread_t thread;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	srandom(now());
	for (size_t i = 0; i < LARGE; i++)
		pattern[i] = 1 + random() % 127;
	set_action(SIG_RESCUE, count_signal, false);
	set_blocked(SIG_AWAITED, true);
	pthread_create(&thread, NULL, release_calls, NULL);
	for (;;) {
		await(&trial->start);
		make_call(trial->call, trial->way, trial->timeout);
		sem_post(&trial->finished);
	}
}

static int open_status(pid_t tid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	return open(path, O_RDONLY);
}

static void start_subject(void)
{
	trial = mmap(NULL, sizeof(*trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	sem_init(&trial->start, true, 0);
	sem_init(&trial->release, true, 0);
	sem_init(&trial->released, true, 0);
	sem_init(&trial->finish, true, 0);
	sem_init(&trial->finished, true, 0);
	prctl(PR_SET_TIMERSLACK, 1);
	subject = must_fork();
	if (!subject)
		run_subject();
	while (!trial->other_thread)
		nap();
	main_status = open_status(subject);
	other_status = open_status(trial->other_thread);
}

static void give_up(const char *why)
{
	printf("%s %s: %s\n", trial->call->name, trial->way->name, why);
	exit(1);
}

static const char *read_status(int fd)
{
	static char text[8192];
	ssize_t size = pread(fd, text, sizeof(text) - 1, 0);

	text[size > 0 ? size : 0] = '\0';
	if (size <= 0 || strstr(text, "State:\tZ"))
		give_up("the subject died");
	return text;
}

static unsigned long signals_in(const char *status, const char *field)
{
	return strtoul(strstr(status, field) + strlen(field), NULL, 16);
}

static bool has_returned(void)
{
	return trial->stage == RETURNED;
}

static bool is_waiting(void)
{
	return trial->stage == CALLING &&
	       (trial->call->flags & COMPUTES || strstr(read_status(main_status), "State:\tS")) &&
	       trial->stage == CALLING;
}

static bool other_thread_sleeps(void)
{
	return strstr(read_status(other_status), "State:\tS");
}

static bool has_stopped(void)
{
	return waitpid(subject, NULL, WUNTRACED | WNOHANG);
}

static bool has_begun(void)
{
	return is_waiting() || has_returned();
}

/* A thread that a signal has woken can show as asleep once more, so look at the signal first. */
static bool has_settled(void)
{
	const char *status;

	if (trial->way->flags & TO_OTHER_THREAD && !trial->handled)
		return false;
	if (has_returned())
		return true;
	status = read_status(main_status);
	return !(signals_in(status, "ShdPnd:") & ~signals_in(status, "SigBlk:")) && has_begun();
}

static void wait_until(bool (*condition)(void))
{
	for (long limit = now() + PATIENCE; !condition(); nap()) {
		if (now() > limit)
			give_up("stuck");
	}
}

static void await_subject(sem_t *semaphore)
{
	struct timespec limit = as_timespec(read_clock(CLOCK_REALTIME) + PATIENCE);

	if (TEMP_FAILURE_RETRY(sem_timedwait(semaphore, &limit)))
		give_up("stuck");
}

static void disturb(const struct way *way)
{
	if (way->flags & AFTER_STOP) {
		/* It cannot block SIGSTOP, and might take it first. */
		wait_until(other_thread_sleeps);
		kill(subject, SIGSTOP);
		wait_until(has_stopped);
	}
	if (way->flags & TO_OTHER_THREAD)
		syscall(SYS_tgkill, subject, trial->other_thread, way->signal);
	else
		kill(subject, way->signal);
}

static void report_step(const char *step)
{
	if (!is_guided)
		return;
	dprintf(STDOUT_FILENO, "%d %s\n", subject, step);
	while (getchar() > '\n')
		;
}

static void describe(char *outcome, bool slept_on, bool early)
{
	char result[64];

	if (trial->result < 0)
		snprintf(result, sizeof(result), "%s", strerror(trial->error));
	else if (trial->call->flags & (SENDS | RECEIVES) && trial->result)
		strcpy(result, trial->result == LARGE ? "all" : "short");
	else
		snprintf(result, sizeof(result), "%ld", trial->result);
	snprintf(outcome, OUTCOME_SIZE, "%s, %s, handled %d then %d%s%s%s",
		 slept_on ? "slept on" : "woke", result, trial->handled_at_return, trial->handled,
		 trial->left_pending ? ", left pending" : "", early ? ", EARLY" : "",
		 trial->garbled ? ", GARBLED" : "");
}

/* Disturbs the call @delay ms after it began. False if the timeout may have come first. */
static bool try_once(const struct call *call, const struct way *way, int timeout, int delay,
		     char *outcome)
{
	bool expires = timeout != NO_TIMEOUT && timeout != LONG, slept_on, in_time, early;
	struct timespec due;

	trial->call = call;
	trial->way = way;
	trial->timeout = timeout;
	trial->handled = 0;
	trial->stage = PREPARING;
	sem_post(&trial->start);
	wait_until(has_begun);
	due = as_timespec(trial->began + delay * MILLISECOND);
	if (delay)
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);

	report_step("waits");
	disturb(way);
	wait_until(has_settled);
	slept_on = !has_returned();
	report_step("is disturbed");
	in_time = !expires || now() < trial->began + timeout * MILLISECOND;
	if (slept_on && !expires) {
		sem_post(&trial->release);
		await_subject(&trial->released);
	}
	sem_post(&trial->finish);
	await_subject(&trial->finished);

	early = expires && slept_on && trial->ended - trial->began < timeout * MILLISECOND;
	describe(outcome, slept_on, early);
	if (has(call->flags, BY_TICKS) && expires && timeout < LAST_DEADLINE)
		in_time &= !early && (slept_on || trial->error != EAGAIN || trial->result >= 0);
	return in_time;
}

static void try_and_print(const struct call *call, const struct way *way, int timeout,
			  const char *label)
{
	char outcome[OUTCOME_SIZE];

	while (!try_once(call, way, timeout, 0, outcome))
		timeout *= 2;
	printf("%s %s, %s timeout: %s\n", call->name, way->name, label, outcome);
}

static void run_matrix(void)
{
	for (const struct call *call = calls; call < calls + COUNT(calls); call++) {
		for (const struct way *way = ways; way < ways + COUNT(ways); way++) {
			if (!has(call->flags, ALWAYS_TIMED))
				try_and_print(call, way, NO_TIMEOUT, "no");
			if (call->flags & TIMED) {
				try_and_print(call, way, LONG, "long");
				try_and_print(call, way, BRIEF, "brief");
			}
		}
	}
}

static const struct call *call_named(const char *name)
{
	for (size_t i = 0; i < COUNT(calls); i++) {
		if (!strcmp(calls[i].name, name))
			return &calls[i];
	}
	fprintf(stderr, "waits: no call '%s'\n", name);
	exit(2);
}

static const struct way *way_named(const char *name)
{
	for (size_t i = 0; i < COUNT(ways); i++) {
		if (!strcmp(ways[i].name, name))
			return &ways[i];
	}
	fprintf(stderr, "waits: no way '%s'\n", name);
	exit(2);
}

/* A busy machine is late by some time, but a timeout that starts afresh by a share of itself. */
static bool keeps_deadline(const struct call *call, char *outcome)
{
	for (int timeout = FIRST_DEADLINE; timeout <= LAST_DEADLINE; timeout *= 2) {
		if (try_once(call, way_named("default"), timeout, timeout * 6 / 10, outcome) &&
		    trial->ended - trial->began < timeout * MILLISECOND * 3 / 2)
			return true;
	}
	return false;
}

static void run_deadlines(void)
{
	char outcome[OUTCOME_SIZE];

	for (const struct call *call = calls; call < calls + COUNT(calls); call++) {
		/* A local socket starts its timeout afresh for each chunk that it takes. */
		if (call->flags & TIMED && !(call->flags & SENDS))
			printf("%s: %s\n", call->name,
			       keeps_deadline(call, outcome) ? outcome : "LATE");
	}
}

static void run_pair(const struct call *call, const struct way *way, long count)
{
	char outcomes[MAX_OUTCOMES + 1][OUTCOME_SIZE];
	long tally[MAX_OUTCOMES] = {};
	int kinds = 0;

	while (count-- > 0 && kinds < MAX_OUTCOMES) {
		int kind = 0;

		try_once(call, way, has(call->flags, ALWAYS_TIMED) ? LONG : NO_TIMEOUT, 0,
			 outcomes[kinds]);
		while (strcmp(outcomes[kind], outcomes[kinds]))
			kind++;
		tally[kind]++;
		kinds += kind == kinds;
	}
	for (int i = 0; i < kinds; i++)
		printf("%s %s, %ld times: %s\n", call->name, way->name, tally[i], outcomes[i]);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int status = 0;

	start_subject();
	if (!strcmp(mode, "matrix")) {
		for (int rounds = argc > 2 ? atoi(argv[2]) : 1; rounds > 0; rounds--)
			run_matrix();
	} else if (!strcmp(mode, "deadlines")) {
		run_deadlines();
	} else if (!strcmp(mode, "faults") && argc == 3) {
		for (size_t i = 0; i < COUNT(faults); i++)
			run_pair(call_named(faults[i][0]), way_named(faults[i][1]), atol(argv[2]));
	} else if (!strcmp(mode, "guided") && argc == 4) {
		is_guided = true;
		try_and_print(call_named(argv[2]), way_named(argv[3]), LONG, "long");
	} else if (argc == 4) {
		run_pair(call_named(argv[1]), way_named(argv[2]), atol(argv[3]));
	} else {
		fputs("usage: waits matrix [ROUNDS] | deadlines | faults COUNT | CALL WAY COUNT |\n"
		      "             guided CALL WAY\n",
		      stderr);
		status = 2;
	}
	kill(subject, SIGKILL);
	waitpid(subject, NULL, 0);
	return status;
}
