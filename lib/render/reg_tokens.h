/* The iregs and uregs fields of script. */
#pragma once

#include "arch/insn.h"
#include "lib/analysis/code/shown_regs.h"
#include "lib/base/digits.h"

/* What --lanes says. All zeros is hex. */
struct lane_choice {
	enum lane_type type;
	bool automatic; /* by the instruction; the other registers are shown as type */
	bool as_perf;
};

#define LANE_TYPE_NAMES "hex, f16, bf16, f32, f64, i8 to i64, u8 to u64"

__must_check struct error *lane_choice_parse(const char *text, struct lane_choice *ret);

struct reg_tokens {
	const struct arch *arch;
	struct lane_choice lanes;
	const struct reg_set *shown; /* what the user named at record; NULL in a foreign file */
};

enum {
	/* Lanes of f16 make the longest. */
	REG_TOKEN_MAX = VECTOR_MAX_BYTES / 2 * DIGITS_MAX
};

/* How to cut @reg. @insn is the instruction at the IP, or NULL; only automatic lanes need it. */
enum lane_type reg_tokens_type(const struct reg_tokens *tokens, const struct register_value *reg,
			       const struct insn *insn);

/* Writes all of @reg as "0x...", in the manner of lib/base/digits.h. */
char *register_hex(char *out, const struct register_value *reg);
