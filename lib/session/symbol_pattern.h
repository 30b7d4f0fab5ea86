/* What the user typed for some functions, and which locations that stands for. */
#pragma once

#include "lib/base/cleanup.h"
#include "lib/symbol/location.h"

/* The ways to match, from the one that wins on. */
enum symbol_match {
	MATCH_NAME = 1 << 0,	/* the name as it is printed */
	MATCH_ADDRESS = 1 << 1, /* any in the function */
	MATCH_GLOB = 1 << 2,
	MATCH_INLINED = 1 << 3, /* the name of a function that is inlined there */
};

struct symbol_pattern {
	char *text;
	char *glob;	   /* NULL if the text is none */
	u64 address;	   /* with MATCH_ADDRESS */
	unsigned int ways; /* that count; see symbol_survey.h for how they are narrowed to one */

	char *hint; /* if that found no match: what may have been meant, as a clause; or NULL */
};

__must_check struct error *symbol_pattern_init(struct symbol_pattern *pattern, const char *text);
void symbol_pattern_deinit(struct symbol_pattern *pattern);

/* Says that no sample is in @pattern, and what to do. */
__error_constructor struct error *symbol_pattern_failure(const struct symbol_pattern *pattern);

/* The best of @ways in which @location matches, or 0. */
enum symbol_match symbol_pattern_match(const struct symbol_pattern *pattern, unsigned int ways,
				       const struct location *location);

/* Whether @name is @original, or a copy that the compiler made of it, like "dot.constprop.0". */
bool name_is_made_from(const char *name, const char *original);

/* Of @name without the suffix of such a copy. */
size_t name_original_size(const char *name);
