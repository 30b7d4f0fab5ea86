/* xperf archive: one file that opens on any machine. */
#include <inttypes.h>

#include "cmd/changed_files.h"
#include "cmd/command.h"
#include "cmd/output.h"
#include "cmd/reading.h"
#include "lib/data/output_file.h"
#include "lib/render/archive/archive_write.h"

struct archive_command {
	struct reading reading;
	const char *output_name;
	struct output_file output;
	bool no_source;
};

static void archive_command_deinit(struct archive_command *command)
{
	output_file_deinit(&command->output);
	reading_deinit(&command->reading);
}

static struct error *open_output(struct archive_command *command)
{
	const char *name = command->output_name;
	char old[PATH_MAX];

	if (!name)
		return error_new(ERROR_USAGE, "name the archive to write with -o");
	if (!strcmp(name, "-") && isatty(STDOUT_FILENO))
		return error_new(ERROR_USAGE, "an archive is not text; name a file, or use a pipe");
	TRY(reading_check_output(&command->reading, "-o", file_id_of_path(name)));
	TRY(output_file_open(&command->output, name));
	if (!command->output.path || access(command->output.path, F_OK))
		return NULL;
	snprintf(old, sizeof(old), "%s.old", command->output.path);
	return reading_check_output(&command->reading, "keeping the previous OUT as OUT.old",
				    file_id_of_path(old));
}

static struct error *run_archive(struct archive_command *command)
{
	__cleanup(session_destroy_p) struct session *session = NULL;
	struct output_file *output = &command->output;
	struct bundle_writer writer;

	TRY(open_output(command));
	TRY(reading_open_only(&command->reading, &session));
	writer = (struct bundle_writer){ .fd = output->fd, .name = output->name };
	TRY(archive_write(session, !command->no_source, &writer));
	TRY(changed_files_error());
	TRY(output_file_commit(output));
	TRY(output_file_close(output));
	TRY(session_conclude(session));
	log_warning("wrote '%s', %" PRIu64 " kB", output->name, (writer.size + 999) / 1000);
	return NULL;
}

int cmd_archive(int argc, char **argv)
{
	__cleanup(archive_command_deinit) struct archive_command command = { .output.fd = -1 };
	const struct option_spec options[] = {
		OPT_CALLBACK('i', "input", "FILE", option_add_input, &command.reading,
			     "read FILE (default: perf.data)"),
		OPT_STRING('o', "output", "OUT", &command.output_name,
			   "write OUT, or - for a pipe"),
		OPT_FLAG(0, "no-source", &command.no_source, "leave out the text of source lines"),
		OPT_SYMBOL_PLACES(&command.reading.symbols),
		OPT_VERBOSITY,
		{},
	};
	const struct usage usage = { .synopsis = "xperf archive [-i FILE] -o OUT [OPTIONS]",
				     .options = options };

	parse_options(argc, argv, &usage);
	output_begin();
	return exit_status(output_end(run_archive(&command)));
}
