/* What the tracer's files share. */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/capture/ptrace/stop_forecast.h"
#include "lib/capture/ptrace/tracee.h"
#include "lib/capture/ptrace/tracer.h"

struct traced_process {
	u32 nr_threads;
	struct sigcont_guard guard;
	u64 sigcont_time; /* of one that may be pending, or 0 */
};

DEFINE_INTEGER_MAP(tracee_map, struct tracee *);
DEFINE_INTEGER_MAP(traced_process_map, struct traced_process);

struct tracer {
	struct capture *capture;
	int poller;
	struct tracer_hooks hooks;
	struct tracee_sampler sampler;
	struct tracee_map threads;
	struct traced_process_map processes; /* those with sampled threads */
	struct stop_forecast forecast;
	u64 next_tick;
	u64 last_round, next_round;
	bool finishing;
	bool warned;
};

struct tracee *tracer_find(const struct tracer *tracer, pid_t tid);
void tracer_remove(struct tracer *tracer, pid_t tid);

/* At a thread's first stop, and at the end of an exec. NULL if it is not to be traced. */
struct tracee *tracer_greet(struct tracer *tracer, pid_t tid);
struct tracee *tracer_follow_exec(struct tracer *tracer, pid_t pid);

/* Returns whether there was a stop or an exit. */
bool tracer_handle_next(struct tracer *tracer);

/* At a stop that may be the notice of a SIGCONT. */
void tracer_notice_sigcont(struct tracer *tracer, struct tracee *tracee);
