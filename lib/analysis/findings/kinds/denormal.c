#include "lib/analysis/findings/kinds/kind.h"

enum {
	WITH_FTZ,
	WITH_DAZ,
};

/* Healthy half-precision data is full of denormals, and converting them is free. */
static bool is_harmless(const struct insn *insn, enum lane_type type)
{
	return insn->kind == INSN_CONVERT && type == LANE_F16;
}

static struct detection detect(const struct sample_facts *facts)
{
	const struct nearby_insn *culprit = find_lane_class(facts, LANE_DENORMAL, is_harmless);
	unsigned int mode;

	if (!culprit || !facts->sample->has_fp_state)
		return (struct detection){ .culprit = culprit };
	mode = facts->arch->insns->fp_mode(facts->sample->fp_control);
	return (struct detection){ culprit, (mode & FP_MODE_FTZ ? BIT(WITH_FTZ) : 0) |
						    (mode & FP_MODE_DAZ ? BIT(WITH_DAZ) : 0) };
}

static void advise(struct advice *out, const struct arch *arch, const struct detection_sum *sum)
{
	const char *ftz = arch->insns->ftz_name, *daz = arch->insns->daz_name;

	if (2 * sum->counters[WITH_DAZ] > sum->samples)
		buffer_printf(&out->detail,
			      "%s is on, so these inputs count as zero: they cost no time, "
			      "but their values are lost.",
			      daz);
	else if (2 * sum->counters[WITH_FTZ] > sum->samples)
		buffer_printf(&out->detail,
			      "%s is on but %s is off: denormal results become zero, but "
			      "denormal inputs like these are still used, and may be slow.",
			      ftz, daz);
	buffer_printf(&out->remedy,
		      "Keep tiny values out of the data or, if they may be lost, run this thread "
		      "with both %s and %s on.",
		      ftz, daz);
}

DEFINE_FINDING_KIND(FINDING_DENORMAL) = {
	.name = "denormal",
	.seen = "Arithmetic reads or writes denormals",
	.where = "denormal",
	.tone = TONE_WRONG,
	.needs = NEEDS_FLOAT_VALUES,
	.detect = detect,
	.threshold = THRESHOLD_OF_VALUES,
	.advise = advise,
};
