/* The lines of source that annotate would show, and no others. All zeros is empty. */
#pragma once

#include "arch/arch.h"
#include "lib/base/bundle.h"
#include "lib/symbol/function.h"

DEFINE_INTEGER_MAP(number_set, bool);

struct excerpt {
	const struct location *location; /* any with a line in the file */
	struct number_set lines;
};

DEFINE_HASH_MAP(excerpt_map, const char *, struct excerpt, hash_string, strings_equal);

struct source_excerpts {
	struct excerpt_map by_path;
	struct number_set functions; /* that have been added, by address in memory */
};

void source_excerpts_deinit(struct source_excerpts *excerpts);

/* Adds the lines of the function that holds @location. */
__must_check struct error *source_excerpts_add(struct source_excerpts *excerpts,
					       const struct arch *arch,
					       const struct location *location);

/* Writes each file that can be read, with its other lines empty. */
__must_check struct error *source_excerpts_archive(const struct source_excerpts *excerpts,
						   struct bundle_writer *writer);
