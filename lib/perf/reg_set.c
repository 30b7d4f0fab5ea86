#include "lib/perf/reg_set.h"

void reg_set_add(struct reg_set *set, const struct reg_set *more)
{
	set->gprs |= more->gprs;
	for (unsigned int i = 0; i < MAX_VECTOR_CLASSES; i++)
		set->vectors[i] |= more->vectors[i];
	set->preds |= more->preds;
	set->fp_control |= more->fp_control;
}

void reg_set_remove(struct reg_set *set, const struct reg_set *unwanted)
{
	set->gprs &= ~unwanted->gprs;
	for (unsigned int i = 0; i < MAX_VECTOR_CLASSES; i++)
		set->vectors[i] &= ~unwanted->vectors[i];
	set->preds &= ~unwanted->preds;
	set->fp_control &= !unwanted->fp_control;
}

bool reg_set_overlaps(const struct reg_set *a, const struct reg_set *b)
{
	struct reg_set only_a = *a;

	reg_set_remove(&only_a, b);
	return !reg_set_contains(&only_a, a);
}

bool reg_set_contains(const struct reg_set *set, const struct reg_set *part)
{
	struct reg_set rest = *part;

	reg_set_remove(&rest, set);
	return reg_set_is_empty(&rest);
}
