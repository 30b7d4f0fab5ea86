/* For loop_measure(): a loop's witnesses, and what is made of them. */
#pragma once

#include "lib/analysis/loops/loop.h"
#include "lib/analysis/loops/witness.h"

enum {
	MAX_HEARD = 192, /* witnesses for each loop */
	MAX_STREAMS = 128,
};

/* A number from each witness that knew it. */
struct answers {
	u32 nr;
	s64 items[MAX_HEARD];
	u8 witnesses[MAX_HEARD]; /* rising */
};

static inline void answers_add(struct answers *answers, size_t witness, s64 number)
{
	answers->witnesses[answers->nr] = witness;
	answers->items[answers->nr++] = number;
}

/* Sorts the items, which parts them from their witnesses. */
void answers_sort(struct answers *answers);

/* The number that at least three in four are. */
bool answers_agree(const struct answers *answers, s64 *ret);

struct hearing {
	struct loop *loop;
	/* Without a witness there is one testimony all the same, which has the constants. */
	VECTOR(struct testimony) testimonies;
	size_t nr_witnesses;
	u64 stack_pointers[MAX_HEARD];
	struct answers passes_done;
	struct answers *addresses; /* by stream: of its lowest byte */
};

void hearing_count_trips(struct hearing *hearing);
__must_check struct error *hearing_find_streams(struct hearing *hearing);
__must_check struct error *hearing_match_stores(struct hearing *hearing);
