#include "lib/perf/attr_name.h"

#include <linux/hw_breakpoint.h>

#include "lib/perf/generic_events.h"

static void add_modifiers(const struct perf_event_attr *attr, struct buffer *out)
{
	bool has_levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	bool has_sides =
		attr->exclude_host || attr->exclude_guest == (has_levels || attr->precise_ip);

	if (has_levels || attr->precise_ip || has_sides)
		buffer_add_char(out, ':');
	if (has_levels)
		buffer_printf(out, "%s%s%s", attr->exclude_kernel ? "" : "k",
			      attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	buffer_add_repeated(out, 'p', attr->precise_ip);
	if (has_sides)
		buffer_printf(out, "%s%s", attr->exclude_host ? "" : "H",
			      attr->exclude_guest ? "" : "G");
}

void attr_name(const struct event_attr *attr, struct buffer *out)
{
	const struct perf_event_attr *perf = &attr->perf;

	if (perf->type == PERF_TYPE_RAW)
		buffer_printf(out, "raw %#llx", perf->config);
	else if (perf->type == PERF_TYPE_BREAKPOINT)
		buffer_printf(out, "mem:%#llx:%s%s%s", perf->bp_addr,
			      perf->bp_type & HW_BREAKPOINT_R ? "r" : "",
			      perf->bp_type & HW_BREAKPOINT_W ? "w" : "",
			      perf->bp_type & HW_BREAKPOINT_X ? "x" : "");
	else if (!generic_event_name(perf, out))
		buffer_printf(out, "type %u, config %#llx", perf->type, perf->config);
	add_modifiers(perf, out);
}
