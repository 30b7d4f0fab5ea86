/* xperf record: samples to a file. */
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <zstd.h>

#include "cmd/command.h"
#include "cmd/sampling.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

static struct error *set_compression(const struct option_spec *option, const char *arg)
{
	u64 level = 1;

	if (arg && (!text_to_u64(arg, &level) || level > (u64)ZSTD_maxCLevel()))
		return error_new(ERROR_USAGE, "unknown compression level '%s'; use 0 to %d", arg,
				 ZSTD_maxCLevel());
	*(int *)option->value = level;
	return NULL;
}

static struct error *set_delay(const struct option_spec *option, const char *arg)
{
	return control_parse_delay(option->value, arg);
}

static char **parse_record_options(struct sampling *sampling, int argc, char **argv)
{
	const struct option_spec options[] = {
		OPT_SAMPLING(sampling),
		OPT_CALLBACK('D', "delay", "MSECS", set_delay, &sampling->control,
			     "start sampling after MSECS; -1 waits for --control"),
		OPT_STRING(0, "control", "fifo:CTL[,ACK]", &sampling->control_spec,
			   "take 'enable' and 'disable' from the FIFO CTL"),
		OPT_STRING('o', "output", "FILE", &sampling->output_name,
			   "write to FILE (perf.data); %r rank, %h host, %p pid"),
		OPT_OPTIONAL('z', "compression-level", "LEVEL", set_compression,
			     &sampling->compression_level, "zstd level (1); -z0 for none"),
		OPT_TARGET(sampling),
		OPT_VERBOSITY,
		{},
	};
	const struct usage usage = {
		"xperf record [OPTIONS] [-p PID | -t TID | -a | -C CPUS] [[--] COMMAND...]",
		options, .operands_are_command = true
	};

	return parse_options(argc, argv, &usage);
}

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
		      " lost, path %s, %.3f MB in %s",
		      totals->samples, totals->vector_samples, totals->lost, buffer_string(&paths),
		      recorder_file_size(recorder) / 1e6, sampling->output.name);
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
	sampling.compression_level = 1;
	sampling.summarize = print_summary;
	/* The program's name stands before the command's. */
	status = sampling_run(&sampling, parse_record_options(&sampling, argc, argv), argv - 1);
	/* A recording that never began leaves no file, also if xperf dies below. */
	output_file_deinit(&sampling.output);
	if (sampling.workload.signal && status == 128 + sampling.workload.signal)
		end_like(&sampling.workload);
	return status;
}
