/* The blocking calls of waits.c: how to make each one block, and how to let it go on. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "must_fork.h"

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
	PAGE = 4096,
	LARGE = 6 * PAGE,      /* more than the pipes and sockets here hold */
	SIG_RESCUE = SIGXFSZ,  /* ends a call that only a handler can end */
	SIG_AWAITED = SIGXCPU, /* always blocked */
};

/* What the current call works on. */
static struct fixture {
	int near, far, extra; /* descriptors: the caller's, the other side's, and one more */
	int milliseconds;     /* -1 for no timeout, and then the pointers are NULL */
	struct timespec *span, *time_of_day;
	sigset_t mask;
	int semaphore, queue;
	pid_t child;
	atomic_int word;
	size_t moved; /* by the other side */
	bool garbled;
} the;

static char pattern[LARGE], received[LARGE];

static void open_nothing(void)
{
}

static void open_pipe(int *reader, int *writer)
{
	int ends[2] = { -1, -1 };

	if (!pipe(ends))
		fcntl(ends[0], F_SETPIPE_SZ, PAGE);
	*reader = ends[0];
	*writer = ends[1];
}

static void open_pipe_in(void)
{
	open_pipe(&the.near, &the.far);
}

static void open_pipe_out(void)
{
	open_pipe(&the.far, &the.near);
}

static void fill(void)
{
	fcntl(the.near, F_SETFL, O_NONBLOCK);
	while (write(the.near, pattern, PAGE) > 0)
		;
	fcntl(the.near, F_SETFL, 0);
}

static void open_full_pipe(void)
{
	open_pipe_out();
	fill();
}

static struct timeval *as_timeval(struct timeval *span)
{
	if (!the.span)
		return NULL;
	TIMESPEC_TO_TIMEVAL(span, the.span);
	return span;
}

static void set_socket_timeouts(void)
{
	struct timeval span = {};

	as_timeval(&span);
	setsockopt(the.near, SOL_SOCKET, SO_RCVTIMEO, &span, sizeof(span));
	setsockopt(the.near, SOL_SOCKET, SO_SNDTIMEO, &span, sizeof(span));
}

static void open_sockets(void)
{
	int ends[2] = { -1, -1 };

	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	the.near = ends[0];
	the.far = ends[1];
	setsockopt(the.near, SOL_SOCKET, SO_SNDBUF, &(int){ PAGE }, sizeof(int));
	set_socket_timeouts();
}

static void open_full_socket(void)
{
	open_sockets();
	fill();
}

static void feed(void)
{
	ssize_t size = write(the.far, pattern + the.moved, the.moved < LARGE ? PAGE : 0);

	the.moved += size > 0 ? size : 0;
}

static void open_fed_socket(void)
{
	open_sockets();
	memset(received, 0, sizeof(received));
	feed();
}

static void feed_once(void)
{
	if (!the.moved)
		feed();
}

static void drain(void)
{
	static char bytes[LARGE];
	ssize_t size;
	int unread;

	while (!ioctl(the.far, FIONREAD, &unread) && unread &&
	       (size = read(the.far, bytes, sizeof(bytes))) > 0) {
		the.garbled |= the.moved + size > LARGE || memcmp(bytes, pattern + the.moved, size);
		the.moved += size;
	}
}

static int listen_anywhere(int flags)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | flags, 0);

	/* With no name given, the kernel picks an abstract one. */
	if (!bind(fd, &(struct sockaddr){ .sa_family = AF_UNIX }, sizeof(sa_family_t)))
		listen(fd, 0);
	return fd;
}

static int connect_to(int fd, int listener)
{
	struct sockaddr_un name;
	socklen_t size = sizeof(name);

	return getsockname(listener, (void *)&name, &size) ?: connect(fd, (void *)&name, size);
}

static void open_listener(void)
{
	the.near = listen_anywhere(0);
	the.far = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	set_socket_timeouts();
}

static void open_busy_listener(void)
{
	the.far = listen_anywhere(SOCK_NONBLOCK);
	the.extra = socket(AF_UNIX, SOCK_STREAM, 0);
	the.near = socket(AF_UNIX, SOCK_STREAM, 0);
	connect_to(the.extra, the.far);
	set_socket_timeouts();
}

static void open_epoll(void)
{
	open_pipe(&the.extra, &the.far);
	the.near = epoll_create1(0);
	epoll_ctl(the.near, EPOLL_CTL_ADD, the.extra, &(struct epoll_event){ .events = EPOLLIN });
}

static void open_eventfd(void)
{
	the.near = eventfd(0, 0);
}

static void open_locked_file(void)
{
	char path[32];

	the.far = memfd_create("lock", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", the.far);
	the.near = open(path, O_RDWR);
	flock(the.far, LOCK_EX);
	fcntl(the.far, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
}

static void unlock(void)
{
	flock(the.far, LOCK_UN);
	fcntl(the.far, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

static void open_semaphore(void)
{
	the.semaphore = semget(IPC_PRIVATE, 1, 0600);
}

static struct {
	long type;
	char text[8];
} message = { .type = 1 };

static void open_queue(void)
{
	the.queue = msgget(IPC_PRIVATE, 0600);
}

static void open_full_queue(void)
{
	struct msqid_ds state;

	open_queue();
	msgctl(the.queue, IPC_STAT, &state);
	state.msg_qbytes = 1;
	msgctl(the.queue, IPC_SET, &state);
	msgsnd(the.queue, &message, 1, IPC_NOWAIT);
}

static void open_mq(void)
{
	char name[32];

	snprintf(name, sizeof(name), "/xperf-waits-%d", getpid());
	the.near = mq_open(name, O_RDWR | O_CREAT, 0600,
			   &(struct mq_attr){ .mq_maxmsg = 1, .mq_msgsize = 1 });
	mq_unlink(name);
}

static void open_full_mq(void)
{
	open_mq();
	mq_send(the.near, pattern, 1, 0);
}

/* One for good, because ending a context takes the kernel long. */
static aio_context_t aio;

static void open_aio(void)
{
	if (!aio)
		syscall(SYS_io_setup, 1, &aio);
}

static void start_child(void)
{
	the.child = must_fork();
	if (the.child)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		pause();
}

static void end_child(void)
{
	if (!the.moved++)
		kill(the.child, SIGKILL);
}

static void close_fixture(void)
{
	close(the.near);
	close(the.far);
	close(the.extra);
	if (the.semaphore >= 0)
		semctl(the.semaphore, 0, IPC_RMID);
	if (the.queue >= 0)
		msgctl(the.queue, IPC_RMID, NULL);
	if (the.child > 0) {
		end_child();
		TEMP_FAILURE_RETRY(waitpid(the.child, NULL, 0));
	}
}

static void forget_awaited(void)
{
	sigset_t awaited;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIG_AWAITED);
	sigtimedwait(&awaited, NULL, &(struct timespec){});
}

static long await_signal(void)
{
	sigset_t awaited;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIG_AWAITED);
	return sigtimedwait(&awaited, NULL, the.span);
}

static fd_set *near_set(fd_set *set)
{
	FD_ZERO(set);
	FD_SET(the.near, set);
	return set;
}

static long close_accepted(int fd)
{
	return fd < 0 ? fd : close(fd);
}

static long compute(void)
{
	while (!the.word)
		;
	return 0;
}

static long sleep_on(clockid_t clock, int flags, const struct timespec *time)
{
	errno = clock_nanosleep(clock, flags, time, NULL);
	return errno ? -1 : 0;
}

/* Fails with EFAULT if the call changes a register or a flag that the kernel's ABI keeps. */
static long write_and_check_registers(void)
{
	register long r10 __asm__("r10") = 10, r8 __asm__("r8") = 8, r9 __asm__("r9") = 9;
	long result = SYS_write, fd = the.near, size = LARGE;
	const char *bytes = pattern;
	bool carry;

	__asm__ volatile("stc; syscall"
			 : "+a"(result), "+D"(fd), "+S"(bytes), "+d"(size), "+r"(r10), "+r"(r8),
			   "+r"(r9), "=@ccc"(carry)
			 :
			 : "rcx", "r11", "memory");
	if (fd != the.near || bytes != pattern || size != LARGE || r10 != 10 || r8 != 8 ||
	    r9 != 9 || !carry)
		result = -EFAULT;
	errno = result < 0 ? -result : 0;
	return result < 0 ? -1 : result;
}

static long write_many_pieces(void)
{
	struct iovec pieces[LARGE / 384];

	for (size_t i = 0; i < COUNT(pieces); i++)
		pieces[i] = (struct iovec){ pattern + i * 384, 384 };
	return writev(the.near, pieces, COUNT(pieces));
}

/* Uneven, so that a call is cut short inside a piece, and with an empty one. */
#define PIECES(bytes)                              \
	((struct iovec[]){ { bytes, 100 },         \
			   { bytes + 100, 14900 }, \
			   { NULL, 0 },            \
			   { bytes + 15000, LARGE - 15000 } })
#define MESSAGE(bytes) (&(struct msghdr){ .msg_iov = PIECES(bytes), .msg_iovlen = 4 })
#define NEAR_POLL (&(struct pollfd){ the.near, POLLIN, 0 })
#define ONE_EVENT &(struct epoll_event){}, 1
#define LONG_AGO (&(struct timespec){})

/* NAME, an expression. Each may be evaluated again and again, and none blocks. */
#define RELEASES(X)                                                            \
	X(rescue, syscall(SYS_tgkill, getpid(), getpid(), SIG_RESCUE))         \
	X(send_awaited, syscall(SYS_tgkill, getpid(), getpid(), SIG_AWAITED))  \
	X(dial, connect_to(the.far, the.near))                                 \
	X(answer, close_accepted(accept(the.far, NULL, NULL)))                 \
	X(count_up, eventfd_write(the.near, 1))                                \
	X(set_word, the.word = 1)                                              \
	X(wake_futex, syscall(SYS_futex, &the.word, FUTEX_WAKE_PRIVATE, 1))    \
	X(post, semop(the.semaphore, &(struct sembuf){ 0, 1, IPC_NOWAIT }, 1)) \
	X(enqueue, msgsnd(the.queue, &message, 1, IPC_NOWAIT))                 \
	X(dequeue, msgrcv(the.queue, &message, 1, 0, IPC_NOWAIT))              \
	X(mq_enqueue, mq_timedsend(the.near, pattern, 1, 0, LONG_AGO))         \
	X(mq_dequeue, mq_timedreceive(the.near, received, 1, NULL, LONG_AGO))

enum call_flags {
	TIMED = 1 << 0,
	ALWAYS_TIMED = 1 << 1 | TIMED,
	BY_TICKS = 1 << 2 | TIMED, /* its timeout can end a little early by the clock */
	MASKS = 1 << 3,		   /* it lets in a signal that is blocked before and after */
	SENDS = 1 << 4,		   /* LARGE bytes */
	RECEIVES = 1 << 5,
	COMPUTES = 1 << 6, /* no system call at all */
};

/* NAME, flags, what makes it block, what releases it, the call. */
#define CALLS(X)                                                                                   \
	X(read, 0, open_pipe_in, feed_once, read(the.near, received, 1))                           \
	X(write, 0, open_full_pipe, drain, write(the.near, pattern, 1))                            \
	X(large_write, SENDS, open_pipe_out, drain, write_and_check_registers())                   \
	X(large_writev, SENDS, open_pipe_out, drain, writev(the.near, PIECES(pattern), 4))         \
	X(many_pieces, SENDS, open_pipe_out, drain, write_many_pieces())                           \
	X(socket_read, BY_TICKS, open_sockets, feed_once, read(the.near, received, 1))             \
	X(socket_write, BY_TICKS, open_full_socket, drain, write(the.near, pattern, 1))            \
	X(large_send, BY_TICKS | SENDS, open_sockets, drain, send(the.near, pattern, LARGE, 0))    \
	X(large_sendmsg, BY_TICKS | SENDS, open_sockets, drain,                                    \
	  sendmsg(the.near, MESSAGE(pattern), 0))                                                  \
	X(recv_all, BY_TICKS | RECEIVES, open_fed_socket, feed,                                    \
	  recv(the.near, received, LARGE, MSG_WAITALL))                                            \
	X(recvmsg_all, BY_TICKS | RECEIVES, open_fed_socket, feed,                                 \
	  recvmsg(the.near, MESSAGE(received), MSG_WAITALL))                                       \
	X(accept, BY_TICKS, open_listener, dial, close_accepted(accept(the.near, NULL, NULL)))     \
	X(connect, BY_TICKS, open_busy_listener, answer, connect_to(the.near, the.far))            \
	X(eventfd, 0, open_eventfd, count_up, read(the.near, received, 8))                         \
	X(poll, TIMED, open_pipe_in, feed_once, poll(NEAR_POLL, 1, the.milliseconds))              \
	X(ppoll, TIMED | MASKS, open_pipe_in, feed_once, ppoll(NEAR_POLL, 1, the.span, &the.mask)) \
	X(select, TIMED, open_pipe_in, feed_once,                                                  \
	  syscall(SYS_select, the.near + 1, near_set(&(fd_set){}), NULL, NULL,                     \
		  as_timeval(&(struct timeval){})))                                                \
	X(pselect, TIMED | MASKS, open_pipe_in, feed_once,                                         \
	  pselect(the.near + 1, near_set(&(fd_set){}), NULL, NULL, the.span, &the.mask))           \
	X(epoll_wait, TIMED, open_epoll, feed_once,                                                \
	  epoll_wait(the.near, ONE_EVENT, the.milliseconds))                                       \
	X(epoll_pwait, TIMED | MASKS, open_epoll, feed_once,                                       \
	  epoll_pwait(the.near, ONE_EVENT, the.milliseconds, &the.mask))                           \
	X(epoll_pwait2, TIMED | MASKS, open_epoll, feed_once,                                      \
	  syscall(SYS_epoll_pwait2, the.near, ONE_EVENT, the.span, &the.mask, 8))                  \
	X(nanosleep, ALWAYS_TIMED, open_nothing, rescue, syscall(SYS_nanosleep, the.span, NULL))   \
	X(sleep_for, ALWAYS_TIMED, open_nothing, rescue, sleep_on(CLOCK_MONOTONIC, 0, the.span))   \
	X(sleep_until, ALWAYS_TIMED, open_nothing, rescue,                                         \
	  sleep_on(CLOCK_REALTIME, TIMER_ABSTIME, the.time_of_day))                                \
	X(pause, 0, open_nothing, rescue, pause())                                                 \
	X(sigsuspend, MASKS, open_nothing, rescue, sigsuspend(&the.mask))                          \
	X(sigtimedwait, TIMED, forget_awaited, send_awaited, await_signal())                       \
	X(futex, TIMED, open_nothing, wake_futex,                                                  \
	  syscall(SYS_futex, &the.word, FUTEX_WAIT_PRIVATE, 0, the.span))                          \
	X(wait4, 0, start_child, end_child, wait4(the.child, NULL, 0, NULL) < 0 ? -1 : 0)          \
	X(flock, 0, open_locked_file, unlock, flock(the.near, LOCK_EX))                            \
	X(fcntl_lock, 0, open_locked_file, unlock,                                                 \
	  fcntl(the.near, F_OFD_SETLKW, &(struct flock){ .l_type = F_WRLCK }))                     \
	X(semop, BY_TICKS, open_semaphore, post,                                                   \
	  semtimedop(the.semaphore, &(struct sembuf){ 0, -1, 0 }, 1, the.span))                    \
	X(msgrcv, 0, open_queue, enqueue, msgrcv(the.queue, &message, 1, 0, 0))                    \
	X(msgsnd, 0, open_full_queue, dequeue, msgsnd(the.queue, &message, 1, 0))                  \
	X(mq_receive, TIMED, open_mq, mq_enqueue,                                                  \
	  syscall(SYS_mq_timedreceive, the.near, received, 1, NULL, the.time_of_day))              \
	X(mq_send, TIMED, open_full_mq, mq_dequeue,                                                \
	  syscall(SYS_mq_timedsend, the.near, pattern, 1, 0, the.time_of_day))                     \
	X(io_getevents, TIMED, open_aio, rescue,                                                   \
	  syscall(SYS_io_getevents, aio, 1, 1, &(struct io_event){}, the.span))                    \
	X(compute, COMPUTES, open_nothing, set_word, compute())

#define DEFINE_RELEASE(name, expression) \
	static void name(void)           \
	{                                \
		expression;              \
	}
RELEASES(DEFINE_RELEASE)

#define DEFINE_CALL(name, flags, prepare, release, expression) \
	static long call_##name(void)                          \
	{                                                      \
		return expression;                             \
	}
CALLS(DEFINE_CALL)

#define LIST_CALL(name, flags, prepare, release, expression) \
	{ #name, flags, prepare, release, call_##name },
static const struct call {
	const char *name;
	enum call_flags flags;
	void (*prepare)(void);
	void (*release)(void);
	long (*make)(void);
} calls[] = { CALLS(LIST_CALL) };
