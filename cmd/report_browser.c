#include "cmd/report_browser.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cmd/browse.h"
#include "cmd/changed_files.h"
#include "cmd/command.h"
#include "cmd/output.h"
#include "lib/render/tui/terminal.h"

/* One that is missing is left to be reported as ever. */
static bool is_stream(const char *path)
{
	struct stat status;

	return !strcmp(path, "-") ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

const char *report_browser_objection(const struct reading *reading)
{
	bool has_stream =
		!reading->inputs.nr &&
		(access(DEFAULT_INPUT, F_OK) ? !isatty(STDIN_FILENO) : is_stream(DEFAULT_INPUT));

	vector_for_each(path, &reading->inputs)
		has_stream |= is_stream(*path);
	return terminal_objection() ?: has_stream ? "the browser needs a file to read again" : NULL;
}

static struct error *add_input(struct subject *subject, const char *path, struct session *session)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC), errnum = errno;
	struct error *err = fd < 0 ? error_system(errnum, "cannot open '%s'", path) :
				     subject_hold(subject, path, fd);

	if (!err)
		return profile_add(&subject->profile, session);
	session_destroy(session);
	return err;
}

static struct error *read_inputs(struct reading *reading, struct subject *subject)
{
	struct session *session;
	struct rlimit files;

	/* Each rank of a job stays open. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if (!reading->inputs.nr) {
		TRY(reading_open_only(reading, &session));
		TRY(add_input(subject, DEFAULT_INPUT, session));
	}
	vector_for_each(path, &reading->inputs) {
		TRY(reading_open(reading, *path, &session));
		TRY(add_input(subject, *path, session));
	}
	subject->options = reading->session;
	TRY(profile_finish(&subject->profile));
	TRY(reading_conclude(&subject->profile, 1));
	return changed_files_error();
}

static struct error *browse(struct browsing *browsing, struct reading *reading,
			    const struct profile *settings, const struct report_options *options)
{
	const struct browser_options choices = { options->rows.order,
						 options->rows.children,
						 options->relative,
						 report_has_figure(options, FIGURE_SAMPLES),
						 options->rows.only_named,
						 options->min_percent,
						 .filters = reading_typed_filters() };
	__cleanup(subject_destroy_p) struct subject *subject = NULL;
	struct error *err;

	TRY(subject_create(&reading->session, &subject));
	subject->profile = *settings;
	subject->profile.details = SUBJECT_DETAILS | sort_order_details(&choices.order) |
				   (reading->session.no_inline ? 0 : DETAIL_INLINES);
	err = read_inputs(reading, subject);
	messages_take(&subject->warnings);
	if (err) {
		messages_print(&subject->warnings);
		return err;
	}
	TRY(browsing_init(browsing, take(subject), &choices));
	TRY(browsing_open_screen(browsing, output_style().color));
	while (!browsing_is_over(browsing))
		TRY(browsing_step(browsing, -1, -1));
	return NULL;
}

struct error *report_browse(struct reading *reading, const struct profile *settings,
			    const struct report_options *options)
{
	__cleanup(browsing_deinit) struct browsing browsing = {};
	struct error *err;

	browsing_guard();
	messages_hold(true);
	err = browse(&browsing, reading, settings, options);
	browsing_close_screen(&browsing);
	messages_hold(false);
	browsing_warn(&browsing);
	browsing_pass_signal_on(&browsing);
	return err ?: changed_files_error();
}
