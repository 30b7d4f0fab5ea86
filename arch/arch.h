/*
 * arch: what xperf needs of an architecture.
 *
 * A reader needs one constant descriptor, picked by the recording and not by
 * the host. To add one: define it in a folder of its own and name it in arch.c.
 */
#pragma once

#include "lib/perf/reg_set.h"
#include "lib/perf/sample.h"

struct reg_alias {
	const char *name;
	unsigned int reg;
};

/* A name for the vector registers, or for their lower part. */
struct vector_class {
	const char *name; /* NULL if there is no such class */
	u8 qwords;
	bool scalable; /* it has as many more as a sample holds */
	u32 whole;     /* the registers that the bare name means */
};

struct arch {
	const char *name;     /* for messages, as in "arm64 instructions" */
	const char *machines; /* an extended glob for what uname -m prints */

	/* General registers, by their bit in sample_regs_intr and sample_regs_user. */
	const char *const *reg_names;
	unsigned int nr_regs;
	const struct reg_alias *aliases; /* other spellings; NULL, or ends with {} */
	const char *list_example;	 /* these two for messages */
	const char *range_example;

	/* Both are NULL unless the bits mean something else in a block without REGS_ABI_SIMD. */
	const char *(*legacy_reg_name)(unsigned int n); /* NULL if it is the usual one */
	/* Takes the vector registers out of the mask, and describes them in simd. */
	void (*unpack_legacy_regs)(struct sample_regs *regs);

	/* The kinds of binary that can be unwound; NULL, or ends with NULL. */
	const struct abi *const *abis;

	/* The rest is 0 where xperf knows no vector state. */
	struct vector_class vector_classes[MAX_VECTOR_CLASSES]; /* the narrowest first */
	unsigned int nr_vectors;
	const char *pred_name;
	const char *pred_alias;
	unsigned int nr_preds;
	const char *fp_control_name;
	const struct insn_set *insns;
	const struct register_flow *flow; /* it has this if it has those */
	const char *intrinsic_headers;	  /* a glob for the names of the compiler's */

	/* Its twin, whose instructions are written in AT&T's syntax; NULL if there is none. */
	const struct arch *(*in_att_syntax)(void);
};

/* What xperf records on, and what a recording that names no architecture is taken for. */
#define arch_host HOST_ARCH

extern const struct arch arch_x86, arch_host;

/* For a name as uname -m prints it, or NULL. An unknown one has no register names. */
const struct arch *arch_by_name(const char *machine);

/* These return NULL for one that xperf does not know. */
const struct abi *abi_of_binary(unsigned int elf_machine, unsigned int word_size);
const struct abi *abi_of_sample(const struct arch *arch, unsigned int word_size);

/* Completes a parsed sample: until then, vectors that came as bits of a mask go unseen. */
static inline void arch_unpack_sample(const struct arch *arch, struct sample *sample)
{
	struct sample_regs *blocks[] = { &sample->intr_regs, &sample->user_regs };

	array_for_each(regs, blocks) {
		if ((*regs)->mask && !((*regs)->abi & REGS_ABI_SIMD) && arch->unpack_legacy_regs)
			arch->unpack_legacy_regs(*regs);
	}
}

#define UNKNOWN_REG_NAME "unknown"

/* The name of bit @n of a register block with this @abi word, or UNKNOWN_REG_NAME. */
const char *arch_reg_name(const struct arch *arch, unsigned int n, u64 abi);

/* The name of the narrowest class that holds @qwords, or UNKNOWN_REG_NAME. */
const char *arch_vector_name(const struct arch *arch, unsigned int qwords);

/* The width of the widest vector register in @set, or 0. */
unsigned int reg_set_vector_qwords(const struct arch *arch, const struct reg_set *set);
