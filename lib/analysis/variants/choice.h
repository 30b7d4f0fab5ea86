/* How a function chooses between others: it puts them in one place, or calls one of them. */
#pragma once

#include "lib/analysis/variants/routine.h"
#include "lib/symbol/ranges.h"

struct handover {
	u64 function;
	struct destination destination;
};

struct handovers {
	VECTOR(struct handover);
};

/*
 * Adds where @routine puts each address of code that it takes, or reads from one of
 * the binary's @pointers.
 */
__must_check struct error *routine_list_handovers(const struct routines *routines,
						  const struct routine *routine,
						  const struct ranges *pointers,
						  struct handovers *ret);

enum choice {
	CHOICE_NONE,
	CHOICE_BY_FLAG,
	CHOICE_BY_SIZE, /* as well, or alone */
};

/* Whether a branch decides which one of two steps runs, and by what. */
enum choice routine_choice(const struct routines *routines, const struct routine *routine,
			   u32 narrow, u32 wide);
