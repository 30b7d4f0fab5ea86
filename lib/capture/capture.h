/*
 * lib/capture: what the processes of a recording share.
 *
 *   workload ---- kernel's samples, maps, names ----> a ring per CPU ---+
 *     |  '------- the agent's snapshots ------------> the pool ---------+--> recorder --> file
 *     '-- stops --> monitor -- samples, snapshots --> the relay --------'
 *
 * The recorder sets up a struct capture, then forks the monitor.
 */
#pragma once

#include "lib/base/proc.h"
#include "lib/capture/ring.h"
#include "lib/capture/snapshot_pool.h"
#include "lib/capture/workload/pgrp_anchor.h"
#include "lib/event/plan.h"

struct capture_target {
	enum target_kind kind;
	struct pid_list ids;  /* -p or -t; or the workload */
	bool threads_only;    /* -t: neither their siblings nor their children */
	struct cpu_list cpus; /* -C; empty for all */
	u64 ring_size;	      /* -m: for each CPU, a power of two; or 0 */
};

struct cpu_ring {
	int cpu;
	int fd; /* the event that owns the ring */
	struct ring ring;
};

/* In memory that both processes share. */
struct capture_counters {
	u64 kernel_lost; /* by events that have been closed */
	bool ring_was_full;
	bool is_paused; /* by --delay or --control */
	u64 relay_lost_samples;
	u64 relay_lost_states;
	u64 unsampled_threads;
	u64 processes; /* that the monitor has known */
	u32 paths;     /* a bit for each enum capture_path that a process was given */
	struct python_news python_news;
	struct job_shared job;
};

/* Records on the relay besides the kernel's. */
enum {
	RELAY_SNAPSHOT = 0x1000,
	RELAY_EVENT_ID,
	RELAY_YOUNG_CLOCK,
};

struct relay_event_id {
	struct record_header header;
	u64 id;	   /* the kernel's */
	u64 index; /* in the plan */
};

struct relay_young_clock {
	struct record_header header;
	s32 tid;
	u32 is_running;
	u64 time;
};

/* In place of the kernel's id, in the samples of a clock that is one thread's alone. */
#define THREAD_CLOCK_ID 0

/* How every sample of the kernel's starts. */
struct sample_head {
	struct record_header header;
	u64 id;
	u64 ip;
	s32 pid;
	s32 tid;
	u64 time;
	u32 cpu; /* of a clock, which has no address before it */
};

/* What ends each record other than a sample, on every ring. */
struct record_trailer {
	s32 pid;
	s32 tid;
	u64 time;
	u64 cpu;
	u64 id;
};

static inline const struct record_trailer *record_trailer(const struct record_header *record)
{
	return (const struct record_trailer *)((const u8 *)record + record->size) - 1;
}

enum agent_signals {
	SIGNALS_NONE,
	SIGNALS_OF_EVENTS,
	SIGNALS_OF_TIMERS,
};

struct capture {
	const struct plan *plan;
	const struct capture_target *target;
	u32 traps;	     /* the floating-point exceptions to unmask */
	bool keeps_binaries; /* in the build-id cache */
	enum agent_signals agent_signals;
	bool can_inherit_threads; /* an event can reach threads but not children: Linux 5.13 */
	struct snapshot_shape shape;
	struct host_layout layout;
	VECTOR(struct cpu_ring) rings;
	struct ring relay;
	struct snapshot_pool pool; /* mapped where the agent may be used */
	int pool_fd;
	int library_fd; /* the agent's */
	pid_t anchor;	/* the process that holds those two open; known only to the monitor */
	struct capture_counters *counters;
};

/* Whether vector state comes from the agent or the tracer, process by process. */
static inline bool capture_in_user_space(const struct capture *capture)
{
	return capture->plan->path != CAPTURE_KERNEL && capture->plan->path != CAPTURE_PLAIN;
}

static inline bool capture_is_paused(const struct capture *capture)
{
	return __atomic_load_n(&capture->counters->is_paused, __ATOMIC_RELAXED);
}

static inline bool capture_has_perf_events(const struct capture *capture)
{
	return capture->plan->path != CAPTURE_TIMER;
}

/* NULL if no event is a clock. */
static inline const struct event *capture_first_clock(const struct capture *capture)
{
	vector_for_each(event, &capture->plan->events) {
		if (event_attr_is_clock(&event->attr))
			return event;
	}
	return NULL;
}

static inline bool capture_has_one_clock(const struct capture *capture)
{
	return capture->plan->events.nr == 1 && capture_first_clock(capture);
}

/* The nanoseconds between samples of a clock event. */
static inline u64 clock_event_period(const struct event_attr *attr)
{
	return attr->perf.freq ? NSEC_PER_SEC / attr->perf.sample_freq : attr->perf.sample_period;
}

static inline u64 capture_clock_period(const struct capture *capture)
{
	return clock_event_period(&capture->plan->events.items[0].attr);
}

__must_check struct error *capture_init(struct capture *capture, const struct plan *plan,
					const struct capture_target *target, u32 traps);
void capture_deinit(struct capture *capture);

/* Where the agent's snapshots only ever join the kernel's samples, they need no stack. */
struct snapshot_shape capture_agent_shape(const struct capture *capture);

/* The threads to open events on: one entry of -1 stands for every thread. */
__must_check struct error *capture_list_threads(const struct capture *capture,
						struct pid_list *ret);

/* Each process must then update its events. */
void capture_set_paused(struct capture *capture, bool is_paused);

/* From the recorder to the tracer and the agents: process @pid has mapped what may be an
 * interpreter. */
void capture_tell_of_python(const struct capture *capture, pid_t pid);

/* From the monitor to the recorder. What finds no room is counted. @context is the capture. */
void capture_relay(const struct record_header *record, void *context);
