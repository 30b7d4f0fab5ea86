/* A choice of registers, as the user names them. */
#pragma once

#include "lib/base/util.h"

/* Widths of 2, 4 and 8 qwords: XMM, YMM and ZMM on x86. */
enum {
	NR_VECTOR_CLASSES = 3
};

struct reg_set {
	u64 gprs; /* numbered as under the kernel's SIMD interface */
	u32 vectors[NR_VECTOR_CLASSES];
	u16 preds;
	bool fp_control; /* MXCSR on x86 */
};

static inline unsigned int vector_class_qwords(unsigned int class)
{
	return 2u << class;
}

/* The width of the widest vector register in @set, or 0. */
static inline unsigned int reg_set_vector_qwords(const struct reg_set *set)
{
	unsigned int qwords = 0;

	for (unsigned int class = 0; class < NR_VECTOR_CLASSES; class ++) {
		if (set->vectors[class])
			qwords = vector_class_qwords(class);
	}
	return qwords;
}

/* Whether @set needs more than the general registers. */
static inline bool reg_set_has_vector_state(const struct reg_set *set)
{
	return reg_set_vector_qwords(set) || set->preds || set->fp_control;
}

static inline bool reg_set_is_empty(const struct reg_set *set)
{
	return !set->gprs && !reg_set_has_vector_state(set);
}

void reg_set_add(struct reg_set *set, const struct reg_set *more);
void reg_set_remove(struct reg_set *set, const struct reg_set *unwanted);
bool reg_set_overlaps(const struct reg_set *a, const struct reg_set *b);
bool reg_set_contains(const struct reg_set *set, const struct reg_set *part);
