#include "cmd/browse.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "cmd/changed_files.h"
#include "cmd/command.h"
#include "cmd/progress.h"
#include "lib/render/tui/terminal.h"

enum {
	/* An answer that comes sooner is drawn without a frame that says it is on its way. */
	ANSWER_PATIENCE_MS = 40,
	PROGRESS_INTERVAL_MS = 200,
};

enum {
	POLL_SIGNALS,
	POLL_EXPLORER,
	POLL_KEYBOARD,
	POLL_OTHER,
	NR_POLLS
};

static struct error *take_signals(struct browsing *browsing)
{
	static const int numbers[] = {
		SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH, SIGCONT
	};
	struct sigaction action;
	sigset_t taken;

	sigemptyset(&taken);
	array_for_each(number, numbers) {
		if (!sigaction(*number, NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&taken, *number);
	}
	sigprocmask(SIG_BLOCK, &taken, NULL);
	browsing->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	return browsing->signals < 0 ? error_system(errno, "cannot receive signals") : NULL;
}

void browsing_guard(void)
{
	terminal_guard();
	changed_files_guard(NULL);
}

struct error *browsing_init(struct browsing *browsing, struct subject *subject,
			    const struct browser_options *options)
{
	progress_end();
	browsing->has_begun = true;
	browsing->signals = -1;
	TRY(explorer_init(&browsing->explorer, subject));
	TRY(browser_create(&browsing->explorer, options, &browsing->browser));
	return take_signals(browsing);
}

void browsing_deinit(struct browsing *browsing)
{
	if (!browsing->has_begun)
		return;
	explorer_deinit(&browsing->explorer);
	browser_destroy(browsing->browser);
	close_fd(&browsing->signals);
}

struct error *browsing_open_screen(struct browsing *browsing, bool has_color)
{
	TRY(terminal_open(has_color));
	browsing->has_screen = browsing->needs_frame = true;
	return NULL;
}

void browsing_close_screen(struct browsing *browsing)
{
	terminal_close();
	browsing->has_screen = false;
}

void browsing_refresh(struct browsing *browsing)
{
	browser_refresh(browsing->browser);
	browsing->needs_frame = true;
}

/* With the signal's own action, whatever mask and handler it has had here. */
static void suffer(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	raise(number);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static void handle_signals(struct browsing *browsing)
{
	struct signalfd_siginfo info;

	while (read(browsing->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGTSTP) {
			terminal_suspend();
			suffer(SIGTSTP);
		} else if (info.ssi_signo != SIGWINCH && info.ssi_signo != SIGCONT) {
			browsing->signal = (int)info.ssi_signo;
			browsing->is_from_terminal = info.ssi_code == SI_KERNEL;
		} else if (browsing->has_screen) {
			terminal_distrust();
		}
		browsing->needs_frame = true;
	}
}

static struct error *collect(struct browsing *browsing)
{
	struct error *err = explorer_collect(&browsing->explorer);

	browsing_refresh(browsing);
	return err;
}

static struct error *draw(struct browsing *browsing)
{
	struct explorer *explorer = &browsing->explorer;
	struct pollfd done = { explorer->done, POLLIN, 0 };

	for (int waits = 0;; waits++) {
		TRY(browser_compose(browsing->browser));
		TRY(explorer_proceed(explorer));
		if (!explorer_owes(explorer) || waits > NR_STUDY_KINDS ||
		    poll(&done, 1, ANSWER_PATIENCE_MS) <= 0)
			break;
		TRY(collect(browsing));
	}
	browser_paint(browsing->browser);
	browsing->needs_frame = false;
	return NULL;
}

static struct error *handle_keys(struct browsing *browsing)
{
	for (int key; (key = terminal_take_key()) != PRESS_NONE;)
		TRY(browser_press(browsing->browser, key));
	TRY(browser_compose(browsing->browser));
	if (browser_holds_still(browsing->browser))
		explorer_cancel_renewal(&browsing->explorer);
	browsing->needs_frame = true;
	return NULL;
}

struct error *browsing_step(struct browsing *browsing, int other_fd, int timeout_ms)
{
	struct pollfd polls[NR_POLLS] = {
		[POLL_SIGNALS] = { browsing->signals, POLLIN, 0 },
		[POLL_EXPLORER] = { browsing->explorer.done, POLLIN, 0 },
		[POLL_KEYBOARD] = { browsing->has_screen ? terminal_keyboard() : -1, POLLIN, 0 },
		[POLL_OTHER] = { other_fd, POLLIN, 0 },
	};

	if (browsing->has_screen && browsing->needs_frame)
		TRY(draw(browsing));
	if (browsing_is_over(browsing))
		return NULL;
	if (explorer_owes(&browsing->explorer))
		timeout_ms = min((unsigned int)timeout_ms, PROGRESS_INTERVAL_MS);
	if (!poll(polls, NR_POLLS, timeout_ms))
		browsing->needs_frame |= explorer_owes(&browsing->explorer);
	handle_signals(browsing);
	if (polls[POLL_KEYBOARD].revents & ~POLLIN)
		browsing->signal = browsing->signal ?: SIGHUP;
	else if (polls[POLL_KEYBOARD].revents && !browsing->signal)
		TRY(handle_keys(browsing));
	return polls[POLL_EXPLORER].revents ? collect(browsing) : NULL;
}

void browsing_warn(const struct browsing *browsing)
{
	if (browsing->explorer.subject)
		messages_print(&browsing->explorer.subject->warnings);
}

void browsing_pass_signal_on(const struct browsing *browsing)
{
	if (browsing->signal)
		suffer(browsing->signal);
}
