/* Which binary is likely to have changed a thread's floating-point mode. */
#pragma once

#include "arch/insn.h"
#include "lib/base/hash_map.h"
#include "lib/symbol/resolver.h"

/* A thread's first sample in a mode, and what is known of it until then. */
struct mode_onset {
	unsigned int mode;
	const struct thread_view *thread;
	const struct location *location;
	u64 time;
	bool seen_before; /* in another mode; then from first_seen to last_seen_before */
	u64 first_seen;
	u64 last_seen_before;
};

/* What a binary's code says of a change of mode, from the weakest evidence. */
enum fp_mode_hint {
	HINT_NONE,
	HINT_WRITES_CONTROL,
	HINT_FLUSHES,	/* a function of its own turns on FTZ and DAZ */
	HINT_FAST_MATH, /* the start-up code of -ffast-math does */
};

struct mode_cause {
	const struct dso *dso; /* with HINT_NONE, it was only running */
	enum fp_mode_hint hint;
	bool is_program;
};

DEFINE_INTEGER_MAP(hint_map, unsigned int);

/* The caller sets the first two members, and the search then owns the resolver. */
struct cause_search {
	const struct arch *arch;
	struct resolver *resolver;
	struct hint_map hints; /* by dso */
};

void cause_search_deinit(struct cause_search *search);

/* The binary with the best evidence; among equals the program, or else the last to be mapped. */
struct mode_cause mode_cause_find(struct cause_search *search, const struct mode_onset *onset);
