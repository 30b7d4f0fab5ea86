/*
 * lib/perf: the words that all other folders share: attr, record, sample, register set, build id.
 *
 * The one sample type, whoever wrote the file and whichever path captured it.
 * Its pointers lead into the record that it was parsed from.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/perf/format.h"

/* What every buffer for a register is sized by. A wider register counts as not captured. */
enum {
	VECTOR_MAX_BYTES = 256,
	VECTOR_MAX_QWORDS = VECTOR_MAX_BYTES / sizeof(u64),
	PRED_MAX_QWORDS = VECTOR_MAX_BYTES / 64, /* a bit for each byte of a vector */
};

struct simd_regs {
	u32 nr_vectors;
	u32 vector_qwords;
	u32 nr_preds;
	u32 pred_qwords;
	const unaligned_u64 *vectors; /* register 0 first, least significant qword first */
	const unaligned_u64 *preds;
};

/* A REGS_INTR or REGS_USER block. */
struct sample_regs {
	u64 abi; /* 0: absent. Without REGS_ABI_SIMD, simd is empty until arch_unpack_sample(). */
	u64 mask;
	const unaligned_u64 *values; /* one for each bit of mask */
	struct simd_regs simd;
	u32 vector_gaps; /* a bit for each register that simd.vectors skips */
};

/* The memory operand of the instruction that would start at the IP plus insn_offset. */
struct sample_operand {
	int insn_offset;
	struct byte_span bytes;
};

enum {
	SAMPLE_MAX_OPERANDS = 4
};

/*
 * What an unwinder needs of the stack beyond the dump. A word between the dump's end and @reach
 * that is not among these is the address of neither code nor that stack.
 */
struct stack_words {
	const struct stack_word *items; /* by rising offset */
	u32 nr;
	u32 reach; /* bytes from the stack pointer; 0 if nothing was scanned */
};

/* A field that the attr's sample_type lacks is 0; pid, tid and cpu are then -1. */
struct sample {
	u16 misc;
	u64 id;
	u64 ip;
	s32 pid;
	s32 tid;
	u64 time;
	u64 addr;
	u64 stream_id;
	s32 cpu;
	u64 period;	       /* the attr's own if that is fixed */
	struct byte_span read; /* laid out by the attr's read_format */
	u64 nr_callchain;
	const unaligned_u64 *callchain;
	struct byte_span raw;
	struct byte_span branch_stack; /* from its count on */
	struct sample_regs user_regs;
	struct byte_span user_stack; /* the valid part, from the user stack pointer up */
	u64 weight;
	u64 data_src;
	u64 transaction;
	struct sample_regs intr_regs;
	u64 phys_addr;
	u64 cgroup;
	u64 data_page_size;
	u64 code_page_size;
	struct byte_span aux;

	/* From xperf's items. */
	bool has_fp_state;
	u32 fp_control; /* these two as in struct item_fp_state */
	u64 in_use;
	struct byte_span fpu;  /* as in ITEM_FPU */
	struct byte_span code; /* around the IP */
	u32 code_before;       /* how many of those bytes precede it */
	u32 nr_operands;
	struct sample_operand operands[SAMPLE_MAX_OPERANDS];
	u32 trap_flags;
	struct stack_words far_stack;
	struct byte_span python; /* as in ITEM_PYTHON */
	bool has_unknown_items;
};

static inline bool stack_words_find(const struct stack_words *words, u64 offset_from_sp, u64 *ret)
{
	for (u32 low = 0, high = words->nr; low < high;) {
		u32 middle = low + (high - low) / 2;

		if (words->items[middle].offset == offset_from_sp) {
			*ret = words->items[middle].value;
			return true;
		}
		if (words->items[middle].offset < offset_from_sp)
			low = middle + 1;
		else
			high = middle;
	}
	return false;
}

/* The value of bit @n of the block's mask, or NULL. */
static inline const unaligned_u64 *sample_regs_value(const struct sample_regs *regs, unsigned int n)
{
	return regs->mask & BIT(n) ? &regs->values[count_bits(regs->mask & low_bits(n))] : NULL;
}

/* Vector register @n and its captured width, or NULL. */
static inline const unaligned_u64 *sample_regs_vector(const struct sample_regs *regs,
						      unsigned int n, unsigned int *ret_qwords)
{
	*ret_qwords = regs->simd.vector_qwords;
	if (n >= regs->simd.nr_vectors || regs->vector_gaps & BIT(n))
		return NULL;
	if (regs->vector_gaps)
		n -= count_bits(regs->vector_gaps & low_bits(n));
	return regs->simd.vectors + n * regs->simd.vector_qwords;
}

/* The same for predicate register @n. */
static inline const unaligned_u64 *sample_regs_pred(const struct sample_regs *regs, unsigned int n,
						    unsigned int *ret_qwords)
{
	*ret_qwords = regs->simd.pred_qwords;
	return n < regs->simd.nr_preds ? regs->simd.preds + n * regs->simd.pred_qwords : NULL;
}

static inline bool sample_regs_have_vectors(const struct sample_regs *regs)
{
	return regs->simd.nr_vectors || regs->simd.nr_preds;
}

static inline bool sample_has_vectors(const struct sample *sample)
{
	return sample_regs_have_vectors(&sample->intr_regs) ||
	       sample_regs_have_vectors(&sample->user_regs);
}

static inline bool sample_in_user_mode(const struct sample *sample)
{
	return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}
