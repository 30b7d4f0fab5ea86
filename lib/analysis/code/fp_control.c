#include "lib/analysis/code/fp_control.h"

void fp_mode_format(const struct arch *arch, unsigned int mode, struct buffer *out)
{
	static const char *const roundings[] = { NULL, "rounding down", "rounding up",
						 "rounding toward zero" };
	const char *const parts[] = { mode & FP_MODE_FTZ ? arch->insns->ftz_name : NULL,
				      mode & FP_MODE_DAZ ? arch->insns->daz_name : NULL,
				      roundings[mode & FP_MODE_ROUNDING] };
	const char *separator = "";

	array_for_each(part, parts) {
		if (*part) {
			buffer_printf(out, "%s%s", separator, *part);
			separator = ", ";
		}
	}
}

void exceptions_format(const struct arch *arch, u32 flags, struct buffer *out)
{
	const char *const *names = arch->insns->exception_names, *separator = "";

	for (unsigned int bit = 0; names[bit]; bit++) {
		if (flags & BIT(bit)) {
			buffer_printf(out, "%s%s", separator, names[bit]);
			separator = ", ";
		}
	}
}
