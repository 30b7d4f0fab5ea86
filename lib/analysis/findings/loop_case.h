/* The kinds of finding that are said of a loop: what each is asked, and what it answers. */
#pragma once

#include "lib/analysis/findings/collect.h"
#include "lib/analysis/findings/remedy.h"
#include "lib/analysis/findings/unjudged.h"
#include "lib/analysis/loops/pass_cost.h"
#include "lib/analysis/loops/survey.h"

/* One hot loop, or the rest of a hot function, before the judge of one kind. */
struct loop_case {
	const struct loop *loop;
	const struct loop_survey *survey;
	const struct arch *arch;
	struct cpu_widths cpu;
	const struct cpu_costs *usual;	  /* for the verdict, which is the same on every CPU */
	const struct cpu_costs *measured; /* for the estimate; NULL if the recording has none */
	struct pass_cost cost;		  /* as it is, by the usual costs */

	/* What the kind's detect() found in the loop. */
	struct detection_sum seen;
	const struct step *example; /* its most frequent culprit, or NULL */
};

/* It starts as all zeros. */
struct verdict {
	struct advice advice;
	const struct step *culprit; /* the evidence; NULL for the case's example */
	u64 samples;		    /* 0 for the loop's own */
	double gain;		    /* the speedup by the usual costs; 0 if it is not about speed */
};

/* A loop with and without a fault. Either function may be NULL, for the code as it stands. */
struct loop_change {
	remedy_fn *before;
	remedy_fn *after;
	const void *context;
};

/* The speedup by the usual costs. */
double case_gain(const struct loop_case *in, struct loop_change change);

/* Sets the gain and, if the recording has costs, the estimate. Returns the gain. */
double verdict_estimate(struct verdict *out, const struct loop_case *in, struct loop_change change);

/* Adds to the basis of an estimate what one instruction takes here, beside another. */
struct cost_name {
	const char *name;
	enum cost_id id;
};

void verdict_cite(struct verdict *out, const struct loop_case *in, enum cost_width width,
		  struct cost_name slow, struct cost_name fast);

/* Of the code of the loop. */
struct build case_build(const struct loop_case *in);

/* In bits: how wide the loop's lanes could be packed, short of where compilers stop on purpose. */
unsigned int case_offered_bits(const struct loop_case *in, bool on_floats);

/* Each step of the loop's own that is taken to run. */
#define case_for_each_step(step, in)                         \
	loop_for_each_step(step, (in)->loop)                 \
		if (!step_facts((in)->loop, step)->weight) { \
		} else

/* Of the event: the least that the loops of a function must take, to be found slow. */
static inline double least_slow_percent(bool is_installed)
{
	return is_installed ? 5 : 1;
}

/* Call once, after the last merge. */
__must_check struct error *collector_judge_loops(const struct collector *collector,
						 struct session *session, struct findings *findings,
						 struct blind_spots *blind);
