/* The members of struct abi that tell what x86 instructions do to a frame. */
#pragma once

#include "arch/abi.h"

bool x86_stack_effects(const struct abi *abi, struct byte_span code, struct insn_effects *ret);
enum call_kind x86_call_at_end(struct byte_span code, s32 *ret_target);
