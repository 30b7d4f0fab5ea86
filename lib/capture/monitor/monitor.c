#include "lib/capture/monitor/monitor.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "lib/base/clock.h"
#include "lib/capture/monitor/path_chooser.h"
#include "lib/capture/workload/pgrp_anchor.h"

enum {
	GREETING_MAX = 1 << 17,
	QUIET_POLL = 200 * NSEC_PER_USEC,
	/* A thread that cannot run, say in a frozen cgroup, is left to the SIGCONT guard. */
	QUIET_PATIENCE = 5 * NSEC_PER_SEC,
};

/* The monitor's first message. An error's text follows, or the workload's extra environment. */
struct greeting {
	bool failed;
	enum error_kind kind;
	char text[GREETING_MAX];
};

/* What the recorder sends. */
enum monitor_order {
	ORDER_STOP,
	ORDER_UPDATE_EVENTS, /* it is sent back when that is done */
} __attribute__((packed));

struct monitor_loop {
	int socket;
	int poller;
	int children; /* SIGCHLD */
	int timer;
	u64 timer_deadline;
	struct path_chooser *chooser;
};

static struct error *set_up_loop(struct monitor_loop *loop)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	loop->poller = epoll_create1(EPOLL_CLOEXEC);
	loop->children = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
	loop->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (loop->poller < 0 || loop->children < 0 || loop->timer < 0 ||
	    !poller_add(loop->poller, loop->socket, POLL_RECORDER, 0) ||
	    !poller_add(loop->poller, loop->children, POLL_STOPS, 0) ||
	    !poller_add(loop->poller, loop->timer, POLL_TIMER, 0))
		return error_system(errno, "cannot set up the monitor");
	return NULL;
}

static struct error *set_up(struct monitor_loop *loop, struct capture *capture,
			    const struct workload *workload, struct buffer *ret_env)
{
	TRY(set_up_loop(loop));
	TRY(path_chooser_create(capture, loop->poller, &loop->chooser));
	if (!capture_in_user_space(capture))
		return NULL;
	if (capture->target->kind == TARGET_RUNNING)
		return path_chooser_attach(loop->chooser);
	return path_chooser_prepare(loop->chooser, workload->pid, workload->path, ret_env) ?:
		       buffer_error(ret_env);
}

static void greet(int socket, const struct error *err, const struct buffer *env)
{
	static struct greeting greeting;
	size_t size = err ? strlen(err->message) : env->size;

	size = min(size, sizeof(greeting.text) - 1);
	greeting.failed = err;
	greeting.kind = err ? err->kind : ERROR_OTHER;
	if (size)
		memcpy(greeting.text, err ? err->message : env->data, size);
	send(socket, &greeting, offsetof(struct greeting, text) + size, MSG_NOSIGNAL);
}

/* Waits for work, at most until @limit, and does it. False when the recorder has spoken or died. */
static bool run_once(struct monitor_loop *loop, u64 limit)
{
	u64 now = clock_now(), due = path_chooser_tick(loop->chooser, now),
	    deadline = min(due, limit);
	struct signalfd_siginfo unused;
	struct epoll_event events[32];
	bool goes_on = true;
	int count;

	/* A timeout on each wait would reprogram the CPU's timer for every sample. */
	if (deadline > now && deadline != loop->timer_deadline && deadline != NO_DEADLINE) {
		timerfd_settime(loop->timer, TFD_TIMER_ABSTIME,
				&(struct itimerspec){ .it_value = timespec_of(deadline) }, NULL);
		loop->timer_deadline = deadline;
	}
	count = epoll_wait(loop->poller, events, ARRAY_SIZE(events), deadline > now ? -1 : 0);
	for (int i = 0; i < count; i++) {
		if (poll_kind_of(&events[i]) == POLL_STOPS &&
		    read(loop->children, &unused, sizeof(unused)) < 0)
			continue;
		goes_on &= poll_kind_of(&events[i]) != POLL_RECORDER;
		path_chooser_handle(loop->chooser, &events[i]);
	}
	return goes_on;
}

/* Until the recorder says to stop. False if it has died instead. */
static bool serve(struct monitor_loop *loop)
{
	enum monitor_order order;

	for (;;) {
		while (run_once(loop, NO_DEADLINE))
			;
		if (recv(loop->socket, &order, sizeof(order), 0) <= 0)
			return false;
		if (order == ORDER_STOP)
			return true;
		path_chooser_update_events(loop->chooser);
		send(loop->socket, &order, sizeof(order), MSG_NOSIGNAL);
	}
}

static void let_go(struct monitor_loop *loop)
{
	u64 patience = clock_now() + QUIET_PATIENCE;

	path_chooser_finish(loop->chooser);
	while (!path_chooser_is_quiet(loop->chooser)) {
		if (clock_now() > patience)
			return;
		run_once(loop, clock_now() + QUIET_POLL);
	}
	path_chooser_destroy(loop->chooser);
}

static __attribute__((noreturn)) void run_monitor(int socket, struct capture *capture,
						  const struct workload *workload, bool ties_job)
{
	struct monitor_loop loop = { .socket = socket };
	struct buffer env = {};
	struct error *err;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "xperf-monitor");
	/* The user may trace the anchor, and should not feed a privileged recorder from there. */
	madvise(capture->relay.control, getpagesize() + capture->relay.size, MADV_DONTFORK);
	if (workload->pid)
		capture->anchor = pgrp_anchor_start(
			&capture->counters->job, (int[]){ capture->library_fd, capture->pool_fd });
	/* Out of reach of Ctrl-Z. Only from within the session is the anchor a tie. */
	if (ties_job)
		setpgid(0, 0);
	else
		setsid();

	err = set_up(&loop, capture, workload, &env);
	greet(socket, err, &env);
	if (!err && !serve(&loop))
		pgrp_anchor_rescue(capture->anchor, &capture->counters->job);
	if (loop.chooser)
		let_go(&loop);
	pgrp_anchor_stop(capture->anchor);
	_exit(0);
}

struct error *monitor_start(struct monitor *monitor, struct capture *capture,
			    const struct workload *workload, struct buffer *ret_env)
{
	__cleanup_free struct greeting *greeting = calloc(1, sizeof(*greeting));
	bool ties_job = job_hangs_on_caller();
	ssize_t size;
	int ends[2];
	pid_t pid;

	if (!greeting)
		return &error_no_memory;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "cannot start the monitor");
	pid = fork();
	if (!pid) {
		close(ends[0]);
		workload_admit_caller(workload);
		close(workload->socket);
		run_monitor(ends[1], capture, workload, ties_job);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_system(errno, "cannot start the monitor");
	}
	*monitor = (struct monitor){ pid, ends[0] };

	size = TEMP_FAILURE_RETRY(recv(monitor->socket, greeting, sizeof(*greeting), 0)) -
	       (ssize_t)offsetof(struct greeting, text);
	if (size < 0)
		return error_new(ERROR_OTHER, "the monitor process died as it started");
	if (greeting->failed)
		return error_new(greeting->kind, "%s", greeting->text);
	buffer_add(ret_env, greeting->text, size);
	return buffer_error(ret_env);
}

void monitor_update_events(const struct monitor *monitor)
{
	enum monitor_order order = ORDER_UPDATE_EVENTS;

	if (send(monitor->socket, &order, sizeof(order), MSG_NOSIGNAL) > 0)
		TEMP_FAILURE_RETRY(recv(monitor->socket, &order, sizeof(order), 0));
}

void monitor_stop(struct monitor *monitor)
{
	const enum monitor_order order = ORDER_STOP;

	if (!monitor->pid)
		return;
	send(monitor->socket, &order, sizeof(order), MSG_NOSIGNAL);
	TEMP_FAILURE_RETRY(waitpid(monitor->pid, NULL, 0));
	close(monitor->socket);
	monitor->pid = 0;
}
