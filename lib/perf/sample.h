/*
 * lib/perf: the words that all other folders share: attr, record, sample, register set, build id.
 *
 * The one sample type, whoever wrote the file and whichever path captured it.
 * Its pointers lead into the record that it was parsed from.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/perf/format.h"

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
	u64 abi; /* 0: absent. With REGS_ABI_SIMD, simd is valid and bits 24-63 of mask are GPRs. */
	u64 mask;
	const unaligned_u64 *values; /* one for each bit of mask */
	struct simd_regs simd;
};

/* The memory operand of the instruction that would start at the IP plus insn_offset. */
struct sample_operand {
	int insn_offset;
	struct byte_span bytes;
};

enum {
	SAMPLE_MAX_OPERANDS = 4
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
	u32 fp_control;	       /* MXCSR */
	u64 in_use;	       /* XSTATE_BV */
	struct byte_span code; /* around the IP */
	u32 code_before;       /* how many of those bytes precede it */
	u32 nr_operands;
	struct sample_operand operands[SAMPLE_MAX_OPERANDS];
	u32 trap_flags;
};

/* The value of bit @n of the block's mask, or NULL. */
static inline const unaligned_u64 *sample_regs_value(const struct sample_regs *regs, unsigned int n)
{
	return regs->mask & BIT(n) ? &regs->values[count_bits(regs->mask & low_bits(n))] : NULL;
}

/* Before the SIMD interface, x86 dumped XMMn as bits 32 + 2n and 33 + 2n of the mask. */
enum {
	LEGACY_XMM_BIT = 32,
	NR_LEGACY_XMM = 16,
};

/* Vector register @n of an x86 block and its captured width, from either interface, or NULL. */
static inline const unaligned_u64 *sample_regs_vector(const struct sample_regs *regs,
						      unsigned int n, unsigned int *ret_qwords)
{
	if (regs->abi & REGS_ABI_SIMD) {
		*ret_qwords = regs->simd.vector_qwords;
		return n < regs->simd.nr_vectors ?
			       regs->simd.vectors + n * regs->simd.vector_qwords :
			       NULL;
	}
	*ret_qwords = 2;
	if (n >= NR_LEGACY_XMM || !(regs->mask & BIT(LEGACY_XMM_BIT + 2 * n + 1)))
		return NULL;
	return sample_regs_value(regs, LEGACY_XMM_BIT + 2 * n);
}

static inline bool sample_regs_have_vectors(const struct sample_regs *regs)
{
	if (regs->abi & REGS_ABI_SIMD)
		return regs->simd.nr_vectors || regs->simd.nr_preds;
	return regs->mask >> LEGACY_XMM_BIT;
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
