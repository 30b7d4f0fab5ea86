/* What the kinds that ask for more lanes have in common. */
#pragma once

#include "lib/analysis/findings/loop_case.h"

enum {
	PARTIAL_RESULTS = 4 /* vectors of them keep a reduction from waiting */
};

struct widening {
	unsigned int bits;
	double factor;	/* as many lanes as now */
	bool optimizes; /* the code is not optimized now */
	bool reorders;	/* a reduction gets enough partial results not to wait for any */
};

/* Takes a struct widening. */
remedy_fn widen;

/* The needs of a compiler for vectorizing the loop of @in as it stands. */
unsigned int widening_needs(const struct loop_case *in);

/* Adds the advice without which the wider loop would only get another finding. */
void widening_foresee(struct buffer *remedy, const struct loop_case *in,
		      const struct widening *widening);

/* Whether a compiler that keeps one accumulator would leave the wider loop waiting for it. */
bool widening_would_wait(const struct loop_case *in, struct widening widening);

/* For a loop whose chain is as long as @cost has it, how much slower that makes it. */
bool chain_holds_back(const struct loop *loop, const struct pass_cost *cost);
