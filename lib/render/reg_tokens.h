/* The iregs and uregs fields of script. */
#pragma once

#include "arch/insn.h"
#include "lib/analysis/code/shown_regs.h"
#include "lib/render/json/json.h"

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

/*
 * Appends block @regs of @sample as perf lays it out: " ABI:2 ", then each token
 * and a space; nothing for an absent block. @insn is the instruction at the IP,
 * or NULL; only automatic lanes need it.
 */
void reg_tokens_add(struct buffer *out, const struct reg_tokens *tokens,
		    const struct sample *sample, const struct sample_regs *regs,
		    const struct insn *insn);

/*
 * The same as an object, or NULL for an absent block. Each name maps to a
 * "0x..." string, or to {"type": "f32", "lanes": [...]}.
 */
struct json_object *reg_tokens_json(const struct reg_tokens *tokens, const struct sample *sample,
				    const struct sample_regs *regs, const struct insn *insn);

/* A number; but "nan", "inf" and "-inf" are strings, as is every LANE_NONE. */
struct json_object *json_lane(u64 bits, enum lane_type type);
struct json_object *json_lanes(const void *vector, enum lane_type type, unsigned int nr_lanes);
