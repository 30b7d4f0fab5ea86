/* xperf record: samples to a file. */
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>

#include "cmd/command.h"
#include "cmd/record_options.h"
#include "lib/base/log.h"

static void print_summary(const struct sampling *sampling, const struct recorder *recorder)
{
	const struct capture_totals *totals = recorder_totals(recorder);
	__cleanup_buffer struct buffer paths = {};

	for_each_bit(path, totals->paths)
		buffer_printf(&paths, "%s%s", paths.size ? "+" : "", capture_path_name(path));
	if (capture_totals_timer_rate(totals))
		buffer_printf(&paths, " at %u Hz", capture_totals_timer_rate(totals));
	if (sampling->traps)
		buffer_printf(&paths, ", %" PRIu64 " traps", totals->traps);
	print_message("%" PRIu64 " samples, %" PRIu64 " with vectors, %" PRIu64
		      " lost, path %s, %.3f MB in %s%s",
		      totals->samples, totals->vector_samples, totals->lost, buffer_string(&paths),
		      recorder_file_size(recorder) / 1e6, sampling->output.name,
		      sampling->series.has_timestamps ? ".*" : "");
}

/*
 * A shell leaves a loop only if its child died of the terminal's signal, not if that exited with
 * the same status. For other signals it would have had a line, as it has none for SIGPIPE.
 */
static void end_like(const struct workload *workload)
{
	int number = workload->signal;
	sigset_t set;

	if (number != SIGINT && number != SIGQUIT && number != SIGHUP) {
		if (number != SIGPIPE)
			log_warning("%s: %s%s", workload->argv[0], strsignal(number),
				    workload->dumped_core ? " (core dumped)" : "");
		return;
	}
	/* A core of xperf would overwrite the workload's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
}

int cmd_record(int argc, char **argv)
{
	__cleanup(sampling_deinit) struct sampling sampling = SAMPLING_INIT;
	int status;

	sampling.output_name = "perf.data";
	sampling.series.compression_level = DEFAULT_COMPRESSION_LEVEL;
	sampling.summarize = print_summary;
	/* The program's name stands before the command's. */
	status = sampling_run(&sampling, parse_record_options(&sampling, argc, argv), argv - 1);
	/* A recording that never began leaves no file, also if xperf dies below. */
	output_file_deinit(&sampling.output);
	if (sampling.workload.signal && status == 128 + sampling.workload.signal)
		end_like(&sampling.workload);
	return status;
}
