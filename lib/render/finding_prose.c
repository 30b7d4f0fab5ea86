#include "lib/render/finding_prose.h"

#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/symbol/display_name.h"

/* Less is lost in the noise of a measurement. */
static const double MIN_SPEEDUP = 1.05;

void finding_describe(struct buffer *out, const struct finding *finding)
{
	buffer_printf(out, "%s in %" PRIu64, finding_kinds[finding->kind]->seen, finding->samples);
	if (finding_kind_is_trap(finding->kind))
		buffer_printf(out, " recorded trap%s", finding->samples == 1 ? "" : "s");
	else
		buffer_printf(out, " of %" PRIu64 " samples", finding->out_of);
	buffer_add_string(out, ", first at ");
	buffer_add_fixed(out, finding->began / NSEC_PER_MSEC, 3, 0);
	buffer_add_string(out, " s.");
	if (*finding->detail)
		buffer_printf(out, " %s", finding->detail);
	if (finding->only_in)
		buffer_printf(out, " Only in %s.", finding->only_in);
}

/* So that @value shows two significant digits, within reason. */
static int decimals_for(double value)
{
	return value >= 10 ? 0 : value >= 1 ? 1 : value >= 0.1 ? 2 : 3;
}

void finding_add_gain(struct buffer *out, const struct finding *finding)
{
	const double percent = finding->saving.percent;

	if (finding_speedup(finding) < MIN_SPEEDUP)
		buffer_add_string(out, "none");
	else
		buffer_printf(out, "%.*f%%", decimals_for(percent), percent);
}

void finding_describe_saving(struct buffer *out, const struct finding *finding)
{
	const struct saving *saving = &finding->saving;
	double seconds = (double)saving->amount / NSEC_PER_SEC, speedup = finding_speedup(finding);

	if (speedup < MIN_SPEEDUP) {
		buffer_add_string(out, "Costs next to nothing on this CPU.");
	} else {
		buffer_add_string(out, "May save: ");
		if (saving->is_time)
			buffer_printf(out, "%.*f s, ", decimals_for(seconds), seconds);
		finding_add_gain(out, finding);
		buffer_printf(out, " of the profile (%.*f times as fast here).",
			      decimals_for(speedup), speedup);
	}
	if (*saving->basis)
		buffer_printf(out, " %s", saving->basis);
}

void finding_add_command(struct buffer *out, const struct finding *finding, size_t max_name_size)
{
	const char *name = strstr(finding->command, finding->sym);

	if (!name) {
		buffer_add_string(out, finding->command);
		return;
	}
	buffer_add(out, finding->command, name - finding->command);
	name_add_short(out, finding->sym, max_name_size);
	buffer_add_string(out, name + strlen(finding->sym));
}

void finding_limit_describe(struct buffer *out, const struct finding_limit *limit)
{
	finding_kinds_format(limit->kinds, out);
	buffer_printf(out, ": %s.", limit->reason);
}
