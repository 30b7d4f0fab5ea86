#include "lib/render/finding_prose.h"

#include <inttypes.h>

#include "lib/base/number.h"

static void describe_symptom(struct buffer *out, const struct finding *finding)
{
	static const char *const symptoms[] = {
		[FINDING_DENORMAL] = "Arithmetic reads or writes denormals",
		[FINDING_NAN] = "Arithmetic reads or writes NaNs",
		[FINDING_INF] = "Arithmetic reads or writes infinities",
		[FINDING_SCALAR] = "Floating-point arithmetic works on one lane",
		[FINDING_NARROW] = "Packed work uses narrower registers than this CPU has",
		[FINDING_DIRTY_UPPER] = "SSE code runs with the upper halves in use",
		[FINDING_MASK_WASTE] =
			"Masked instructions have a quarter of their lanes or less active",
		[FINDING_FP_MODE] = "The floating-point mode is not the default",
	};

	if (finding->kind == FINDING_FP_TRAP)
		buffer_printf(out,
			      "This instruction raised an exception in %" PRIu64
			      " recorded trap%s, first at ",
			      finding->samples, finding->samples == 1 ? "" : "s");
	else
		buffer_printf(out, "%s in %" PRIu64 " of %" PRIu64 " samples, first at ",
			      symptoms[finding->kind], finding->samples, finding->out_of);
}

void finding_describe(struct buffer *out, const struct finding *finding)
{
	describe_symptom(out, finding);
	buffer_add_fixed(out, finding->began / NSEC_PER_MSEC, 3, 0);
	buffer_add_string(out, " s.");
	if (*finding->detail)
		buffer_printf(out, " %s", finding->detail);
	if (finding->only_in)
		buffer_printf(out, " Only in %s.", finding->only_in);
}

void finding_limit_describe(struct buffer *out, const struct finding_limit *limit)
{
	finding_kinds_format(limit->kinds, out);
	buffer_printf(out, ": %s.", limit->reason);
}
