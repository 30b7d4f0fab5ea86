/* Zydis writes AT&T's operands, but keeps Intel's names, and guesses their suffixes wrongly. */
#pragma once

#include "arch/x86/vector_use.h"
#include "lib/base/buffer.h"

/* Appends @text, which Zydis made of @decoded, as the GNU assembler would have it. */
void x86_amend_att(const struct decoded *decoded, const char *text, struct buffer *out);
