/* The iregs and uregs fields of script, as text. */
#pragma once

#include "lib/render/decoded.h"
#include "lib/render/reg_tokens.h"

/*
 * Appends block @regs of @sample as perf lays it out: " ABI:2 ", then each token
 * and a space; nothing for an absent block.
 */
void reg_tokens_add(struct buffer *out, const struct reg_tokens *tokens,
		    const struct sample *sample, const struct sample_regs *regs,
		    const struct insn *insn);

/* The field "decoded". Its text has spaces, and so comes last. */
void decoded_add(struct buffer *out, const struct decoded_insn *decoded);
