#include "cmd/record_options.h"

#include "cmd/format_options.h"
#include "lib/base/text.h"

static struct error *set_delay(const struct option_spec *option, const char *arg)
{
	return control_parse_delay(option->value, arg);
}

static struct error *set_clock(const struct option_spec *option, const char *arg)
{
	static const struct {
		const char *name;
		clockid_t id;
	} clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
	};
	const char *name =
		arg + (strncasecmp(arg, "clock_", strlen("clock_")) ? 0 : strlen("clock_"));
	u64 number;

	array_for_each(clock, clocks) {
		if (text_to_u64(arg, &number) ? number == (u64)clock->id :
						!strcasecmp(name, clock->name)) {
			*(clockid_t *)option->value = clock->id;
			return NULL;
		}
	}
	return error_new(
		ERROR_USAGE,
		"unknown clock '%s'; use monotonic, monotonic_raw, realtime, boottime or tai", arg);
}

/* As in perf, m is a minute and M a megabyte. */
static bool text_to_interval(const char *text, u64 *ret)
{
	static const struct {
		const char *name;
		u64 seconds;
	} units[] = { { "min", 60 }, { "h", 3600 }, { "d", 86400 } };
	const char *unit = text;

	if (text_to_duration(text, ret) || !text_take_billionths(&unit, ret))
		return text_to_duration(text, ret);
	unit += strspn(unit, " ");
	array_for_each(known, units) {
		if (!strcasecmp(strcmp(unit, "m") ? unit : "min", known->name))
			return !__builtin_mul_overflow(*ret, known->seconds, ret);
	}
	return false;
}

static struct error *set_switches(const struct option_spec *option, const char *arg)
{
	__cleanup_free char *copy = strdup(arg ?: "signal");
	struct series_options *series = option->value;
	char *rest = copy;

	if (!copy)
		return &error_no_memory;
	for (const char *item; (item = text_next_item(&rest));) {
		u64 amount;

		if (!strcasecmp(item, "signal"))
			series->switches_on_signal = true;
		else if (text_to_interval(item, &amount) && amount && amount <= INT64_MAX)
			series->switch_interval = amount;
		else if (text_to_size(item, &amount) && amount)
			series->switch_size = amount;
		else
			return error_new(
				ERROR_USAGE,
				"cannot switch files at '%s'; use signal, a size such as 100M, or a time such as 30s",
				item);
	}
	series->has_timestamps = true;
	return series_options_switch(series) ? NULL : set_switches(option, NULL);
}

static struct error *set_max_size(const struct option_spec *option, const char *arg)
{
	return text_to_size(arg, option->value) || text_to_u64(arg, option->value) ?
		       NULL :
		       error_new(ERROR_USAGE, "--max-size takes a size such as 500M, not '%s'",
				 arg);
}

static struct error *add_field(const struct option_spec *option, const char *arg __maybe_unused)
{
	static const struct {
		const char *option;
		u64 fields;
	} table[] = {
		{ "data", PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC },
		{ "weight", PERF_SAMPLE_WEIGHT },
		{ "sample-cpu", PERF_SAMPLE_CPU },
		{ "phys-data", PERF_SAMPLE_PHYS_ADDR },
		{ "data-page-size", PERF_SAMPLE_DATA_PAGE_SIZE },
		{ "code-page-size", PERF_SAMPLE_CODE_PAGE_SIZE },
	};

	array_for_each(row, table) {
		if (!strcmp(row->option, option->long_name))
			*(u64 *)option->value |= row->fields;
	}
	return NULL;
}

char **parse_record_options(struct sampling *sampling, int argc, char **argv)
{
	struct plan_request *request = &sampling->request;
	struct series_options *series = &sampling->series;
	u64 *fields = &request->sample_fields;
	const struct option_spec options[] = {
		OPT_SAMPLING(sampling),
		OPT_CALLBACK('D', "delay", "MSECS", set_delay, &sampling->control,
			     "start sampling after MSECS; -1 waits for --control"),
		OPT_STRING(0, "control", "fifo:CTL[,ACK]", &sampling->control_spec,
			   "take 'enable' and 'disable' from the FIFO CTL"),
		OPT_CALLBACK('k', "clockid", "CLOCK", set_clock, &sampling->clock,
			     "give times by this clock (monotonic)"),
		OPT_CALLBACK('d', "data", NULL, add_field, fields,
			     "record the address and source of the event's data"),
		OPT_CALLBACK('W', "weight", NULL, add_field, fields,
			     "record the event's cost, if its PMU has one"),
		OPT_CALLBACK(0, "sample-cpu", NULL, add_field, fields, "record the CPU"),
		OPT_CALLBACK(0, "phys-data", NULL, add_field, fields,
			     "record the data's physical address"),
		OPT_CALLBACK(0, "data-page-size", NULL, add_field, fields,
			     "record the size of the data's page"),
		OPT_CALLBACK(0, "code-page-size", NULL, add_field, fields,
			     "record the size of the code's page"),
		OPT_FLAG('s', "stat", &request->counts_threads, "count each thread's events"),
		OPT_FLAG(0, "switch-events", &request->context_switches, "record context switches"),
		OPT_STRING('o', "output", "FILE", &sampling->output_name,
			   "write to FILE (perf.data); %r rank, %h host, %p pid"),
		OPT_FORMAT(series),
		OPT_OPTIONAL(0, "switch-output", "WHEN", set_switches, series,
			     "start a new file at SIGUSR2, a size or a time"),
		OPT_U64(0, "switch-max-files", "N", &series->max_files,
			"keep only the last N of those files"),
		OPT_FLAG(0, "timestamp-filename", &series->has_timestamps,
			 "add the time to a finished file's name"),
		OPT_CALLBACK(0, "max-size", "SIZE", set_max_size, &series->max_size,
			     "stop recording at about this size"),
		/* perf's way to spare the pass that finds them, which xperf does not make. */
		OPT_FLAG('B', "no-buildid", &sampling->no_cache, NULL),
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
