/* A process of the workload, as the monitor keeps track of it between two paths. */
#pragma once

#include "lib/capture/monitor/young_clocks.h"
#include "lib/capture/synthesize.h"

enum process_state {
	PROCESS_FORKED,	 /* and not yet heard from */
	PROCESS_EXECED,	 /* unannounced */
	PROCESS_AWAITED, /* its agent, or the tracer, will report */
	PROCESS_AGENT,
	PROCESS_TRACED,
	PROCESS_PLAIN,
};

/* Processes whose agents are signalled by the same events. See process_family.c. */
struct family {
	struct event_set events;
	u32 members;
	u32 short_lives; /* among those that have gone */
};

struct watched_process {
	pid_t pid;
	enum process_state state;
	u64 since;
	u64 next_check;
	struct event_set signalling; /* the agent's */
	struct event_set plain;	     /* until there is a path, or for want of one */
	struct family *family;	     /* in place of its own signalling events */
	bool shares_nothing;	     /* it is to found no family */
	bool has_agent;		     /* which goes on if an exec fails */
	bool is_unsampled;	     /* and has been counted as such */
	s32 ptracer;		     /* its own PR_SET_PTRACER, which outlives an exec */

	/* Where there are no perf events to tell of them. */
	struct reported_maps maps;
	u64 maps_time;
};

DEFINE_INTEGER_MAP(process_map, struct watched_process);

struct process_table {
	struct capture *capture;
	struct process_map processes;
	struct young_clocks young;
	enum open_flags inherit; /* how far plain events reach */
	u64 next_check;
};

/* Finds or adds @pid, and puts it in @state. NULL without memory. */
struct watched_process *process_enter(struct process_table *table, pid_t pid,
				      enum process_state state);

/* Samples thread @tid without vector state, or with 0 every thread, unless that is so already. */
__must_check struct error *process_open_plain(struct process_table *table,
					      struct watched_process *process, pid_t tid,
					      enum open_flags flags);
/* For a new thread that has not inherited the plain events. */
void process_add_plain_thread(struct process_table *table, struct watched_process *process,
			      pid_t tid);

void process_join(struct watched_process *process, struct family *family);
void process_close_events(struct process_table *table, struct watched_process *process);

/* Without perf events: reports new mappings; with @is_new_program, its name and all of them. */
void process_report_maps(struct process_table *table, struct watched_process *process,
			 bool is_new_program);

typedef void process_check_fn(struct watched_process *process, void *context);

/* Forgets those that have exited, and calls @check for the others whose turn it is. */
u64 process_table_tick(struct process_table *table, u64 now, process_check_fn *check,
		       void *context);
void process_table_update_events(struct process_table *table);
void process_table_clear(struct process_table *table);
