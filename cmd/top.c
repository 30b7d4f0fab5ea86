/*
 * xperf top: the browser, on the last seconds of a running program. A child records as xperf
 * record does, into a pipe; at each interval the newest of that is read as a recording.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>

#include "cmd/browse.h"
#include "cmd/command.h"
#include "cmd/feed.h"
#include "cmd/gate.h"
#include "cmd/output.h"
#include "cmd/reading.h"
#include "lib/base/clock.h"
#include "lib/base/file_watch.h"
#include "lib/base/text.h"
#include "lib/render/tui/terminal.h"

enum {
	MAX_WINDOW_SIZE = 64 << 20,
	/* A store keeps every binary and address that it has met, so it is begun anew at times. */
	READINGS_PER_STORE = 100,
	DEFAULT_ENTRIES = 20,
	MAX_SHOWN_OUTPUT = 64 << 10,
	/* Between looks at whether the recorder has ended. */
	MAX_WAIT_MS = 100,
};

static const u64 MIN_TIME = 50 * NSEC_PER_MSEC, MAX_TIME = 3600 * NSEC_PER_SEC;
/* By then the first samples have come. */
static const u64 FIRST_DELAY = 500 * NSEC_PER_MSEC;

struct top {
	struct sampling sampling;
	struct symbol_options symbols;
	struct ignore_rules ignore;
	struct browser_options options;
	u64 interval;
	u64 entries;
	bool stdio;
	bool att_syntax;

	struct style style;
	struct feed feed;
	struct live_state live;
	struct buffer name;
	struct buffer ending;
	struct browsing browsing;
	struct symbol_store *store;
	struct symbol_store *old_store; /* until its last subject has gone */
	unsigned int nr_readings;	/* in the present store */
	u64 next_reading;
	bool is_reading_the_end;
	bool has_read_the_end;
	u64 nr_printed;
	size_t nr_warnings; /* that have been printed */
};

static void top_deinit(struct top *top)
{
	browsing_deinit(&top->browsing);
	symbol_store_destroy(top->old_store);
	symbol_store_destroy(top->store);
	feed_deinit(&top->feed);
	buffer_deinit(&top->name);
	buffer_deinit(&top->ending);
	ignore_rules_deinit(&top->ignore);
	sampling_deinit(&top->sampling);
}

static struct error *option_time(const struct option_spec *option, const char *arg)
{
	u64 *time = option->value;

	if (text_to_seconds(arg, time) && *time >= MIN_TIME && *time <= MAX_TIME)
		return NULL;
	return error_new(ERROR_USAGE, "--%s takes 0.05 to 3600 seconds, not '%s'",
			 option->long_name, arg);
}

static char **parse_top_options(struct top *top, int argc, char **argv)
{
	const struct option_spec options[] = {
		OPT_CALLBACK('d', "delay", "SECONDS", option_time, &top->interval,
			     "between two updates (default: 1)"),
		OPT_CALLBACK(0, "window", "SECONDS", option_time, &top->feed.recent.span,
			     "show the samples of the last SECONDS (default: 5)"),
		OPT_FLAG(0, "stdio", &top->stdio, "print a table at each update"),
		OPT_CLEAR(0, "tui", &top->stdio, NULL),
		OPT_U64('E', "entries", "N", &top->entries, "rows in that table (default: 20)"),
		OPT_CALLBACK('s', "sort", "KEYS", option_sort, &top->options.order,
			     "sum samples by these (default: dso,sym)"),
		OPT_CLEAR(0, "no-children", &top->options.children,
			  "leave out the column that counts callees"),
		OPT_FLAG(0, "children", &top->options.children, NULL),
		OPT_CALLBACK(0, "ignore", "KIND:GLOB", option_ignore, &top->ignore,
			     "leave out the findings in these functions, binaries or files"),
		OPT_STRING('o', "output", "FILE", &top->live.output_name,
			   "the name that is offered for saving (perf.data)"),
		OPT_SAMPLING(&top->sampling),
		OPT_TARGET(&top->sampling),
		OPT_SYNTAX(&top->att_syntax),
		OPT_SYMBOLS(&top->symbols),
		OPT_COLOR,
		OPT_VERBOSITY,
		{},
	};
	const struct usage usage = {
		"xperf top [OPTIONS] [-p PID | -t TID | -a | -C CPUS | [--] COMMAND...]", options,
		.operands_are_command = true
	};

	return parse_options(argc, argv, &usage);
}

static void name_target(struct top *top, char **command)
{
	const struct sampling *sampling = &top->sampling;

	if (sampling->pids || sampling->tids)
		buffer_printf(&top->name, "%s %s", sampling->pids ? "process" : "thread",
			      sampling->pids ?: sampling->tids);
	else if (sampling->cpus)
		buffer_printf(&top->name, "CPU %s", sampling->cpus);
	else if (sampling->all_cpus)
		buffer_add_string(&top->name, "all CPUs");
	else
		for (; *command; command++)
			buffer_printf(&top->name, "%s%s", *command, command[1] ? " " : "");
	top->live.name = buffer_string(&top->name);
}

static struct error *read_subject(struct subject *subject)
{
	struct session *session;

	messages_take(NULL);
	TRY(subject_open(subject->inputs.items, &subject->options, &session));
	TRY(profile_add(&subject->profile, session));
	TRY(profile_finish(&subject->profile));
	TRY(session_conclude(session));
	messages_take(&subject->warnings);
	return NULL;
}

static struct error *prepare_store(struct top *top)
{
	struct explorer *explorer = &top->browsing.explorer;

	/* Nothing that came from a binary can be trusted once that has been overwritten. */
	if (file_watch_changed()) {
		explorer_clear(explorer);
		browsing_refresh(&top->browsing);
		symbol_store_destroy(take(top->store));
		symbol_store_destroy(take(top->old_store));
		file_watch_forget();
	}
	if (top->old_store &&
	    (!explorer->subject || explorer->subject->options.store == top->store)) {
		symbol_store_destroy(take(top->old_store));
		malloc_trim(0);
	}
	if (top->store && (top->old_store || ++top->nr_readings < READINGS_PER_STORE))
		return NULL;
	top->old_store = take(top->store);
	top->nr_readings = 0;
	return symbol_store_create(&top->symbols, &top->store);
}

static struct error *start_reading(struct top *top, u64 now)
{
	__cleanup(subject_destroy_p) struct subject *subject = NULL;
	int fd;

	TRY(prepare_store(top));
	/* One thread takes least from the program. */
	TRY(subject_create(&(struct session_options){ top->store, .att_syntax = top->att_syntax,
						      .nr_threads = 1 },
			   &subject));
	subject->profile.details =
		SUBJECT_DETAILS | DETAIL_INLINES | sort_order_details(&top->options.order);
	subject->profile.time_quantum = DEFAULT_TIME_QUANTUM;
	subject->profile.ignore = &top->ignore;
	TRY(recent_expire(&top->feed.recent, now));
	TRY(recent_write(&top->feed.recent, &fd));
	TRY(subject_hold(subject, "top", fd));
	feed_add_warnings(&subject->warnings);
	top->next_reading = max(top->next_reading + top->interval, now + top->interval / 2);
	return explorer_renew(&top->browsing.explorer, take(subject), read_subject);
}

static struct error *print_table(struct top *top)
{
	const struct subject *subject = top->browsing.explorer.subject;
	__cleanup_buffer struct buffer text = {};

	if (!subject || top->nr_printed == top->browsing.explorer.nr_subjects)
		return NULL;
	top->nr_printed = top->browsing.explorer.nr_subjects;
	/* Most are there for good, with other figures each time. */
	if (subject_count_warnings(subject) > top->nr_warnings)
		browsing_warn(&top->browsing);
	top->nr_warnings = max(top->nr_warnings, subject_count_warnings(subject));
	TRY(browser_print(top->browsing.browser, &top->style, top->entries ?: SIZE_MAX, &text));
	buffer_add_char(&text, '\n');
	return output_write(&text);
}

static void note_ending(struct top *top)
{
	if (top->feed.recorder || top->live.ending)
		return;
	buffer_printf(&top->ending, top->feed.status ? "ended with status %d" : "ended",
		      top->feed.status);
	top->live.ending = buffer_string(&top->ending);
	top->next_reading = 0;
	browsing_refresh(&top->browsing);
}

static bool may_read(const struct top *top)
{
	return !top->has_read_the_end && !explorer_is_busy(&top->browsing.explorer) &&
	       !browser_holds_still(top->browsing.browser);
}

static struct error *take_step(struct top *top)
{
	struct explorer *explorer = &top->browsing.explorer;
	const u64 now = clock_now(), nr_subjects = explorer->nr_subjects;
	u64 wait = MAX_WAIT_MS;
	struct error *err;

	if (may_read(top) && now >= top->next_reading) {
		TRY(start_reading(top, now));
		top->is_reading_the_end = top->live.ending;
	} else if (may_read(top)) {
		wait = min(wait, (top->next_reading - now) / NSEC_PER_MSEC + 1);
	}
	err = browsing_step(&top->browsing, top->feed.records, (int)wait);
	top->has_read_the_end |= top->is_reading_the_end && explorer->nr_subjects > nr_subjects;
	/* The next reading begins afresh. */
	if (err && file_watch_changed())
		error_destroy(take(err));
	TRY(err);
	TRY(feed_take(&top->feed));
	note_ending(top);
	return top->stdio ? print_table(top) : NULL;
}

static void add_output(struct buffer *out, void *side)
{
	side_terminal_read(side, MAX_SHOWN_OUTPUT, out);
}

static struct error *watch(struct top *top, char **command, char **own_argv)
{
	struct browsing *browsing = &top->browsing;
	/* "xperf top xz -c big >big.xz" asks for no tables in there. */
	const bool leaves_output = !top->stdio && *command && !isatty(STDOUT_FILENO);

	top->stdio |= !!terminal_objection();
	top->sampling.all_cpus |= !*command && !sampling_has_target(&top->sampling);
	name_target(top, command);
	TRY(symbol_store_create(&top->symbols, &top->store));
	TRY(feed_start(&top->feed, &top->sampling, command, own_argv, !top->stdio));

	if (leaves_output)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	top->style = output_style();
	top->live.add_output = add_output;
	top->live.context = &top->feed.side;
	top->options.live = &top->live;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	browsing_guard();
	TRY(browsing_init(browsing, NULL, &top->options));
	while (!top->feed.recent.has_begun && top->feed.recorder && !browsing_is_over(browsing)) {
		TRY(browsing_step(browsing, top->feed.records, MAX_WAIT_MS));
		TRY(feed_take(&top->feed));
	}
	/* The recorder has said why. */
	if (!top->feed.recent.has_begun)
		return NULL;

	messages_hold(true);
	if (!top->stdio)
		TRY(browsing_open_screen(browsing, top->style.color));
	top->next_reading =
		clock_now() + (top->stdio ? top->interval : min(top->interval, FIRST_DELAY));
	while (!browsing_is_over(browsing) && !(top->stdio && top->has_read_the_end))
		TRY(take_step(top));
	return NULL;
}

/* The recorder has more to say as it ends. */
static void print_last_warnings(struct top *top)
{
	struct subject *subject = top->browsing.explorer.subject;
	__cleanup_buffer struct buffer own = {};
	struct buffer *warnings = subject ? &subject->warnings : &own;

	feed_add_warnings(warnings);
	messages_print(warnings);
}

int cmd_top(int argc, char **argv)
{
	__cleanup(top_deinit) struct top top = {
		.sampling = SAMPLING_INIT,
		.options.children = true,
		.interval = NSEC_PER_SEC,
		.entries = DEFAULT_ENTRIES,
		.feed = { .records = -1,
			  .recent = { 5 * NSEC_PER_SEC, .max_size = MAX_WINDOW_SIZE } },
		.live.output_name = "perf.data",
	};
	struct browsing *browsing = &top.browsing;
	char **command = parse_top_options(&top, argc, argv);
	/* The program's name stands before the command's. */
	struct error *err = watch(&top, command, argv - 1);
	const bool had_ended = !top.feed.recorder;
	int status;

	browsing_close_screen(browsing);
	messages_hold(false);
	/* A reader that has seen enough is no failure. */
	if (err && err->errnum == EPIPE)
		error_destroy(take(err));
	status = exit_status(err);
	feed_stop(&top.feed, browsing->signal ?: status ? 0 : SIGTERM, browsing->is_from_terminal);
	if (!top.stdio)
		print_last_warnings(&top);
	browsing_pass_signal_on(browsing);
	return status ?: had_ended ? top.feed.status : EXIT_SUCCESS;
}
