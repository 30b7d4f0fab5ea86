/* One object on a line for each sample. Addresses are strings, as few parsers keep 64 bits. */
#pragma once

#include "lib/render/script_view.h"

/* @decoded is NULL unless that field is shown. */
void script_add_json(struct buffer *out, const struct script *script,
		     const struct session_sample *item, const struct decoded_insn *decoded);
