/* What the parts of a search share. Private to this folder. */
#pragma once

#include "lib/analysis/variants/choice.h"
#include "lib/analysis/variants/variant_name.h"
#include "lib/analysis/variants/variant_search.h"

enum {
	WIDE = 256, /* bits; some programs stop there on purpose */
	MAX_WRAPPER_CALLEES = 16,
};

/* A hot function, while variants are being sought for it. */
struct hot_subject {
	struct hot_function *hot;
	struct routine_list callers;
	bool seeks_unnamed;
	bool is_cleared; /* a wider variant ran too, or is kept for larger data */
};

DEFINE_INTEGER_MAP(handover_map, struct handovers);
DEFINE_INTEGER_MAP(width_map, unsigned int);

struct seeker {
	struct variant_search *search;
	struct routines *routines;
	const struct variant_rules *rules;
	VECTOR(struct hot_subject) subjects;

	/* Of what was sampled. */
	struct width_map widths; /* by function */
	unsigned int widest;
	bool left_baseline;

	size_t nr_name_searches;
	unsigned int lacked_bits; /* of unnamed variants that need more than the CPU has */
	struct ranges pointers;
	struct mentions mentions;
	struct handover_map handovers; /* by the start of their function */
};

/* A hot function, or a caller that stands for it, and the best variant of that so far. */
struct inquiry {
	struct seeker *seeker;
	struct hot_subject *subject;
	const struct routine *entry;
	struct variant best;
	const struct routine *loop; /* if only this part of the entry is the narrow variant */
};

/* fitness.c: whether a function may have been expected to run in place of a hot one. */
__must_check struct error *seeker_survey(struct seeker *seeker);
bool seeker_saw(const struct seeker *seeker, const struct routine *routine);
bool seeker_cpu_has(const struct seeker *seeker, const char *flag);
bool seeker_expects_gain(const struct seeker *seeker, const struct hot_function *hot,
			 unsigned int bits);
bool seeker_may_be_held_back(const struct seeker *seeker, const struct hot_function *hot,
			     unsigned int bits);
bool seeker_found_width(const struct seeker *seeker, unsigned int bits);
bool hot_function_is_dominant(const struct hot_function *hot);
bool variant_is_better(const struct variant *a, const struct variant *b);

/* Takes the function at @address for the best variant, if it is fit and better. */
__must_check struct error *inquiry_consider(struct inquiry *inquiry, u64 address,
					    enum variant_tie tie, const struct variant_word *word);

/* ties.c: these have each function considered that is tied to the inquiry's entry. */
__must_check struct error *seek_by_name(struct inquiry *inquiry);
__must_check struct error *seek_by_branch(struct inquiry *inquiry);
__must_check struct error *seek_by_address(struct inquiry *inquiry);
