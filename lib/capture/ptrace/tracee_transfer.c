#include "lib/capture/ptrace/tracee_transfer.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "lib/capture/ptrace/tracee_stub.h"
#include "lib/capture/remote_memory.h"

enum {
	STACK_ALIGNMENT = 16,
	/* Stacks can be as small as a goroutine's. Further pieces take further calls. */
	PIECES_AT_ONCE = 8,
	/* With any other, the rest would not mean the same as a call of its own. */
	PLAIN_FLAGS = MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE | MSG_CMSG_CLOEXEC,
	/* The kernel moves no more in one call. */
	MAX_TRANSFER = INT_MAX & -HOST_PAGE_SIZE,
};

/* What the second and third arguments are. */
enum transfer_shape {
	BUFFER,
	PIECES,
	MESSAGE,
};

static const struct transfer {
	long number;
	enum transfer_shape shape;
	unsigned int flags_arg; /* 0 for none */
	bool receives;
} transfers[] = {
	{ SYS_write, BUFFER, 0, false },   { SYS_writev, PIECES, 0, false },
	{ SYS_sendto, BUFFER, 3, false },  { SYS_sendmsg, MESSAGE, 2, false },
	{ SYS_recvfrom, BUFFER, 3, true }, { SYS_recvmsg, MESSAGE, 2, true },
};

/* What goes on the thread's stack. A BUFFER needs only the frame. */
struct remainder {
	struct stub_frame frame;
	struct msghdr message;
	struct iovec pieces[PIECES_AT_ONCE];
};

static const struct transfer *transfer_of(const struct traced_call *call)
{
	const struct call_regs *regs = &call->regs;

	if (regs->result <= 0 || regs->result >= MAX_TRANSFER)
		return NULL;
	/* The length of the room for a sender's address has been overwritten. */
	if (regs->number == SYS_recvfrom && regs->args[4])
		return NULL;
	array_for_each(transfer, transfers) {
		int flags = transfer->flags_arg ? regs->args[transfer->flags_arg] : 0;

		if (transfer->number == regs->number && !(flags & ~PLAIN_FLAGS) &&
		    (!transfer->receives || flags & MSG_WAITALL) &&
		    (transfer->shape != BUFFER || (u64)regs->result < regs->args[2]))
			return transfer;
	}
	return NULL;
}

bool transfer_may_be_short(const struct traced_call *call)
{
	return transfer_of(call);
}

static bool would_wait_for_all(const struct traced_call *call, const struct transfer *transfer)
{
	__cleanup_close int fd = call_borrow_file(call);
	struct pollfd state = { .fd = fd };
	struct stat file;

	if (fstat(fd, &file) || fcntl(fd, F_GETFL) & O_NONBLOCK ||
	    !(S_ISFIFO(file.st_mode) || socket_option(fd, SO_TYPE) == SOCK_STREAM || isatty(fd)))
		return false;
	/* An error is for the program's next call to find. */
	poll(&state, 1, 0);
	return !(state.revents & (transfer->receives ? POLLERR : POLLERR | POLLHUP));
}

/* Copies what follows the first @done bytes of the @count pieces at @address. Returns how many. */
static size_t remaining_pieces(pid_t tid, u64 address, size_t count, size_t done, struct iovec *ret)
{
	struct iovec all[IOV_MAX] = {};
	size_t found = 0;

	if (count > IOV_MAX ||
	    remote_read(tid, address, all, count * sizeof(*all)) != count * sizeof(*all))
		return 0;
	for (size_t i = 0; i < count && found < PIECES_AT_ONCE; i++) {
		size_t skipped = min(done, all[i].iov_len);

		done -= skipped;
		if (skipped < all[i].iov_len)
			ret[found++] = (struct iovec){ (char *)all[i].iov_base + skipped,
						       all[i].iov_len - skipped };
	}
	return found;
}

/* Points @regs at the bytes that are left, through @rest, which will be at @regs->sp. */
static bool skip_what_is_done(pid_t tid, enum transfer_shape shape, struct call_regs *regs,
			      struct remainder *rest)
{
	u64 pieces = regs->sp + offsetof(struct remainder, pieces), done = regs->result;
	u64 *address = &regs->args[1], *length = &regs->args[2];
	struct msghdr message = {};

	switch (shape) {
	case BUFFER:
		*address += done;
		*length -= done;
		return true;
	case PIECES:
		*length = remaining_pieces(tid, *address, *length, done, rest->pieces);
		*address = pieces;
		return *length;
	case MESSAGE:
		/* Ancillary data belongs to the call as a whole. */
		if (remote_read(tid, *address, &message, sizeof(message)) != sizeof(message) ||
		    message.msg_control)
			return false;
		rest->message.msg_iov = (void *)pieces;
		rest->message.msg_iovlen = remaining_pieces(tid, (u64)message.msg_iov,
							    message.msg_iovlen, done, rest->pieces);
		*address = regs->sp + offsetof(struct remainder, message);
		return rest->message.msg_iovlen;
	}
	return false;
}

bool transfer_continue(const struct traced_call *call)
{
	const struct transfer *transfer = transfer_of(call);
	struct remainder rest = { .frame = host_stub_frame(&call->regs) };
	struct call_regs regs = call->regs;
	size_t size;

	if (!transfer)
		return false;
	size = transfer->shape == BUFFER ? sizeof(rest.frame) : sizeof(rest);
	regs.sp = (regs.sp - HOST_RED_ZONE - size) & -(u64)STACK_ALIGNMENT;
	if (!skip_what_is_done(call->tid, transfer->shape, &regs, &rest) ||
	    !would_wait_for_all(call, transfer))
		return false;
	/* A socket that has taken some bytes raises no SIGPIPE in that call. */
	if (transfer->flags_arg && !transfer->receives)
		regs.args[transfer->flags_arg] |= MSG_NOSIGNAL;

	/* The same call, because a seccomp filter may allow no other. */
	host_reload_call(&regs);
	regs.ip = stub_install(call->tid);
	return regs.ip && remote_write(call->tid, regs.sp, &rest, size) &&
	       host_write_call(call->tid, &regs);
}
