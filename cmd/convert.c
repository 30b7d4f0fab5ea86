/* xperf convert: a recording in the current format, in either layout, compressed or not. */
#include <inttypes.h>
#include <limits.h>

#include "cmd/changed_files.h"
#include "cmd/command.h"
#include "cmd/format_options.h"
#include "cmd/output.h"
#include "lib/base/file_id.h"
#include "lib/data/rewrite.h"

struct convert_command {
	const char *input_name;
	const char *output_name;
	enum file_layout layout;
	int compression_level;
	struct output_file output;
};

/* OUT itself may be the input, which then lives on as OUT.old. */
static struct error *open_output(struct convert_command *command)
{
	struct file_id input = strcmp(command->input_name, "-") ?
				       file_id_of_path(command->input_name) :
				       file_id_of_fd(STDIN_FILENO);
	struct output_file *output = &command->output;
	char old[PATH_MAX];

	if (!command->output_name)
		return error_new(ERROR_USAGE, "name the file to write with -o");
	TRY(output_file_open(output, command->output_name));
	snprintf(old, sizeof(old), "%s.old", output->path ?: "");
	if (file_ids_collide(input, file_id_of_fd(output->fd)) ||
	    (output->path && !access(output->path, F_OK) &&
	     file_ids_collide(input, file_id_of_path(old))))
		return error_new(ERROR_USAGE, "'-o %s' would destroy the input; name another file",
				 output->name);
	return NULL;
}

static struct error *run_convert(struct convert_command *command)
{
	__cleanup(reader_destroy_p) struct reader *reader = NULL;
	struct output_file *output = &command->output;
	const struct recording_totals *totals;
	u64 size;

	TRY(open_output(command));
	TRY(reader_open(command->input_name, 1, &reader));
	TRY(recording_rewrite(reader, command->layout, command->compression_level, output, &size));
	TRY(changed_files_error());
	TRY(output_file_close(output));
	TRY(output_file_commit(output));
	reader_warn(reader);
	totals = &reader_recording(reader)->totals;
	log_warning("%" PRIu64 " samples, %" PRIu64 " with vectors, %.3f MB in %s", totals->samples,
		    totals->vector_samples, size / 1e6, output->name);
	return NULL;
}

int cmd_convert(int argc, char **argv)
{
	struct convert_command command = { "perf.data",
					   .compression_level = DEFAULT_COMPRESSION_LEVEL,
					   .output.fd = -1 };
	const struct option_spec options[] = {
		OPT_STRING('i', "input", "FILE", &command.input_name,
			   "read FILE (default: perf.data)"),
		OPT_STRING('o', "output", "OUT", &command.output_name,
			   "write OUT, or - for a pipe"),
		OPT_FORMAT(&command),
		OPT_VERBOSITY,
		{},
	};
	const struct usage usage = { .synopsis = "xperf convert [-i FILE] -o OUT [OPTIONS]",
				     .options = options };
	struct error *err;

	parse_options(argc, argv, &usage);
	output_begin();
	err = run_convert(&command);
	output_file_deinit(&command.output);
	return exit_status(output_end(err));
}
