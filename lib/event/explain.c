#include "lib/event/explain.h"

#include <linux/hw_breakpoint.h>

#include "lib/event/pmu_model.h"
#include "lib/perf/generic_events.h"

enum {
	INDENT = 2,
	TEXT_COLUMN = 22,
};

void explain_line(struct buffer *out, int depth, const char *label, const char *format, ...)
{
	va_list args;

	buffer_printf(out, "%*s%-*s ", depth * INDENT, "", TEXT_COLUMN - 1 - depth * INDENT, label);
	va_start(args, format);
	buffer_vprintf(out, format, args);
	va_end(args);
	buffer_add_char(out, '\n');
}

static const char *type_name(const struct event *event, u32 type)
{
	static const char *const names[PERF_TYPE_MAX] = {
		"hardware", "software", "tracepoint", "hardware cache", "raw", "breakpoint",
	};

	if (type < PERF_TYPE_MAX)
		return names[type];
	return event->pmu ? event->pmu->name : "another PMU";
}

static void explain_breakpoint(const struct perf_event_attr *attr, struct buffer *out)
{
	static const char *const accesses[] = {
		[HW_BREAKPOINT_R] = "reads",
		[HW_BREAKPOINT_W] = "writes",
		[HW_BREAKPOINT_RW] = "reads and writes",
		[HW_BREAKPOINT_X] = "execution",
	};

	explain_line(out, 2, "bp_addr", "0x%llx, in place of config1", attr->bp_addr);
	explain_line(out, 2, "bp_len", "%llu bytes, in place of config2", attr->bp_len);
	explain_line(out, 2, "bp_type", "%u: %s", attr->bp_type, accesses[attr->bp_type]);
}

/* For a PMU without a model, all there is to say is what sysfs says. */
static void explain_fields(const struct event *event, struct buffer *out)
{
	const struct perf_event_attr *attr = &event->attr.perf;
	__cleanup_buffer struct buffer name = {};
	struct pmu_field field;

	if (generic_event_name(attr, &name)) {
		explain_line(out, 2, "event", "0x%x: the kernel's generic %s", (u32)attr->config,
			     buffer_string(&name));
		if (attr->config >> GENERIC_PMU_SHIFT)
			explain_line(out, 2, "PMU type", "%llu, in bits 32-63",
				     attr->config >> GENERIC_PMU_SHIFT);
	} else if (event->tracepoint) {
		explain_line(out, 2, "id", "%llu, from events/%s/id in tracefs", attr->config,
			     event->tracepoint);
	} else if (attr->type == PERF_TYPE_BREAKPOINT) {
		explain_breakpoint(attr, out);
	} else if (event->pmu) {
		vector_for_each(format, &event->pmu->formats) {
			if (pmu_field_parse(format->value, &field))
				explain_line(out, 2, format->name, "0x%jx (%s)",
					     (uintmax_t)pmu_field_get(field, &event->attr),
					     format->value);
		}
	}
}

static void explain_sampling(const struct event *event, struct buffer *out)
{
	static const char *const precisions[] = {
		"the IP may lie any way past the instruction",
		"the IP lies a constant way past the instruction",
		"the exact IP is asked for",
		"the exact IP is required",
	};
	const struct perf_event_attr *attr = &event->attr.perf;

	if (event->max_precise)
		explain_line(out, 1, "precise_ip", "the highest that opens with the registers");
	else
		explain_line(out, 1, "precise_ip", "%u: %s", attr->precise_ip,
			     precisions[attr->precise_ip]);
	explain_line(out, 1, "counts in", "%s%s%s", attr->exclude_user ? "" : "user mode, ",
		     attr->exclude_kernel ? "" : "the kernel, ",
		     attr->exclude_hv ? "not the hypervisor" : "the hypervisor");
	if (attr->sample_period)
		explain_line(out, 1, attr->freq ? "sample_freq" : "sample_period", "%llu",
			     attr->sample_period);
}

static struct error *explain_event(const struct event *event, struct buffer *out)
{
	const struct pmu_model *model = event_model(event);
	const struct perf_event_attr *opened = &event->attr.perf;
	struct perf_event_attr attr = *opened;

	if (model)
		TRY(pmu_model_translate(event, &attr));
	buffer_printf(out, "%s%s%s\n", event->name, model ? " on " : "", model ? model->title : "");
	explain_line(out, 1, "type", "%u (%s)", attr.type, type_name(event, attr.type));
	explain_line(out, 1, "config", "0x%llx", attr.config);
	explain_line(out, 1, "config1", "0x%llx", attr.config1);
	if (attr.config2)
		explain_line(out, 1, "config2", "0x%llx", attr.config2);
	if (model)
		model->explain(&attr, out);
	else
		explain_fields(event, out);
	if (opened->type != attr.type)
		explain_line(
			out, 1, "opened as",
			"generic event 0x%llx of type %u (%s), which the kernel turns into the above",
			opened->config, opened->type, type_name(event, opened->type));
	explain_sampling(event, out);
	return NULL;
}

struct error *explain_events(const struct event_list *events, struct buffer *out)
{
	for (size_t i = 0; i < events->nr; i++) {
		const struct event *event = &events->items[i];

		if (event->leader == i)
			TRY(pmu_model_check(event, event_list_group_size(events, i)));
		if (i)
			buffer_add_char(out, '\n');
		TRY(explain_event(event, out));
		if (event->leader != i)
			explain_line(out, 1, "group", "led by %s",
				     events->items[event->leader].name);
	}
	return buffer_error(out);
}

void explain_model(const struct pmu_model *model, struct buffer *out)
{
	buffer_printf(out, "%s\n", model->title);
	model->describe(out);
	buffer_printf(out, "\nTerms, as in cpu/TERM=VALUE/\n");
	for (const struct pmu_entry *format = model->formats; format->name; format++)
		explain_line(out, 1, format->name, "%s", format->value);
	buffer_printf(out, "\nGeneric events and aliases\n");
	for (const struct model_event *event = model->generic_events; event->name; event++) {
		buffer_printf(out, "  %-24s config 0x%jx", event->name, (uintmax_t)event->config);
		if (event->config1)
			buffer_printf(out, ", config1 0x%jx", (uintmax_t)event->config1);
		buffer_add_char(out, '\n');
	}
	for (const struct pmu_entry *alias = model->aliases; alias && alias->name; alias++)
		buffer_printf(out, "  %-24s %s\n", alias->name, alias->value);
}
