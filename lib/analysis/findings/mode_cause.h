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

struct mode_cause {
	const struct dso *dso;
	enum fp_mode_hint hint; /* that was found in it */
	bool was_mapped;	/* just before; else it was only running */
};

DEFINE_INTEGER_MAP(hint_map, enum fp_mode_hint);

/* The caller sets the first two members, and the search then owns the resolver. */
struct cause_search {
	const struct arch *arch;
	struct resolver *resolver;
	struct hint_map hints; /* by dso */
};

void cause_search_deinit(struct cause_search *search);

/*
 * Of the files that were mapped shortly before the onset, the last with code
 * that could have made it; else the last to be loaded into the running program.
 */
struct mode_cause mode_cause_find(struct cause_search *search, const struct mode_onset *onset);
