/*
 * One pass through a loop, run on symbols: each result is a value, which knows the values that
 * it came from. A variable is a register, or a cell: memory at an address that stays the same.
 */
#pragma once

#include "arch/effects.h"
#include "lib/analysis/loops/flow_graph.h"
#include "lib/analysis/loops/form.h"

enum {
	MAX_INPUTS = 7,
	MAX_CELLS = 190,
	/* A variable that the branches so far have gone into, then the cells. */
	CONTROL_VARIABLE = NR_FLOW_REGS,
	FIRST_CELL,
	NR_VARIABLES = FIRST_CELL + MAX_CELLS,
};

enum value_origin {
	FROM_BEFORE, /* the loop */
	FROM_ENTRY,  /* what a variable holds when a pass starts */
	FROM_STEP,
	FROM_MERGE, /* one of its inputs, by the path that was taken */
	FROM_BRANCH,
	FROM_INNER_LOOP,
} __attribute__((packed));

/* How something changes from one pass to the next; the more orderly first. */
enum motion {
	MOTION_FIXED,
	MOTION_STEADY, /* by a stride that the loop does not change */
	MOTION_IRREGULAR,
} __attribute__((packed));

struct movement {
	enum motion motion;
	bool has_stride; /* a steady one may be beyond a form */
	struct form stride;
};

struct value {
	enum value_origin origin;
	u8 nr_inputs;
	u8 nr_address_inputs;	/* they come first */
	u32 inputs[MAX_INPUTS]; /* all have lower numbers */
	u32 control;		/* of a merge: the branches that chose; or 0 */
	u32 step;		/* with FROM_STEP */
	struct form form;	/* in values whose form is only themselves */
	struct movement movement;
};

struct variable {
	u32 initial; /* before the loop; any of the three may be 0 */
	u32 entry;
	u32 final; /* for the next pass */
	/* Of a cell. */
	struct form address;
	u16 size;
	bool is_stored;
	bool is_loaded;
	bool is_torn; /* the loop also stores a part of it, or more */
};

/* One instruction of the loop, or of a loop in it. */
struct step {
	u64 address;
	struct insn insn;
	struct insn_effects effects;
	u32 block;
	bool is_own;	     /* it is in no inner loop */
	bool is_conditional; /* some passes go around it */
	u32 result;
	u32 operand;	 /* the input that effects.operand names; 0 if that is no variable */
	u32 mask;	 /* or 0 */
	u32 overwritten; /* what its vector destination held, or 0 */
	u32 gprs[FIRST_PRED_REG]; /* their values before it */

	/* With a memory access. */
	bool has_place;
	struct form place;
	u16 cell; /* its variable, or 0 */
};

struct dataflow {
	VECTOR(struct step) steps;   /* in an order in which they can run */
	VECTOR(struct value) values; /* from 1 */
	VECTOR(struct variable) variables;
	/* Paths that only odd values take were left out: */
	bool sets_errno;    /* for a square root */
	bool mends_complex; /* a product that came out as NaN */
};

/* It stays empty for a loop that is too large, or a function that has no graph. */
__must_check struct error *dataflow_init(struct dataflow *flow, const struct flow_graph *graph,
					 u32 loop);
void dataflow_deinit(struct dataflow *flow);

/* For dataflow_init(): sets the movement of each value. */
void dataflow_find_motion(struct dataflow *flow);

struct movement form_movement(const struct dataflow *flow, const struct form *form);

static inline enum motion value_motion(const struct dataflow *flow, u32 value)
{
	return flow->values.items[value].movement.motion;
}

/* The step that made @value, or NULL. */
static inline const struct step *value_step(const struct dataflow *flow, u32 value)
{
	const struct value *made = &flow->values.items[value];

	return made->origin == FROM_STEP ? &flow->steps.items[made->step] : NULL;
}

#define value_for_each_input(input, value)                                                     \
	for (const u32 *input = (value)->inputs; input < (value)->inputs + (value)->nr_inputs; \
	     input++)

/* Leaves out those that only make up its address. */
#define value_for_each_data_input(input, value)                               \
	for (const u32 *input = (value)->inputs + (value)->nr_address_inputs; \
	     input < (value)->inputs + (value)->nr_inputs; input++)

/* @marks has one for each value. These mark what the marked ones go into, or come from. */
void dataflow_mark_uses(const struct dataflow *flow, bool *marks);
void dataflow_mark_sources(const struct dataflow *flow, bool *marks);

/* The name, less any "@plt", of what @step calls; "" if that is not known. */
const char *step_callee(const struct flow_graph *graph, const struct step *step, char *space,
			size_t size);
