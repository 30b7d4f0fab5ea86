/* The members of arch_x86 and of its struct insn_set that have a file of their own. */
#pragma once

#include "arch/variants.h"

extern const struct abi *const x86_abis[];
extern const struct insn_set x86_insn_set;
extern const struct variant_rules x86_variant_rules;

const struct arch *x86_in_att_syntax(void);
void x86_name(const struct insn *insn, struct buffer *out);
void x86_format(const struct insn *insn, u64 address, struct buffer *out);
bool x86_may_start_with_vector(struct byte_span code);
bool x86_may_end_with_work(struct byte_span code, bool is_32bit);
size_t x86_find_start(struct byte_span code, bool is_32bit);
struct error *x86_visit_references(const struct linked_code *code, code_reference_fn *visit,
				   void *context);
struct error *x86_visit_mentions(const struct linked_code *code,
				 const bool filter[MENTION_FILTER_SIZE], mention_fn *visit,
				 void *context);
void x86_find_transfer(const struct insn *insn, u64 address, struct word_transfer *ret);
/* @flags are as in /proc/cpuinfo. */
bool x86_has_flag(const char *flags, const char *name);
struct cpu_widths x86_cpu_widths(const char *flags, const char *id, const char *description);
unsigned int x86_fp_mode(u32 mxcsr);
size_t x86_find_mode_change(struct byte_span code, size_t from, bool *ret_flushes);
struct lane_formula x86_formula(const struct insn *insn);
bool x86_find_fpu_denormal(struct byte_span fpu_state, struct fpu_register *ret);
extern const char *const x86_exception_names[];

/* Whether @code starts with a vector instruction, all of whose prefixes have an effect. */
bool x86_is_lean_vector_insn(struct byte_span code, bool is_32bit);

/* For code that Zydis refuses. Leaves *@ret alone if that is no instruction of a newer CPU. */
bool x86_decode_newer(struct byte_span code, bool is_32bit, struct insn *ret);

/* REX counts. */
static inline bool x86_is_prefix(u8 byte)
{
	return (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 ||
	       byte == 0xf0 || byte == 0xf2 || byte == 0xf3;
}
