/* A choice of registers, as the user names them. */
#pragma once

#include "lib/base/util.h"

/* What any architecture may have; struct note_reg_set has no room for more. */
enum {
	MAX_GPRS = 64,
	MAX_VECTORS = 32,
	MAX_VECTOR_CLASSES = 3, /* names for a vector register; see struct vector_class */
	MAX_PREDS = 16,
};

struct reg_set {
	u64 gprs; /* numbered as under the kernel's SIMD interface */
	u32 vectors[MAX_VECTOR_CLASSES];
	u16 preds;
	bool fp_control; /* the register that selects the floating-point mode */
};

static inline bool reg_set_has_vectors(const struct reg_set *set)
{
	array_for_each(class, set->vectors) {
		if (*class)
			return true;
	}
	return false;
}

/* Whether @set needs more than the general registers. */
static inline bool reg_set_has_vector_state(const struct reg_set *set)
{
	return reg_set_has_vectors(set) || set->preds || set->fp_control;
}

static inline bool reg_set_is_empty(const struct reg_set *set)
{
	return !set->gprs && !reg_set_has_vector_state(set);
}

void reg_set_add(struct reg_set *set, const struct reg_set *more);
void reg_set_remove(struct reg_set *set, const struct reg_set *unwanted);
bool reg_set_overlaps(const struct reg_set *a, const struct reg_set *b);
bool reg_set_contains(const struct reg_set *set, const struct reg_set *part);
