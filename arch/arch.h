/*
 * arch: what xperf needs of an architecture.
 *
 * One constant descriptor per architecture, picked by the recording and not by
 * the host. To add one: define it in a folder of its own and name it in arch.c.
 */
#pragma once

#include "lib/perf/reg_set.h"

struct reg_alias {
	const char *name;
	unsigned int reg;
};

struct arch {
	const char *name;

	/* General registers, by their bit in sample_regs_intr and sample_regs_user. */
	const char *const *reg_names;
	unsigned int nr_regs;
	const struct reg_alias *aliases; /* other spellings; NULL, or ends with {} */
	unsigned int sp;
	unsigned int ip;
	/* The name of bit @n in a block without REGS_ABI_SIMD, if that differs; or NULL. */
	const char *(*legacy_reg_name)(unsigned int n);

	/* The rest is 0 where xperf knows no vector state. */
	const char *vector_names[NR_VECTOR_CLASSES];
	u32 whole_class[NR_VECTOR_CLASSES]; /* the registers that a bare class name means */
	unsigned int nr_vectors;
	const char *pred_name;
	const char *pred_alias;
	unsigned int nr_preds;
	const char *fp_control_name;
	const struct insn_set *insns;
};

extern const struct arch arch_x86, arch_arm, arch_arm64;

/* What xperf records on, and what a recording that names no architecture is taken for. */
#define arch_host arch_x86

/* For a name as uname -m prints it, or NULL. An unknown one has no register names. */
const struct arch *arch_by_name(const char *machine);

/* The name of bit @n of a register block with this @abi word; "unknown" if it has none. */
const char *arch_reg_name(const struct arch *arch, unsigned int n, u64 abi);

/* "YMM" for 4 qwords on x86; "unknown" if there is no such class. */
const char *arch_vector_name(const struct arch *arch, unsigned int qwords);
