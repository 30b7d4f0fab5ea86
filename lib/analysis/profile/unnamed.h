/* What helps to recognise the functions that have no name, and to get their names. */
#pragma once

#include "lib/analysis/profile/profile.h"

/* Fills in the hints of the functions. For profile_finish(). */
__must_check struct error *unnamed_find_hints(struct profile *profile);

static inline bool function_has_hints(const struct function *function)
{
	return function->hints.isa || function->hints.caller;
}

/* Appends "AVX2 u8, under encode", or as much of it as is known. */
void unnamed_add_hints(struct buffer *out, const struct profile *profile,
		       const struct function *function, size_t max_name_size);

/* Some code whose samples mostly lack a name. */
struct nameless_binary {
	const struct dso *dso;
	double percent; /* of the main event */
};

struct nameless_binaries {
	struct nameless_binary items[3]; /* the largest share first */
	size_t nr;
};

/* Those whose share is worth some advice. */
__must_check struct error *unnamed_find_binaries(const struct profile *profile,
						 struct nameless_binaries *ret);

/* Appends one sentence, with the advice. */
void nameless_binary_describe(struct buffer *out, const struct nameless_binary *binary);
