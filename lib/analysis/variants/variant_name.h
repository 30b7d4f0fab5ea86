/* The name of a variant, as the job that it does and the word for what it was built for. */
#pragma once

#include "arch/variants.h"

enum {
	NR_NAME_PARTS = 3,
	NAME_PART_MAX = 32,
};

struct variant_name {
	u64 job;			 /* a hash of its other words */
	const struct variant_word *word; /* the one of the highest level, or NULL */
	/* Its last few words, the last first, which the raw name of each variant has too. */
	char parts[NR_NAME_PARTS][NAME_PART_MAX];
};

struct variant_name variant_name_parse(const struct variant_rules *rules, const char *name);

static inline unsigned int variant_name_level(const struct variant_name *name)
{
	return name->word ? name->word->level : 0;
}
