#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <zstd.h>

#include "arch/arch.h"
#include "arch/insn.h"
#include "arch/reg_list.h"
#include "cmd/command.h"
#include "cmd/options.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/capture/recorder/recorder.h"
#include "lib/data/gaps.h"

enum {
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
	MAX_STACK_SIZE = 65528,
	MAX_RING_PAGES = 1 << 18,
	/* Below this share of matched samples, the user should hear of it. */
	FEW_MATCHED_PERCENT = 80,
	ENOUGH_SAMPLES = 50,
};

struct record_command {
	struct plan_request request;
	const char *output_name;
	const char *pids, *tids, *cpus;
	const char *control_spec;
	bool all_cpus;
	bool no_cache;
	int compression_level;
	u32 traps;

	struct capture_target target;
	struct plan plan;
	struct workload workload;
	struct output_file output;
	struct control control;
};

static struct error *add_event(const struct option_spec *option, const char *arg)
{
	struct plan_request *request = option->value;

	return vector_append(&request->events, arg);
}

static struct error *set_positive(const struct option_spec *option, const char *arg)
{
	if (!text_to_u64(arg, option->value) || !*(u64 *)option->value)
		return error_new(ERROR_USAGE, "--%s takes a whole number above 0, not '%s'",
				 option->long_name, arg);
	return NULL;
}

static struct error *set_frequency(const struct option_spec *option, const char *arg)
{
	__cleanup_buffer struct buffer limit = {};

	if (strcasecmp(arg, "max"))
		return set_positive(option, arg);
	TRY(file_read(&limit, "/proc/sys/kernel/perf_event_max_sample_rate"));
	return set_positive(option, buffer_string(&limit));
}

static struct error *set_call_graph(const struct option_spec *option, const char *arg)
{
	__cleanup_free char *copy = strdup(arg ?: "fp");
	struct plan_request *request = option->value;
	char *rest = copy;
	const char *mode = text_next_item(&rest) ?: "", *size = text_next_item(&rest);
	u64 stack_size = DEFAULT_STACK_SIZE;

	if (!strcasecmp(mode, "fp") && !size)
		request->call_graph = CALL_GRAPH_FP;
	else if (!strcasecmp(mode, "dwarf"))
		request->call_graph = CALL_GRAPH_DWARF;
	else
		return error_new(ERROR_USAGE,
				 "unknown call graph '%s'; use fp, dwarf or dwarf,BYTES", arg);
	if (size && (!text_to_u64(size, &stack_size) || !stack_size || stack_size > MAX_STACK_SIZE))
		return error_new(ERROR_USAGE, "cannot copy '%s' bytes of stack; the most is %d",
				 size, MAX_STACK_SIZE);
	request->stack_size = ALIGN(stack_size, 8);
	return NULL;
}

static struct error *want_call_graph(const struct option_spec *option, const char *arg)
{
	const struct plan_request *request = option->value;

	return request->call_graph ? NULL : set_call_graph(option, arg);
}

static struct error *set_capture(const struct option_spec *option, const char *arg)
{
	for (enum capture_path path = CAPTURE_AUTO; path <= CAPTURE_PTRACE; path++) {
		if (!strcasecmp(arg, capture_path_name(path))) {
			*(enum capture_path *)option->value = path;
			return NULL;
		}
	}
	return error_new(ERROR_USAGE,
			 "unknown capture path '%s'; use auto, kernel, agent or ptrace", arg);
}

static struct error *set_compression(const struct option_spec *option, const char *arg)
{
	u64 level = 1;

	if (arg && (!text_to_u64(arg, &level) || level > (u64)ZSTD_maxCLevel()))
		return error_new(ERROR_USAGE, "unknown compression level '%s'; use 0 to %d", arg,
				 ZSTD_maxCLevel());
	*(int *)option->value = level;
	return NULL;
}

static struct error *set_ring_size(const struct option_spec *option, const char *arg)
{
	u64 pages, *size = option->value;

	if (!text_to_u64(arg, &pages) || !pages || pages > MAX_RING_PAGES)
		return error_new(ERROR_USAGE, "--%s takes 1 to %d pages, not '%s'",
				 option->long_name, MAX_RING_PAGES, arg);
	for (*size = getpagesize(); *size < pages * getpagesize();)
		*size *= 2;
	return NULL;
}

/* Its bit in a sample's trap_flags, or 0. Underflow and inexact results are too common to trap. */
static u32 exception_by_name(const char *name)
{
	const char *const *names = arch_host.insns->exception_names;

	if (!strcasecmp(name, "underflow") || !strcasecmp(name, "inexact"))
		return 0;
	for (unsigned int bit = 0; names[bit]; bit++) {
		if (!strcasecmp(name, names[bit]))
			return BIT(bit);
	}
	return 0;
}

static struct error *add_traps(const struct option_spec *option, const char *arg)
{
	__cleanup_free char *copy = strdup(arg ?: "invalid");
	u32 *traps = option->value;
	char *rest = copy;

	for (const char *name; (name = text_next_item(&rest));) {
		if (!exception_by_name(name))
			return error_new(
				ERROR_USAGE,
				"unknown exception '%s'; use invalid, divzero, overflow or denormal",
				name);
		*traps |= exception_by_name(name);
	}
	return *traps ? NULL :
			error_new(ERROR_USAGE, "--trap names no exception; try --trap=invalid");
}

static struct error *add_fp_mode(const struct option_spec *option, const char *arg)
{
	__cleanup_free char *copy = strdup(arg);
	unsigned int *mode = option->value;
	char *rest = copy;

	for (const char *name; (name = text_next_item(&rest));) {
		if (!strcasecmp(name, "ftz"))
			*mode |= FP_MODE_FTZ;
		else if (!strcasecmp(name, "daz"))
			*mode |= FP_MODE_DAZ;
		else
			return error_new(ERROR_USAGE,
					 "unknown floating-point mode '%s'; use ftz or daz", name);
	}
	return *mode ? NULL :
		       error_new(ERROR_USAGE, "--fp-mode names no mode; try --fp-mode=ftz,daz");
}

static struct error *set_delay(const struct option_spec *option, const char *arg)
{
	return control_parse_delay(option->value, arg);
}

static char **parse_record_options(struct record_command *record, int argc, char **argv)
{
	struct plan_request *request = &record->request;
	const struct option_spec options[] = {
		OPT_CALLBACK('e', "event", "EVENT", add_event, request,
			     "sample on EVENT; see 'xperf list'"),
		OPT_CALLBACK('F', "freq", "HZ", set_frequency, &request->frequency,
			     "samples per second (999), or 'max'"),
		OPT_CALLBACK('c', "count", "PERIOD", set_positive, &request->period,
			     "sample every PERIOD events"),
		OPT_OPTIONAL('I', "intr-regs", "REGS", option_set_string, &request->intr_regs,
			     "registers at the sample; -I? lists them"),
		OPT_OPTIONAL(0, "user-regs", "REGS", option_set_string, &request->user_regs,
			     "registers of user mode"),
		OPT_FLAG(0, "no-regs", &request->no_regs, "record a plain profile"),
		OPT_CALLBACK('g', "callchains", NULL, want_call_graph, request,
			     "record call chains by frame pointer"),
		OPT_CALLBACK(0, "call-graph", "fp|dwarf[,BYTES]", set_call_graph, request,
			     "how to record call chains"),
		OPT_CALLBACK(0, "capture", "PATH", set_capture, &request->path,
			     "auto, kernel, agent or ptrace"),
		OPT_OPTIONAL(0, "trap", "EXCEPTIONS", add_traps, &record->traps,
			     "find what raises invalid, divzero, overflow, denormal"),
		OPT_CALLBACK(0, "fp-mode", "MODES", add_fp_mode, &request->forced_fp_mode,
			     "run with denormals flushed to zero: ftz,daz"),
		OPT_CALLBACK('D', "delay", "MSECS", set_delay, &record->control,
			     "start sampling after MSECS; -1 waits for --control"),
		OPT_STRING(0, "control", "fifo:CTL[,ACK]", &record->control_spec,
			   "take 'enable' and 'disable' from the FIFO CTL"),
		OPT_STRING('o', "output", "FILE", &record->output_name,
			   "write to FILE (perf.data); %r rank, %h host, %p pid"),
		OPT_OPTIONAL('z', "compression-level", "LEVEL", set_compression,
			     &record->compression_level, "zstd level (1); -z0 for none"),
		OPT_FLAG('N', "no-buildid-cache", &record->no_cache,
			 "keep no copies of the sampled binaries"),
		OPT_CALLBACK('m', "mmap-pages", "PAGES", set_ring_size, &record->target.ring_size,
			     "size of each CPU's ring buffer"),
		OPT_STRING('p', "pid", "PID,...", &record->pids, "sample running processes"),
		OPT_STRING('t', "tid", "TID,...", &record->tids, "sample running threads"),
		OPT_FLAG('a', "all-cpus", &record->all_cpus, "sample every CPU"),
		OPT_STRING('C', "cpu", "CPUS", &record->cpus, "sample these CPUs"),
		OPT_VERBOSITY,
		{},
	};
	const struct usage usage = {
		"xperf record [OPTIONS] [-p PID | -t TID | -a | -C CPUS] [[--] COMMAND...]",
		options, .operands_are_command = true
	};

	return parse_options(argc, argv, &usage);
}

static struct error *parse_ids(const char *list, struct capture_target *target)
{
	const char *what = target->threads_only ? "thread" : "process";
	__cleanup_free char *copy = strdup(list);
	char *rest = copy;

	for (const char *item; (item = text_next_item(&rest));) {
		bool is_listed = false;
		u64 id;

		if (!text_to_u64(item, &id) || !id || id > INT32_MAX)
			return error_new(ERROR_USAGE, "'%s' is not a %s id", item, what);
		if (!proc_is_alive(id, !target->threads_only))
			return error_new(ERROR_OTHER, "there is no %s '%s'; look its id up with ps",
					 what, item);
		if (!target->threads_only)
			id = proc_status_number(id, "Tgid");
		vector_for_each(listed, &target->ids)
			is_listed |= *listed == (pid_t)id;
		if (!is_listed)
			TRY(vector_append(&target->ids, id));
	}
	return target->ids.nr ? NULL : error_new(ERROR_USAGE, "'%s' names no %s", list, what);
}

static struct error *choose_target(struct record_command *record, char **command)
{
	struct capture_target *target = &record->target;
	bool by_cpu = record->all_cpus || record->cpus;

	if (!!record->pids + !!record->tids + by_cpu > 1)
		return error_new(ERROR_USAGE, "-p, -t and -a or -C exclude each other; choose one");
	if (by_cpu) {
		target->kind = TARGET_CPUS;
		return record->cpus ? cpu_list_parse_online(record->cpus, &target->cpus) : NULL;
	}
	if (record->pids || record->tids) {
		target->kind = TARGET_RUNNING;
		target->threads_only = record->tids;
		return parse_ids(record->pids ?: record->tids, target);
	}
	if (!*command)
		return error_new(ERROR_USAGE,
				 "no command to record; try 'xperf record -- ./app', or -p PID");
	return NULL;
}

static bool asks_for_list(const char *regs)
{
	return regs && !strcmp(regs, "?");
}

static struct error *list_registers(void)
{
	__cleanup_buffer struct buffer text = {};

	TRY(plan_format_available_regs(&text));
	fprintf(stderr, "%s\n", buffer_string(&text));
	return buffer_error(&text);
}

static void warn_of_gaps(const struct record_command *record, const struct capture_totals *totals)
{
	const struct gap_texts gaps = gaps_describe(&totals->gaps);

	for (size_t i = 0; i < gaps.nr; i++)
		log_warning("%s", gaps.items[i]);
	if (totals->lost_states)
		log_warning("%" PRIu64
			    " samples lost their vector state to a full buffer; try a lower -F",
			    totals->lost_states);
	else if (record->plan.path != CAPTURE_KERNEL &&
		 totals->other_joined * 100 < totals->other_samples * FEW_MATCHED_PERCENT)
		log_warning(
			"only %" PRIu64 " of %" PRIu64
			" samples of events other than a clock matched a vector state; 'cpu-clock' is known to match",
			totals->other_joined, totals->other_samples);
	else if ((totals->joined_samples || totals->paths == BIT(CAPTURE_AGENT)) &&
		 totals->user_samples >= ENOUGH_SAMPLES &&
		 totals->joined_samples * 100 < totals->user_samples * FEW_MATCHED_PERCENT)
		log_warning(
			"only %" PRIu64 " of %" PRIu64
			" user-mode samples have a vector state; 'man xperf-capture' says which cannot",
			totals->joined_samples, totals->user_samples);
	if (totals->switches.starts_off && !totals->switches.nr)
		log_warning("sampling never started: %s",
			    record->control.delays.nr ? "the recording ended before --delay did" :
							"no 'enable' came through --control");
	if (totals->throttles)
		log_warning("the kernel throttled sampling %" PRIu64
			    " times; see /proc/sys/kernel/perf_event_max_sample_rate",
			    totals->throttles);
	if (record->traps && !totals->had_agent)
		log_warning(
			"no exception was trapped: --trap needs the agent, which no process had");
	if (record->plan.forced_fp_mode && totals->paths & BIT(CAPTURE_PLAIN))
		log_warning(
			"--fp-mode may not have reached the processes that had neither the agent nor ptrace");
}

static void print_summary(const struct record_command *record, const struct capture_totals *totals,
			  u64 file_size)
{
	__cleanup_buffer struct buffer paths = {};

	for_each_bit(path, totals->paths)
		buffer_printf(&paths, "%s%s", paths.size ? "+" : "", capture_path_name(path));
	if (capture_totals_timer_rate(totals))
		buffer_printf(&paths, " at %u Hz", capture_totals_timer_rate(totals));
	if (record->traps)
		buffer_printf(&paths, ", %" PRIu64 " traps", totals->traps);
	print_message("%" PRIu64 " samples, %" PRIu64 " with vectors, %" PRIu64
		      " lost, path %s, %.3f MB in %s",
		      totals->samples, totals->vector_samples, totals->lost, buffer_string(&paths),
		      file_size / 1e6, record->output.name);
}

static int exec_failure(struct error *err)
{
	int status = err->errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;

	exit_status(err);
	return status;
}

static int run_recorder(struct record_command *record, char **own_argv)
{
	const struct recorder_options options = {
		.plan = &record->plan,
		.target = &record->target,
		.workload = &record->workload,
		.output = &record->output,
		.control = &record->control,
		.traps = record->traps,
		.compression_level = record->compression_level,
		.argv = own_argv,
		.keeps_binaries = !record->no_cache,
	};
	__cleanup(recorder_destroy_p) struct recorder *recorder = NULL;
	struct error *err = recorder_create(&options, &recorder);
	int status;

	if (err)
		return exit_status(err);
	err = recorder_start(recorder);
	if (err)
		return exec_failure(err);

	/* Say at once that the recording has failed, but let the program finish. */
	status = exit_status(recorder_run(recorder));
	recorder_wait(recorder);
	if (status)
		return status;
	warn_of_gaps(record, recorder_totals(recorder));
	if (verbosity >= 0)
		print_summary(record, recorder_totals(recorder), recorder_file_size(recorder));
	return record->workload.status;
}

/*
 * Or a file of xperf's would take that number, and get its messages. The workload finds it
 * closed.
 */
static void reserve_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_fd(&fd);
}

/* -I takes its list only without a space, so one that follows a space looks like the command. */
static struct error *check_stray_registers(const struct plan_request *request, const char *command)
{
	bool lacks_list = (request->intr_regs && !*request->intr_regs) ||
			  (request->user_regs && !*request->user_regs);
	struct reg_set regs = {};
	struct error *err;

	if (!lacks_list || !command)
		return NULL;
	err = reg_set_parse(&arch_host, command, &regs);
	if (!err)
		return error_new(
			ERROR_USAGE,
			"'%s' stands where the command should; write --intr-regs=%s or --user-regs=%s",
			command, command, command);
	error_destroy(err);
	return NULL;
}

static int record_command(struct record_command *record, char **command, char **own_argv)
{
	struct error *err;

	if (asks_for_list(record->request.intr_regs) || asks_for_list(record->request.user_regs))
		return exit_status(list_registers());
	reserve_standard_descriptors();
	err = choose_target(record, command);
	if (!err && record->control_spec)
		err = control_open(&record->control, record->control_spec);
	record->request.target = record->target.kind;
	record->request.traps = record->traps;
	err = err ?: plan_init(&record->plan, &record->request);
	if (err)
		return exit_status(err);
	err = *command ? workload_init(&record->workload, command) : NULL;
	if (err) {
		struct error *stray = check_stray_registers(&record->request, *command);

		if (!stray)
			return exec_failure(err);
		error_destroy(err);
		return exit_status(stray);
	}
	err = output_file_open(&record->output, record->output_name);
	return err ? exit_status(err) : run_recorder(record, own_argv);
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
	struct record_command record = { .output_name = "perf.data",
					 .compression_level = 1,
					 .workload.socket = -1,
					 .output.fd = -1,
					 .control = CONTROL_INIT };
	/* The program's name stands before the command's. */
	int status = record_command(&record, parse_record_options(&record, argc, argv), argv - 1);

	output_file_deinit(&record.output);
	if (record.workload.signal && status == 128 + record.workload.signal)
		end_like(&record.workload);
	workload_deinit(&record.workload);
	plan_deinit(&record.plan);
	control_deinit(&record.control);
	vector_deinit(&record.target.ids);
	vector_deinit(&record.target.cpus);
	vector_deinit(&record.request.events);
	return status;
}
