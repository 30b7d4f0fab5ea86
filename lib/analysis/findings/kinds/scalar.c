#include "lib/analysis/findings/kinds/kind.h"

static struct detection detect(const struct sample_facts *facts)
{
	const struct nearby_insn *work = facts->work;

	return (struct detection){ .culprit = work && work->insn.scalar ? work : NULL };
}

DEFINE_FINDING_KIND(FINDING_SCALAR) = {
	.name = "scalar",
	.seen = "Floating-point arithmetic works on one lane",
	.remedy = "If the iterations are independent, let the compiler vectorize them: -O3, "
		  "restrict, and #pragma omp simd for a reduction.",
	.tone = TONE_SLOW,
	.needs = NEEDS_VECTOR_FLOATS,
	.detect = detect,
	.threshold = THRESHOLD_OF_TIME,
};
