/* Each thread's floating-point mode over time, and who changed it. All zeros is empty. */
#pragma once

#include "lib/analysis/findings/finding.h"
#include "lib/session/session.h"

/* The samples of one event that one thread had in one mode. */
struct mode_span {
	u32 event;
	unsigned int mode;
	u64 samples;
	u64 first_time;
	u64 last_time;
	/* Of the first. */
	u32 control;
	const struct thread_view *thread;
	const struct location *location;
	/* The first arithmetic in a mode other than the default; NULL if none was seen. */
	const struct location *work;
	struct evidence evidence;
};

DEFINE_INTEGER_MAP(mode_span_map, struct mode_span);

struct fp_modes {
	struct mode_span_map spans;
};

void fp_modes_deinit(struct fp_modes *modes);

/* Appends "FTZ, DAZ, rounding up", or as much of it as applies. */
void fp_mode_format(unsigned int mode, struct buffer *out);

/* Appends "invalid, overflow" for a sample's trap_flags. */
void exceptions_format(const struct arch *arch, u32 flags, struct buffer *out);

/* Give each thread's samples in order, and only those that have their fp state. */
__must_check struct error *fp_modes_add(struct fp_modes *modes, const struct arch *arch,
					const struct session_sample *sample,
					const struct insn_window *window);
__must_check struct error *fp_modes_merge(struct fp_modes *into, const struct fp_modes *from);

/* One mode other than the default, in all the threads that have it from one cause. */
struct mode_change {
	struct mode_span first; /* of the thread that had it first, with the samples of all */
	u64 out_of;		/* all the samples of those threads */
	u32 nr_threads;
	u32 nr_other_threads; /* in the first one's process, that never had this mode */
	bool seen_before;     /* the first one has an earlier sample in another mode */
	const struct dso *cause;
	enum fp_mode_hint hint; /* that was found in the cause */
	bool cause_was_mapped;	/* just before; else it was only running */
};

struct mode_changes {
	VECTOR(struct mode_change);
};

__must_check struct error *fp_modes_conclude(const struct fp_modes *modes, const struct arch *arch,
					     struct machine *machine, struct mode_changes *ret);
