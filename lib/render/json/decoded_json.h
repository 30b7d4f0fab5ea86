/* The member "decoded" of a sample. */
#pragma once

#include "lib/render/decoded.h"

void stream_decoded(struct buffer *out, const struct decoded_insn *decoded, u64 address);
