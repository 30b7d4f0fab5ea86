#include "cmd/command.h"
#include "cmd/options.h"

int cmd_record(int argc, char **argv)
{
	const struct option_spec options[] = { OPT_VERBOSITY, {} };

	parse_options(argc, argv, &(struct usage){ "xperf record", options, 0, true });
	return exit_status(error_new(ERROR_OTHER, "record is not implemented"));
}
