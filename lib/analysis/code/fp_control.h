/* Floating-point modes and exceptions in words. */
#pragma once

#include "arch/arch.h"
#include "arch/insn.h"

/* Appends the names of the FP_MODE_ bits in @mode, as "FTZ, rounding up". */
void fp_mode_format(const struct arch *arch, unsigned int mode, struct buffer *out);

/* Appends "invalid, overflow" for a sample's trap_flags. */
void exceptions_format(const struct arch *arch, u32 flags, struct buffer *out);
