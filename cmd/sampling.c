#include "cmd/sampling.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "arch/arch.h"
#include "arch/reg_list.h"
#include "cmd/command.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/data/gaps.h"

enum {
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
	/* Below this share of matched samples, the user should hear of it. */
	FEW_MATCHED_PERCENT = 80,
	ENOUGH_SAMPLES = 50,
};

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

static struct error *choose_target(struct sampling *sampling, char **command)
{
	struct capture_target *target = &sampling->target;
	bool by_cpu = sampling->all_cpus || sampling->cpus;

	if (!!sampling->pids + !!sampling->tids + by_cpu > 1)
		return error_new(ERROR_USAGE, "-p, -t and -a or -C exclude each other; choose one");
	if (by_cpu) {
		target->kind = TARGET_CPUS;
		return sampling->cpus ? cpu_list_parse_online(sampling->cpus, &target->cpus) : NULL;
	}
	if (sampling->pids || sampling->tids) {
		target->kind = TARGET_RUNNING;
		target->threads_only = sampling->tids;
		return parse_ids(sampling->pids ?: sampling->tids, target);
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

static void warn_of_gaps(const struct sampling *sampling, const struct capture_totals *totals)
{
	const struct gap_texts gaps = gaps_describe(&totals->gaps);

	for (size_t i = 0; i < gaps.nr; i++)
		log_warning("%s", gaps.items[i]);
	if (totals->lost_states)
		log_warning("%" PRIu64
			    " samples lost their vector state to a full buffer; try a lower -F",
			    totals->lost_states);
	else if (sampling->plan.path != CAPTURE_KERNEL &&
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
			    sampling->control.delays.nr ? "the recording ended before --delay did" :
							  "no 'enable' came through --control");
	if (totals->throttles)
		log_warning("the kernel throttled sampling %" PRIu64
			    " times; see /proc/sys/kernel/perf_event_max_sample_rate",
			    totals->throttles);
	if (sampling->traps && !totals->had_agent)
		log_warning(
			"no exception was trapped: --trap needs the agent, which no process had");
	if (sampling->plan.forced_fp_mode && totals->paths & BIT(CAPTURE_PLAIN))
		log_warning(
			"--fp-mode may not have reached the processes that had neither the agent nor ptrace");
}

static int exec_failure(struct error *err)
{
	int status = err->errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;

	exit_status(err);
	return status;
}

static int run_recorder(struct sampling *sampling, char **own_argv)
{
	const struct recorder_options options = {
		.plan = &sampling->plan,
		.target = &sampling->target,
		.workload = &sampling->workload,
		.output = &sampling->output,
		.control = &sampling->control,
		.traps = sampling->traps,
		.series = sampling->series,
		.clock = sampling->clock,
		.argv = own_argv,
		.keeps_binaries = !sampling->no_cache,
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
	warn_of_gaps(sampling, recorder_totals(recorder));
	if (sampling->summarize && verbosity >= 0)
		sampling->summarize(sampling, recorder);
	return sampling->workload.status;
}

void reserve_standard_descriptors(void)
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

static struct error *open_output(struct sampling *sampling)
{
	const struct series_options *series = &sampling->series;

	if (series->max_files && !series_options_switch(series))
		return error_new(ERROR_USAGE, "--switch-max-files needs --switch-output");
	if (sampling->output.fd < 0)
		TRY(output_file_open(&sampling->output, sampling->output_name));
	if (series->has_timestamps && !sampling->output.path)
		return error_new(ERROR_USAGE, "--%s needs a regular file, which '%s' is not",
				 series_options_switch(series) ? "switch-output" :
								 "timestamp-filename",
				 sampling->output.name);
	return NULL;
}

int sampling_run(struct sampling *sampling, char **command, char **own_argv)
{
	struct error *err;

	if (asks_for_list(sampling->request.intr_regs) ||
	    asks_for_list(sampling->request.user_regs))
		return exit_status(list_registers());
	reserve_standard_descriptors();
	err = choose_target(sampling, command);
	if (!err && sampling->control_spec)
		err = control_open(&sampling->control, sampling->control_spec);
	sampling->request.target = sampling->target.kind;
	sampling->request.traps = sampling->traps;
	err = err ?: plan_init(&sampling->plan, &sampling->request);
	if (err)
		return exit_status(err);
	err = *command ? workload_init(&sampling->workload, command) : NULL;
	if (err) {
		struct error *stray = check_stray_registers(&sampling->request, *command);

		if (!stray)
			return exec_failure(err);
		error_destroy(err);
		return exit_status(stray);
	}
	err = open_output(sampling);
	return err ? exit_status(err) : run_recorder(sampling, own_argv);
}

void sampling_deinit(struct sampling *sampling)
{
	output_file_deinit(&sampling->output);
	workload_deinit(&sampling->workload);
	plan_deinit(&sampling->plan);
	control_deinit(&sampling->control);
	vector_deinit(&sampling->target.ids);
	vector_deinit(&sampling->target.cpus);
	vector_deinit(&sampling->request.events);
}
