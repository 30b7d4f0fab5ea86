#include "lib/render/finding_prose.h"

#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/symbol/display_name.h"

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
