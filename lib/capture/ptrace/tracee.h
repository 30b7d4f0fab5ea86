/* One traced thread: its events, and the snapshot at each of its stops. */
#pragma once

#include "lib/capture/ptrace/sigcont_guard.h"
#include "lib/capture/ptrace/syscall_restart.h"
#include "lib/capture/ptrace/tracee_python.h"
#include "lib/capture/stack_scan.h"
#include "lib/capture/thread_events.h"

enum tracee_role {
	TRACEE_SAMPLED,
	TRACEE_BORROWED, /* traced only until it has run another program */
	TRACEE_RETURNED, /* to be detached at its next stop */
};

struct tracee {
	pid_t tid;
	pid_t pid;
	enum tracee_role role;
	bool in_group_stop;
	bool interrupted;   /* by the tracer, and not yet stopped */
	bool muted;	    /* its events send no signal for now */
	bool follows_calls; /* it stops as it enters and leaves each */
	bool in_syscall;    /* known only then */
	struct syscall_restart restart;
	u64 last_stop;
	u64 stack_top; /* this and the next are 0 until they are needed */
	u64 thread_pointer;
	struct thread_events events;
	struct python_thread *python; /* once its process has an interpreter */

	/* Where there are no perf events. */
	bool has_stopped; /* only from then on is in_syscall known */
	u64 sampled_cpu_time;
	u64 user_rounds; /* since then, the length of the rounds that found it in user mode */
};

/* What all of a tracer's snapshots are made with. */
struct tracee_sampler {
	struct capture *capture;
	struct operand_decoder decoder;
	bool has_decoder;
	struct snapshot *snapshot;
	struct stack_scan_room *scan_room;
	struct traced_pythons pythons;
};

__must_check struct error *tracee_sampler_init(struct tracee_sampler *sampler,
					       struct capture *capture);
void tracee_sampler_deinit(struct tracee_sampler *sampler);

/* From here on, each sample in user mode stops the thread with SIGSTOP. */
__must_check struct error *tracee_open_events(struct tracee *tracee, struct capture *capture,
					      const struct sigcont_guard *guard);

/*
 * At each SIGSTOP. The first request of ptrace waits for the thread to leave its CPU, which takes
 * microseconds. They are better spent on its ring, and on the code at its last sample.
 */
void tracee_read_ahead(struct tracee *tracee, struct tracee_sampler *sampler);

/* After that, if an event caused the stop. Relay the result after resuming the thread. NULL if it
 * died. */
const struct snapshot *tracee_snapshot(struct tracee *tracee, struct tracee_sampler *sampler);

/* At a stop of the tracer's own making. NULL unless the thread has run for about a period. */
const struct snapshot *tracee_timer_snapshot(struct tracee *tracee, struct tracee_sampler *sampler);
