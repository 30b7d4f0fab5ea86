#include "lib/analysis/findings/kinds/kind.h"

enum {
	FEW_LANES_SHARE = 4 /* at most one lane in so many is few */
};

enum {
	WITH_KNOWN_MASK
};

/* A masked copy between registers is a blend, and a masked broadcast an insertion. */
static bool does_masked_work(const struct insn *insn)
{
	bool masks_memory = false;

	for (unsigned int i = 0; i < insn->nr_operands; i++)
		masks_memory |=
			insn->operands[i].place == PLACE_MEMORY && insn->operands[i].lanes_per_bit;
	return insn->mask.nr_lanes > 1 && (insn->kind != INSN_MOVE || masks_memory);
}

static struct detection detect(const struct sample_facts *facts)
{
	insn_window_for_each(nearby, facts->window) {
		struct lane_set mask;
		bool is_few;

		if (!does_masked_work(&nearby->insn) || !sample_speaks_for(facts, nearby) ||
		    !nearby_mask(nearby, facts->sample, &mask))
			continue;
		is_few = lane_set_count(&mask) * FEW_LANES_SHARE <= nearby->insn.mask.nr_lanes;
		return (struct detection){ is_few ? nearby : NULL,
					   .counters = BIT(WITH_KNOWN_MASK) };
	}
	return (struct detection){};
}

/* Where masks are half full on average, some are nearly empty by chance. */
static bool holds(const struct detection_sum *sum,
		  const struct binary_sum *in_binary __maybe_unused)
{
	return 2 * sum->samples > sum->counters[WITH_KNOWN_MASK];
}

DEFINE_FINDING_KIND(FINDING_MASK_WASTE) = {
	.name = "mask-waste",
	.seen = "Masked instructions have a quarter of their lanes or less active",
	.remedy =
		"Pack the active elements together, pad short rows, or use narrower vectors here.",
	.tone = TONE_SLOW,
	.needs = NEEDS_VECTORS,
	.detect = detect,
	.threshold = THRESHOLD_OF_TIME,
	.holds = holds,
};
