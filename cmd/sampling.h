/* What record and top have in common: what to sample and how, and the run of the recorder. */
#pragma once

#include "cmd/options.h"
#include "lib/base/clock.h"
#include "lib/capture/recorder/recorder.h"

struct sampling {
	struct plan_request request;
	const char *output_name;
	const char *pids, *tids, *cpus;
	const char *control_spec;
	bool all_cpus;
	bool no_cache;
	struct series_options series;
	clockid_t clock;
	u32 traps;
	/* Called after a recording that went well; or NULL. */
	void (*summarize)(const struct sampling *sampling, const struct recorder *recorder);

	struct capture_target target;
	struct plan plan;
	struct workload workload;
	struct output_file output; /* opened by its name, unless it is open */
	struct control control;
};

#define SAMPLING_INIT                                                            \
	{                                                                        \
		.workload.socket = -1, .output.fd = -1, .control = CONTROL_INIT, \
		.clock = CLOCK_MONOTONIC                                         \
	}

void sampling_deinit(struct sampling *sampling);

/* Other than a command. */
static inline bool sampling_has_target(const struct sampling *sampling)
{
	return sampling->pids || sampling->tids || sampling->cpus || sampling->all_cpus;
}

/* Or a file of xperf's would take such a number, and get its messages. A command finds it closed.
 */
void reserve_standard_descriptors(void);

/* Says what goes wrong, and returns the exit status. *@command may be NULL. */
int sampling_run(struct sampling *sampling, char **command, char **own_argv);

option_fn option_add_event, option_set_positive, option_set_frequency, option_set_call_graph,
	option_want_call_graph, option_set_capture, option_set_ring_size, option_add_traps,
	option_add_fp_mode;

#define OPT_SAMPLING(sampling)                                                                     \
	OPT_CALLBACK('e', "event", "EVENT", option_add_event, &(sampling)->request,                \
		     "sample on EVENT; see 'xperf list'"),                                         \
		OPT_CALLBACK('F', "freq", "HZ", option_set_frequency,                              \
			     &(sampling)->request.frequency,                                       \
			     "samples per second (999), or 'max'"),                                \
		OPT_CALLBACK('c', "count", "PERIOD", option_set_positive,                          \
			     &(sampling)->request.period, "sample every PERIOD events"),           \
		OPT_OPTIONAL('I', "intr-regs", "REGS", option_set_string,                          \
			     &(sampling)->request.intr_regs,                                       \
			     "registers at the sample; -I? lists them"),                           \
		OPT_OPTIONAL(0, "user-regs", "REGS", option_set_string,                            \
			     &(sampling)->request.user_regs, "registers of user mode"),            \
		OPT_FLAG(0, "no-regs", &(sampling)->request.no_regs, "record a plain profile"),    \
		OPT_FLAG(0, "all-user", &(sampling)->request.only_user, "sample user mode alone"), \
		OPT_FLAG(0, "all-kernel", &(sampling)->request.only_kernel,                        \
			 "sample the kernel alone"),                                               \
		OPT_CALLBACK('g', "callchains", NULL, option_want_call_graph,                      \
			     &(sampling)->request, "record call chains by frame pointer"),         \
		OPT_CALLBACK(0, "call-graph", "fp|dwarf[,BYTES]", option_set_call_graph,           \
			     &(sampling)->request, "how to record call chains"),                   \
		OPT_CALLBACK(0, "capture", "PATH", option_set_capture, &(sampling)->request.path,  \
			     "auto, kernel, agent or ptrace"),                                     \
		OPT_OPTIONAL(0, "trap", "EXCEPTIONS", option_add_traps, &(sampling)->traps,        \
			     "find what raises invalid, divzero, overflow, denormal"),             \
		OPT_CALLBACK(0, "fp-mode", "MODES", option_add_fp_mode,                            \
			     &(sampling)->request.forced_fp_mode,                                  \
			     "run with denormals flushed to zero: ftz,daz"),                       \
		OPT_FLAG('N', "no-buildid-cache", &(sampling)->no_cache,                           \
			 "keep no copies of the sampled binaries"),                                \
		OPT_CALLBACK('m', "mmap-pages", "PAGES", option_set_ring_size,                     \
			     &(sampling)->target.ring_size, "size of each CPU's ring buffer")

#define OPT_TARGET(sampling)                                                                    \
	OPT_STRING('p', "pid", "PID,...", &(sampling)->pids, "sample running processes"),       \
		OPT_STRING('t', "tid", "TID,...", &(sampling)->tids, "sample running threads"), \
		OPT_FLAG('a', "all-cpus", &(sampling)->all_cpus, "sample every CPU"),           \
		OPT_STRING('C', "cpu", "CPUS", &(sampling)->cpus, "sample these CPUs")
