#include "lib/capture/live/side_terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>

enum {
	RING_SIZE = 1 << 20,
	/* A process that the command has left behind may keep the terminal open. */
	DRAIN_PATIENCE_MS = 300,
};

struct printed {
	_Atomic u64 size;
	char ring[RING_SIZE];
};

/* Reading fails once nobody has the other side open. */
static __attribute__((noreturn)) void keep_output(int master, struct printed *printed)
{
	ssize_t size;

	setsid();
	prctl(PR_SET_NAME, "xperf-output");
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
	do {
		const size_t at = printed->size % RING_SIZE;

		size = TEMP_FAILURE_RETRY(read(master, printed->ring + at, RING_SIZE - at));
		printed->size += max(size, 0);
	} while (size > 0);
	_exit(EXIT_SUCCESS);
}

/* The real terminal adds the carriage returns when it gets the text. */
static void imitate_standard_output(int fd)
{
	struct termios modes;
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		ioctl(fd, TIOCSWINSZ, &size);
	if (!tcgetattr(fd, &modes)) {
		modes.c_oflag &= ~ONLCR;
		tcsetattr(fd, TCSANOW, &modes);
	}
}

static struct error *cannot_open(void)
{
	return error_advise(error_system(errno, "cannot open a terminal for the command"),
			    "use --stdio");
}

struct error *side_terminal_open(struct side_terminal *side)
{
	const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
	__cleanup_close int master = posix_openpt(flags), fd = -1;
	void *printed;

	if (master < 0 || unlockpt(master))
		return cannot_open();
	fd = ioctl(master, TIOCGPTPEER, flags);
	if (fd < 0)
		return cannot_open();
	imitate_standard_output(fd);
	printed = mmap(NULL, sizeof(struct printed), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (printed == MAP_FAILED)
		return cannot_open();
	*side = (struct side_terminal){ printed, take_fd(&fd), fork() };
	if (side->keeper)
		return side->keeper < 0 ? cannot_open() : NULL;
	close(side->fd);
	keep_output(master, printed);
}

void side_terminal_deinit(struct side_terminal *side)
{
	if (!side->printed)
		return;
	close_fd(&side->fd);
	munmap(take(side->printed), sizeof(struct printed));
}

/* It does not become the controlling terminal, or the recorder's end would hang up on all. */
void side_terminal_enter(const struct side_terminal *side)
{
	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (isatty(fd))
			dup2(side->fd, fd);
	}
}

void side_terminal_drain(struct side_terminal *side)
{
	close_fd(&side->fd);
	for (int waited = 0; waited < DRAIN_PATIENCE_MS && !waitpid(side->keeper, NULL, WNOHANG);
	     waited++)
		usleep(1000);
}

u64 side_terminal_read(const struct side_terminal *side, size_t max_size, struct buffer *out)
{
	const u64 end = side->printed->size, start = end - min(end, min(max_size, RING_SIZE));

	for (u64 at = start, size; at < end; at += size) {
		size = min(end - at, RING_SIZE - at % RING_SIZE);
		buffer_add(out, side->printed->ring + at % RING_SIZE, size);
	}
	return start;
}
