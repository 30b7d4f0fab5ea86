#include <errno.h>
#include <limits.h>

#include "arch/abi.h"
#include "lib/base/log.h"
#include "lib/event/diagnose.h"
#include "lib/event/planner.h"
#include "lib/event/pmu_model.h"
#include "lib/perf/generic_events.h"

static u64 limit_frequency(u64 frequency)
{
	u64 limit = kernel_setting("perf_event_max_sample_rate", INT_MAX);

	if (frequency <= limit)
		return frequency;
	log_warning("sampling at %ju Hz, not %ju: kernel.perf_event_max_sample_rate allows no more",
		    (uintmax_t)limit, (uintmax_t)frequency);
	return limit;
}

static void set_rate(struct planner *planner, struct perf_event_attr *attr)
{
	const struct plan_request *request = planner->request;
	bool counts_each = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;

	if (attr->sample_period) {
		if (attr->freq)
			attr->sample_freq = limit_frequency(attr->sample_freq);
	} else if (request->period || (counts_each && !request->frequency)) {
		attr->sample_period = request->period ?: 1;
	} else {
		if (!planner->frequency)
			planner->frequency =
				limit_frequency(request->frequency ?: DEFAULT_FREQUENCY);
		attr->freq = true;
		attr->sample_freq = planner->frequency;
	}
}

/* Linux 6.18 cuts a dump to fit, but forgets what follows it, and the record's size wraps. */
static u32 dump_size(const struct plan_request *request, const struct event *event)
{
	const u32 largest_trace_record = 8192;
	u32 room = LARGEST_DUMP - (event->tracepoint ? largest_trace_record : 0);

	return ALIGN(min(request->stack_size, room), sizeof(u64));
}

static void set_sample_type(const struct planner *planner, struct event *event)
{
	const struct plan_request *request = planner->request;
	struct perf_event_attr *attr = &event->attr.perf;

	attr->sample_type =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | request->sample_fields;
	/* Asked for the period of an event that it counts itself, the kernel samples every one. */
	if (attr->freq || attr->sample_period == 1 || event_is_hardware(event) ||
	    event_attr_is_clock(&event->attr))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (planner->plan->events.nr > 1 || request->traps)
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	/* samply crashes on a context switch that names no CPU. */
	if (request->target == TARGET_CPUS || request->context_switches)
		attr->sample_type |= PERF_SAMPLE_CPU;
	if (event->tracepoint)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	if (attr->type == PERF_TYPE_BREAKPOINT)
		attr->sample_type |= PERF_SAMPLE_ADDR;
	if (request->call_graph != CALL_GRAPH_NONE) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		/* Kernel frames take privilege, even where no sample can be in the kernel. */
		attr->exclude_callchain_kernel = attr->exclude_kernel;
	}
	if (request->call_graph == CALL_GRAPH_DWARF) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = dump_size(request, event);
		attr->exclude_callchain_user = true;
	}
}

static struct error *choose_mode(const struct plan_request *request, struct event *event)
{
	struct perf_event_attr *attr = &event->attr.perf;

	if (event->modes_named || !(request->only_user || request->only_kernel))
		return NULL;
	event->modes_named = true;
	attr->exclude_hv = true;
	attr->exclude_kernel = request->only_user;
	attr->exclude_user = request->only_kernel;
	return event_name_add_modifiers(event, request->only_user ? "u" : "k");
}

static struct error *hide_kernel(const struct event_list *events, struct event *event)
{
	if (event->modes_named)
		return event->attr.perf.exclude_kernel ?
			       NULL :
			       diagnose_kernel_hidden(events, event->name);
	event->attr.perf.exclude_kernel = event->attr.perf.exclude_hv = true;
	return event_name_add_modifiers(event, "u");
}

struct error *planner_configure_events(struct planner *planner)
{
	struct event_list *events = &planner->plan->events;

	if (planner->request->sample_fields & PERF_SAMPLE_PHYS_ADDR &&
	    !planner->probe.may_see_kernel)
		return diagnose_kernel_hidden(events, "--phys-data");
	vector_for_each(event, events) {
		TRY(choose_mode(planner->request, event));
		if (!planner->probe.may_see_kernel)
			TRY(hide_kernel(events, event));
		set_rate(planner, &event->attr.perf);
		set_sample_type(planner, event);
		if (event->attr.perf.sample_period > INT64_MAX)
			return error_new(ERROR_USAGE, "the period of '%s' must be below 2^63",
					 event->name);
	}
	for (size_t i = 0; i < events->nr; i += event_list_group_size(events, i))
		TRY(pmu_model_check(&events->items[i], event_list_group_size(events, i)));
	return NULL;
}

struct error *planner_default_to(struct planner *planner, const char *text)
{
	struct plan *plan = planner->plan;

	if (planner->request->events.nr)
		return NULL;
	event_list_deinit(&plan->events);
	TRY(event_list_parse(&plan->events, &plan->pmus, text));
	return planner_configure_events(planner);
}

/* As in perf, cycles stands for time on a machine that cannot count them. */
static bool can_become_clock(const struct event *event)
{
	return generic_event_is(&event->attr.perf, "cycles") && !event->pmu &&
	       !event_needs_precision(event);
}

static struct error *become_clock(struct event *event)
{
	struct perf_event_attr *attr = &event->attr.perf;
	char *name = strdup(attr->exclude_kernel ? "cpu-clock:u" :
			    attr->exclude_user	 ? "cpu-clock:k" :
						   "cpu-clock");

	if (!name)
		return &error_no_memory;
	log_warning("this machine has no hardware PMU for '%s'; sampling %s instead", event->name,
		    name);
	free(event->name);
	event->name = name;
	event->max_precise = false;
	attr->precise_ip = 0;
	generic_event_encode("cpu-clock", attr);
	return NULL;
}

struct error *planner_open_basic(struct planner *planner)
{
	struct event_list *events = &planner->plan->events;
	struct event *failed;

	while ((failed = probe_events(&planner->probe, events, &planner->basic, &planner->basic))) {
		if (planner->probe.errnum != ENOENT || !can_become_clock(failed))
			return diagnose_event(&planner->probe, events, failed);
		TRY(become_clock(failed));
	}
	return NULL;
}
