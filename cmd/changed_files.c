/*
 * Files are mapped for speed, by xperf and by libelf. Reading stops as soon as
 * a file_watch sees a change; this is for the threads that meet it sooner.
 */
#include "cmd/changed_files.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "lib/base/file.h"
#include "lib/base/file_watch.h"
#include "lib/base/text.h"
#include "lib/render/tui/terminal.h"

#define CHANGED "was truncated or overwritten while it was being read; the output may be incomplete"

static const int faults[] = { SIGBUS, SIGSEGV, SIGFPE, SIGABRT };
static struct sigaction previous[NSIG];
static void (*before_exit)(void);

/* libdw opens some files by itself. No fault on a file's page can lie in malloc() or fopen(). */
static void blame_mapping(uintptr_t address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[PATH_MAX + 128];

	while (maps && fgets(line, sizeof(line), maps)) {
		char *dash, *path = strchr(line, '/');

		if (path && strtoull(line, &dash, 16) <= address &&
		    address < strtoull(dash + 1, NULL, 16))
			file_watch_report(strsep(&path, "\n"));
	}
	if (maps)
		fclose(maps);
}

static bool fill_with_zeros(u8 *address)
{
	size_t size = getpagesize();

	if (!file_watch_changed())
		blame_mapping((uintptr_t)address);
	return file_watch_changed() &&
	       mmap(address - (uintptr_t)address % size, size, PROT_READ,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

/* The heap may be in ruins, and any lock taken. */
static __attribute__((noreturn)) void give_up(const char *name)
{
	static atomic_flag begun = ATOMIC_FLAG_INIT;
	static char line[PATH_MAX + sizeof(CHANGED) + 16];
	char *at;

	while (atomic_flag_test_and_set(&begun))
		pause();
	terminal_restore();
	at = stpcpy(line, "xperf: '");
	while (*name) {
		size_t length = text_printable_char(name);

		at = mempcpy(at, length ? name : "?", length ?: 1);
		name += length ?: 1;
	}
	errno = file_write_all(STDERR_FILENO, line, stpcpy(at, "' " CHANGED "\n") - line);
	if (before_exit)
		before_exit();
	_exit(EXIT_FAILURE);
}

static void handle_fault(int number, siginfo_t *info, void *context __maybe_unused)
{
	int saved_errno = errno;
	const char *name;

	if (number != SIGBUS || info->si_code != BUS_ADRERR || !fill_with_zeros(info->si_addr)) {
		name = file_watch_changed();
		if (name)
			give_up(name);
		/* No file is to blame. A true fault comes again by itself, with its address. */
		sigaction(number, &previous[number], NULL);
		if (info->si_code <= 0)
			raise(number);
	}
	errno = saved_errno;
}

void changed_files_guard(void (*last_step)(void))
{
	const struct sigaction action = { .sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO };

	before_exit = last_step;
	array_for_each(number, faults)
		sigaction(*number, &action, &previous[*number]);
}

struct error *changed_files_error(void)
{
	const char *name = file_watch_changed();

	return name ? error_new(ERROR_OTHER, "'%s' " CHANGED, name) : NULL;
}
