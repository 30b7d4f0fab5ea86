/*
 * lib/analysis/findings: why code is slow or wrong.
 *
 * detect.h tells what one sample shows of each kind in kind_table.h, collect.h counts that, and
 * thresholds.h makes the findings that are described here. See xperf-findings(7).
 */
#pragma once

#include "lib/analysis/findings/evidence.h"
#include "lib/analysis/findings/kind_table.h"
#include "lib/base/vector.h"
#include "lib/symbol/function.h"
#include "lib/symbol/python_line.h"

/* What following the remedy may save on the recording's CPU. */
struct saving {
	char *basis;	/* what the estimate rests on, in sentences; NULL if there is none */
	u64 amount;	/* a part of the finding's; nanoseconds, if the event is a clock */
	double percent; /* of the event's amount */
	bool is_time;	/* the event is a clock */
};

/* Those samples of a finding that ran under one line of Python. */
struct python_share {
	struct python_place place;
	u64 samples;
	u64 first_time;
};

static inline void python_share_add(struct python_share *sum, const struct python_share *more)
{
	const u64 time = sum->samples ? min(sum->first_time, more->first_time) : more->first_time;

	*sum = (struct python_share){ more->place, sum->samples + more->samples, time };
}

struct first_sample {
	u64 time;
	s32 tid;
};

/* Keeps the earlier. *@first counts only if @is_set. */
static inline void first_sample_note(struct first_sample *first, bool is_set,
				     struct first_sample other)
{
	if (!is_set || (compare(other.time, first->time) ?: compare(other.tid, first->tid)) < 0)
		*first = other;
}

struct location_list {
	VECTOR(const struct location *);
};

struct tid_list {
	VECTOR(s32);
};

/* Owns its strings, which are safe to print, so it may outlive its session. */
struct finding {
	enum finding_kind kind;
	char *event;
	char *sym;
	char *dso;     /* with SCOPE_THREADS, the likely cause */
	char *srcline; /* "file.c:12", or "" */
	u64 samples;
	u64 amount;	 /* of those; see event_attr_amount() */
	double percent;	 /* of the event's amount */
	u64 out_of;	 /* the samples of its function or threads that could be judged */
	u64 began;	 /* in nanoseconds from the recording's first sample */
	s32 began_tid;	 /* the thread of that sample */
	bool is_note;	 /* it is true, but needs no action */
	bool is_ignored; /* the user knows of it, so findings_merge() drops it */
	struct saving saving;
	VECTOR(struct python_share) python; /* the largest first; of traps, the earliest */

	char *instruction; /* as assembly, or "" */
	u64 address;	   /* of that */
	struct evidence evidence;

	char *detail; /* what is particular to it, in sentences; or "" */
	char *remedy;
	char *command; /* that shows more */

	/* Who has it, of several inputs: "rank 1", "ranks 0, 2", a file's name. NULL if all do. */
	char *only_in;
	VECTOR(size_t) inputs; /* the same as indices, after findings_merge() */

	u64 variant; /* with SCOPE_THREADS: tells apart those that have one cause */

	/* Its function. There is no home with SCOPE_THREADS, if the cause is known. */
	const struct dso *home;
	u64 function;
	struct location_list sampled; /* where its samples are, unless anywhere in that function */
	bool counts_all;	      /* of the samples there, and not only those that show it */
	struct tid_list tids;	      /* in order; if its tracker's counts() needs them */
	u32 event_index;	      /* in its own recording */

	VECTOR(u32) moments; /* its samples, in a profile with DETAIL_FINDING_MOMENTS */
};

/* Unless it has SCOPE_THREADS, it counts the samples of its event for which both of these hold. */
bool finding_covers(const struct finding *finding, const struct location *location);

static inline bool finding_is_shown_by(const struct finding *finding,
				       const struct symptoms *symptoms)
{
	return finding->counts_all ? symptoms->is_judged : symptoms->kinds & BIT(finding->kind);
}

/* Why some kinds could not be judged. */
struct finding_limit {
	u64 kinds;
	char *reason;
};

struct findings {
	/* Traps, wrong results, then slow code with the largest saving first; notes last. */
	VECTOR(struct finding);
	VECTOR(struct finding_limit) limits;
	bool lacks_code;   /* of enough samples to be among those */
	size_t nr_ignored; /* findings and notes, after findings_merge() */

	/* Of the recording. */
	char *input;
	s32 rank;
	struct event_total {
		char *name;
		u64 amount;
	} * events;
	size_t nr_events;
};

void findings_deinit(struct findings *findings);
void findings_sort(struct findings *findings);

/* Adds up the shares of equal lines, and puts them in order. */
void finding_sum_python(struct finding *finding);

/* What they are shares of. A kind may count fewer samples than its loops have. */
u64 finding_python_whole(const struct finding *finding);

/* How many are not notes. */
size_t findings_count(const struct findings *findings);

/* How many times faster its samples would run after the remedy. */
static inline double finding_speedup(const struct finding *finding)
{
	u64 left = finding->amount - min(finding->saving.amount, finding->amount);

	return (double)(finding->amount ?: 1) / (double)(left ?: 1);
}

DEFINE_HASH_MAP(kinds_by_function, struct function_key, u64, function_key_hash,
		function_keys_equal);

/* As function_key_at() gives it, for event 0. */
static inline struct function_key finding_function_key(const struct finding *finding)
{
	return (struct function_key){ finding->home, finding->function, 0 };
}

/*
 * Joins the findings of @nr inputs, and leaves those empty. Equal findings add
 * up, and shares become shares of all the inputs' samples.
 */
__must_check struct error *findings_merge(struct findings *inputs, size_t nr, struct findings *ret);
