/*
 * The general registers of a bounded, even choice of the samples. Nobody knows during the pass
 * which loops will turn out hot, and these few are enough to tell their addresses and counts.
 */
#pragma once

#include "lib/analysis/loops/dataflow.h"
#include "lib/session/session.h"

struct witness {
	const struct location *location;
	u64 lot; /* drawn from the sample, so the same ones are kept by any number of workers */
	u32 event;
	u32 known;		  /* a bit for each register */
	bool has_run;		  /* the registers are those after the instruction */
	u64 gprs[FIRST_PRED_REG]; /* in place of the IP, how far the code was moved */
};

/* All zeros is empty. */
struct witnesses {
	VECTOR(struct witness);
	unsigned int halvings; /* of the lots that are kept */
};

__must_check struct error *witnesses_add(struct witnesses *witnesses, const struct arch *arch,
					 const struct session_sample *at);
__must_check struct error *witnesses_merge(struct witnesses *into, const struct witnesses *from);

/* What one witness tells of the values of a dataflow. All zeros is empty. */
struct testimony {
	size_t nr;
	struct {
		u32 value;
		u64 number;
	} items[4 * FIRST_PRED_REG];
};

/* @witness was taken before @step. Without those, this still finds the constants. */
void testimony_init(struct testimony *testimony, const struct dataflow *flow,
		    const struct step *step, const struct witness *witness);

/* Its value in the witness's pass, or in the first. */
bool testimony_now(const struct testimony *testimony, const struct form *form, s64 *ret);
bool testimony_at_first(const struct testimony *testimony, const struct dataflow *flow,
			const struct form *form, s64 *ret);
