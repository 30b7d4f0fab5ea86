/* The registers of a sample that the user wants to see. */
#pragma once

#include "arch/arch.h"

enum register_kind {
	REGISTER_GENERAL,
	REGISTER_VECTOR,
	REGISTER_PRED,
	REGISTER_FP_CONTROL,
};

struct register_value {
	enum register_kind kind;
	u8 number;
	u8 qwords;
	u8 vector_class;	   /* its index among the architecture's */
	const char *stem;	   /* its name, less the number of a vector or a predicate */
	const unaligned_u64 *data; /* the least significant qword first */
};

struct register_list {
	size_t nr;
	struct register_value items[MAX_GPRS + MAX_VECTORS * MAX_VECTOR_CLASSES + MAX_PREDS + 1];
	u64 fp_control;
};

/*
 * Lists those of @wanted that block @regs of @sample holds: each at the width
 * that was named, but never wider than it was captured. A NULL @wanted stands
 * for all that the block has.
 */
void registers_list(const struct arch *arch, const struct reg_set *wanted,
		    const struct sample *sample, const struct sample_regs *regs,
		    struct register_list *ret);

enum {
	REGISTER_NAME_MAX = 16
};

/* Writes the name with no NUL, and returns its end. */
char *register_name(char *out, const struct register_value *reg);

/*
 * The block with the vector registers that the sampled instruction saw, or NULL.
 * In kernel mode, the user block is from another instant.
 */
static inline const struct sample_regs *sample_live_regs(const struct sample *sample)
{
	if (sample_regs_have_vectors(&sample->intr_regs))
		return &sample->intr_regs;
	if (sample_regs_have_vectors(&sample->user_regs) && sample_in_user_mode(sample))
		return &sample->user_regs;
	return NULL;
}

/* A precise event names the instruction that caused it, but takes the registers after that ran. */
static inline bool sample_follows_its_ip(const struct sample *sample)
{
	return sample->misc & PERF_RECORD_MISC_EXACT_IP && !sample->trap_flags;
}
