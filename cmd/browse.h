/* What report and top have in common: a browser, its terminal, and the signals that end it. */
#pragma once

#include "lib/render/tui/browser.h"

/* All zeros has nothing to deinit. */
struct browsing {
	struct explorer explorer;
	struct browser *browser;
	int signal;	       /* that has ended it, or 0 */
	bool is_from_terminal; /* that signal, which the rest of the job then has too */

	/* Private. */
	bool has_begun;
	int signals;
	bool has_screen;
	bool needs_frame;
};

/* Call before anything is read. No signal then leaves the terminal in a state. */
void browsing_guard(void);

/* From now on, new threads take no signals. @subject is as for explorer_init(). */
__must_check struct error *browsing_init(struct browsing *browsing, struct subject *subject,
					 const struct browser_options *options);
void browsing_deinit(struct browsing *browsing);

/* Without a screen there are no keys, and nothing is drawn. */
__must_check struct error *browsing_open_screen(struct browsing *browsing, bool has_color);
void browsing_close_screen(struct browsing *browsing);

/* Call when something has changed that the browser shows. */
void browsing_refresh(struct browsing *browsing);

/* Draws, then waits for something to happen, for @other_fd, or for @timeout_ms; as poll() does. */
__must_check struct error *browsing_step(struct browsing *browsing, int other_fd, int timeout_ms);

static inline bool browsing_is_over(const struct browsing *browsing)
{
	return browsing->signal || browser_has_quit(browsing->browser);
}

/* Prints the warnings of the subject on show. */
void browsing_warn(const struct browsing *browsing);

/* If a signal has ended it, dies of that. */
void browsing_pass_signal_on(const struct browsing *browsing);
