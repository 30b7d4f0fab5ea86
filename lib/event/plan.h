/* lib/event: from what the user asked of record to what this machine will be asked for. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/event/event.h"
#include "lib/event/pmu.h"
#include "lib/perf/format.h"
#include "lib/perf/reg_set.h"

/* The defaults. */
#define KERNEL_PATH_EVENT "cycles:P"
#define USER_PATH_EVENT "cpu-clock"
#define DEFAULT_FREQUENCY 999
#define DEFAULT_STACK_SIZE 8192

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
};

enum target_kind {
	TARGET_COMMAND,
	TARGET_RUNNING, /* -p, -t */
	TARGET_CPUS,	/* -a, -C */
};

struct plan_request {
	VECTOR(const char *) events; /* each -e */
	u64 frequency;		     /* -F, or 0 */
	u64 period;		     /* -c, or 0 */
	const char *intr_regs;	     /* NULL if not given, "" if given without a list */
	const char *user_regs;
	bool no_regs;
	bool only_user, only_kernel; /* for the events that name no mode */
	u64 sample_fields;	     /* PERF_SAMPLE_ bits besides the usual ones */
	bool counts_threads;	     /* -s */
	bool context_switches;
	enum call_graph call_graph;
	u32 stack_size; /* for CALL_GRAPH_DWARF */
	enum capture_path path;
	enum target_kind target;
	bool traps;		     /* --trap, which needs the agent */
	unsigned int forced_fp_mode; /* --fp-mode, which needs the agent or ptrace */
};

struct plan {
	/*
	 * CAPTURE_KERNEL and CAPTURE_PLAIN open the events as they are. CAPTURE_AUTO stands for the
	 * agent or ptrace, chosen per process. CAPTURE_TIMER has one cpu-clock event that is never
	 * opened.
	 */
	enum capture_path path;
	bool shuns_agent; /* --capture=ptrace, which also holds for CAPTURE_TIMER */
	/*
	 * Each attr is what the file will say: the event, its rate, sample_type, registers and SIMD
	 * masks. Capture adds how it is opened (inherit, side-band records, clock, wakeups), and on
	 * the user-space paths takes the registers away that the kernel cannot dump. There, an
	 * event wants vector state if its attr has simd.enabled.
	 */
	struct event_list events;
	struct reg_set intr_regs; /* what to show of each block */
	struct reg_set user_regs;
	bool regs_named;	     /* vector state was asked for by name: deliver it or refuse */
	unsigned int forced_fp_mode; /* FP_MODE_ bits to turn on in each new program */
	bool counts_threads;
	bool context_switches;
	struct pmu_list pmus; /* what the events point into */
};

/*
 * Probes by opening events. Refuses, with what would work, whatever cannot be
 * delivered; the plan then needs no plan_deinit(), but tolerates one.
 */
__must_check struct error *plan_init(struct plan *plan, const struct plan_request *request);
void plan_deinit(struct plan *plan);

/* Appends the answer to -I?: the registers that some path can deliver on this machine. */
__must_check struct error *plan_format_available_regs(struct buffer *out);
