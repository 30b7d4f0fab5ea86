/* How some samples divide among the widths of their instructions. */
#pragma once

#include "arch/insn.h"

struct width_mix {
	u64 samples[NR_WIDTHS];
};

/* The samples that are at least @least wide. */
u64 width_mix_from(const struct width_mix *mix, enum insn_width least);

/* Whether there is a usual width, and at least half of the vector work is @width or wider. */
bool width_mix_reaches(const struct width_mix *mix, enum insn_width width);

/* The most frequent width of vector work; WIDTH_NONE if under a tenth of the samples have any. */
enum insn_width width_mix_usual(const struct width_mix *mix);

/* Appends the usual width, as in "256"; or "256/128" if a second is at least half as frequent. */
void width_mix_format(struct buffer *out, const struct width_mix *mix);
