/* Which functions of a binary may call some addresses, take them or read from them. */
#pragma once

#include "lib/analysis/variants/routine.h"
#include "lib/symbol/ranges.h"

/* All zeros is empty. Ask for addresses, search once, and then list. */
struct mentions {
	struct ranges wanted;
	struct ranges found; /* each starts at what is mentioned; its value is where */
};

struct routine_list {
	VECTOR(const struct routine *);
};

void mentions_deinit(struct mentions *mentions);

static inline void routine_list_deinit(struct routine_list *list)
{
	vector_deinit(list);
}

__must_check struct error *mentions_want(struct mentions *mentions, u64 address);

/* Reads the code within @reach bytes of what is wanted. */
__must_check struct error *mentions_search(struct mentions *mentions,
					   const struct routines *routines, u64 reach);

/* Adds those that are not yet in @list; none if there are many, as for a common helper. */
__must_check struct error *mentions_list(const struct mentions *mentions, struct routines *routines,
					 u64 address, struct routine_list *list);

/* Adds the one that holds @address, if there is one and it is not yet in @list. */
__must_check struct error *routine_list_add(struct routine_list *list, struct routines *routines,
					    u64 address);
