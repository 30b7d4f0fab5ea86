/* xperf: a profiler whose samples carry the values of the vector registers. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "cmd/perf_habits.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "record", cmd_record, "run a command and sample it, with its vector registers" },
	{ "report", cmd_report, "show where the time went, and what the registers say about it" },
	{ "top", cmd_top, "show the same of a running program, live" },
	{ "diff", cmd_diff, "compare time, width and findings between two runs" },
	{ "list", cmd_list, "show the events, and the registers that each capture path has here" },
	{ "script", cmd_script, "print each sample as a line of text or JSON" },
	{ "regs", cmd_regs, "show each sample's instruction and the lanes of its registers" },
	{ "annotate", cmd_annotate, "list a function's instructions, with their time and lanes" },
	{ "archive", cmd_archive,
	  "put a recording and its binaries in one file that opens anywhere" },
	{ "convert", cmd_convert, "rewrite a recording in the form that another tool needs" },
};

static void print_usage(FILE *stream)
{
	fputs("usage: xperf [--version] [--help] COMMAND [ARGS]\n\n", stream);
	array_for_each(command, commands)
		fprintf(stream, "  %-10s%s\n", command->name, command->summary);
	fputs("\nSee 'xperf COMMAND --help' or 'man xperf-COMMAND'.\n", stream);
}

static int run_command(int argc, char **argv)
{
	const char *nearest;

	for (char *letter = argv[0]; *letter; letter++)
		*letter = tolower((u8)*letter);
	array_for_each(command, commands) {
		if (!strcmp(argv[0], command->name))
			return command->run(argc, argv);
	}
	nearest = habit_nearest_command(argv[0]);
	if (nearest)
		print_message("'%s' is perf's, and not in xperf; %s", argv[0], nearest);
	else
		print_message("unknown command '%s'; see 'xperf --help'", argv[0]);
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 1) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "version")) {
		puts("xperf version " XPERF_VERSION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
		if (argc > 1 && *argv[1] != '-')
			return run_command(2, (char *[]){ argv[1], "--help", NULL });
		print_usage(stdout);
		return EXIT_SUCCESS;
	}
	return run_command(argc, argv);
}

int main(int argc, char **argv)
{
	int status;

	messages_init();
	status = dispatch(argc - 1, argv + 1);

	/* A full disk is no success, but a reader that has seen enough is no failure. */
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE && !status)
		status = exit_status(error_system(errno, "cannot write to standard output"));
	return status;
}
