/*
 * lib/analysis/variants: wider code that a binary has for the job of a hot function.
 *
 * Two functions do one job if their names differ only by a word such as avx2. Without names
 * they must compute alike, and the binary must choose between them: it puts either in the same
 * pointer, branches to a call of either, or has them side by side in a table.
 */
#pragma once

#include "lib/analysis/variants/mentions.h"

/* What shows that two functions do the same job; the strongest last. */
enum variant_tie {
	TIE_NONE,
	TIE_TABLE,
	TIE_BRANCH,
	TIE_POINTER,
	TIE_NAME,
};

struct variant {
	enum variant_tie tie;
	const struct routine *entry;
	const struct routine *kernel;	 /* that has the wide code: the entry, or what it calls */
	const struct variant_word *word; /* of its name, or NULL */
};

struct hot_function {
	const struct location *hottest;
	u64 samples;
	double percent; /* of the event */

	/* What the search finds. */
	const struct routine *routine; /* or NULL */
	struct variant wider;	       /* the widest that the CPU could have run, if any */
};

/* For one binary. The caller fills in the first group, and readies the routines. */
struct variant_search {
	const char *command; /* that was recorded, or NULL */
	const char *cpu_flags;
	struct cpu_widths cpu;
	struct ranges sampled; /* all of its addresses that were, in any order */
	VECTOR(struct hot_function) hot;

	struct routines routines;
	const struct variant_library *library; /* or NULL */
	char option[64]; /* of the command, that holds the library back; or "" */
};

void variant_search_deinit(struct variant_search *search);

__must_check struct error *variant_search_run(struct variant_search *search);

/* Its library is tuned for each CPU and length of data, beyond any advice. @rules may be NULL. */
bool location_knows_best(const struct variant_rules *rules, const struct location *location);
