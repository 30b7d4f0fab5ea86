#include "lib/analysis/profile/width_mix.h"

/* The wider wins a tie. */
static enum insn_width most_frequent(const struct width_mix *mix, enum insn_width except)
{
	enum insn_width best = WIDTH_NONE;

	for (enum insn_width width = WIDTH_NONE + 1; width < NR_WIDTHS; width++) {
		if (width != except && mix->samples[width] >= (best ? mix->samples[best] : 1))
			best = width;
	}
	return best;
}

u64 width_mix_from(const struct width_mix *mix, enum insn_width least)
{
	u64 samples = 0;

	for (enum insn_width width = least; width < NR_WIDTHS; width++)
		samples += mix->samples[width];
	return samples;
}

bool width_mix_reaches(const struct width_mix *mix, enum insn_width width)
{
	return width_mix_usual(mix) &&
	       2 * width_mix_from(mix, width) >= width_mix_from(mix, WIDTH_NONE + 1);
}

enum insn_width width_mix_usual(const struct width_mix *mix)
{
	u64 all = width_mix_from(mix, WIDTH_NONE);

	return (all - mix->samples[WIDTH_NONE]) * 10 < all ? WIDTH_NONE :
							     most_frequent(mix, WIDTH_NONE);
}

void width_mix_format(struct buffer *out, const struct width_mix *mix)
{
	enum insn_width first = width_mix_usual(mix), second = most_frequent(mix, first);

	buffer_add_string(out, insn_width_name(first));
	if (first && second && mix->samples[second] * 2 >= mix->samples[first]) {
		buffer_add_char(out, '/');
		buffer_add_string(out, insn_width_name(second));
	}
}
