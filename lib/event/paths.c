#include "lib/event/paths.h"

#include <linux/capability.h>
#include <sys/syscall.h>

#include "arch/arch.h"
#include "arch/reg_list.h"
#include "lib/event/diagnose.h"
#include "lib/event/explain.h"
#include "lib/event/plan.h"

enum {
	YAMA_CHILDREN_ONLY = 1,
	YAMA_ADMIN_ONLY = 2,
	YAMA_NOBODY = 3,
};

/* The kernel path at its best: its default event, on the first core PMU. */
struct kernel_path {
	struct probe probe;
	struct error *refusal; /* of perf_event_open altogether */
	struct pmu_list pmus;
	struct event_list events;
};

struct reg_set user_path_regs(void)
{
	struct host_layout layout;

	host_layout_init(&layout);
	return host_layout_regs(&layout);
}

const char *user_path_why_not(const struct reg_set *regs)
{
	struct reg_set missing = *regs, present = user_path_regs();

	reg_set_remove(&missing, &present);
	for (size_t id = 0; id < host_pmu.nr_families; id++) {
		if (reg_set_overlaps(&missing, &host_pmu.families[id].regs))
			return host_pmu.families[id].why_lacking;
	}
	return host_pmu.why_no_family;
}

struct reg_set kernel_path_regs(struct probe *probe, const struct event *event)
{
	struct reg_set regs = host_pmu.families[FAMILY_GENERAL].regs;

	for (size_t id = FAMILY_GENERAL + 1; id < host_pmu.nr_families; id++) {
		if (probe_event(probe, event,
				&(struct reg_choice){ .intr = host_pmu.families[id].regs }) >= 0)
			reg_set_add(&regs, &host_pmu.families[id].regs);
	}
	return regs;
}

static struct error *kernel_path_init(struct kernel_path *path)
{
	path->refusal = probe_init(&path->probe, false);
	TRY(event_list_parse(&path->events, &path->pmus, KERNEL_PATH_EVENT));
	path->events.items[0].attr.perf.exclude_kernel = !path->probe.may_see_kernel;
	path->events.items[0].attr.perf.freq = true;
	path->events.items[0].attr.perf.sample_freq = DEFAULT_FREQUENCY;
	return NULL;
}

static void kernel_path_deinit(struct kernel_path *path)
{
	error_destroy(path->refusal);
	event_list_deinit(&path->events);
	pmu_list_deinit(&path->pmus);
}

struct error *any_path_regs(struct reg_set *ret)
{
	__cleanup(kernel_path_deinit) struct kernel_path path = {};
	struct reg_set kernel_regs;

	TRY(kernel_path_init(&path));
	kernel_regs = kernel_path_regs(&path.probe, path.events.items);
	*ret = user_path_regs();
	reg_set_add(ret, &kernel_regs);
	return NULL;
}

/* What a bare class name leaves out goes without saying. */
static const char *list_regs(struct reg_set regs, enum reg_list_style style, struct buffer *out)
{
	for (unsigned int i = 0; i < MAX_VECTOR_CLASSES; i++)
		regs.vectors[i] &= arch_host.vector_classes[i].whole;
	reg_set_format(&arch_host, &regs, style, out);
	return buffer_string(out);
}

struct error *plan_format_available_regs(struct buffer *out)
{
	struct reg_set regs;

	TRY(any_path_regs(&regs));
	buffer_add_string(out, "available registers: ");
	list_regs(regs, REG_LIST_PERF, out);
	return buffer_error(out);
}

static const char *family_label(size_t id, struct buffer *text)
{
	text->size = 0;
	return id == FAMILY_GENERAL ? "general" :
				      list_regs(host_pmu.families[id].regs, REG_LIST_OPTION, text);
}

static void describe_kernel_path(struct kernel_path *path, struct buffer *out)
{
	__cleanup_buffer struct buffer text = {};
	struct event imprecise = path->events.items[0];

	imprecise.max_precise = false;
	buffer_printf(out, "kernel: the only path for -a, -C, kernel code and precise events\n");
	for (size_t id = 0; id < host_pmu.nr_families; id++) {
		const struct reg_choice regs = { .intr = host_pmu.families[id].regs };
		const char *label = family_label(id, &text);
		int precise_ip;

		if (path->refusal)
			explain_line(out, 1, label, "no: %s", path->refusal->message);
		else if (id == FAMILY_GENERAL)
			explain_line(out, 1, label, "yes, with every event");
		else if ((precise_ip = probe_max_precise(&path->probe, &imprecise, &regs)) < 0)
			explain_line(out, 1, label, "no: %s",
				     host_diagnose_regs(&path->probe, &imprecise, &regs));
		else if (!precise_ip)
			explain_line(out, 1, label,
				     "yes, with hardware events that are not precise");
		else
			explain_line(out, 1, label,
				     "yes, with hardware events at precise_ip %d to %d",
				     probe_event(&path->probe, &imprecise, &regs) < 0, precise_ip);
	}
}

/* @refusal is why the path does not work at all, or NULL. */
static void describe_user_path(const char *refusal, struct buffer *out)
{
	const struct reg_set present = user_path_regs();

	for (size_t id = 0; id < host_pmu.nr_families; id++) {
		__cleanup_buffer struct buffer text = {};
		const struct reg_set *regs = &host_pmu.families[id].regs;
		const char *label = family_label(id, &text);

		if (!refusal && reg_set_contains(&present, regs))
			explain_line(out, 1, label, "yes");
		else
			explain_line(out, 1, label, "no: %s", refusal ?: user_path_why_not(regs));
	}
}

static bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

/* Yama's ptrace_scope, as it binds this process. */
static long ptrace_scope(void)
{
	long scope = kernel_setting("yama/ptrace_scope", 0);

	return scope < YAMA_NOBODY && has_capability(CAP_SYS_PTRACE) ? 0 : scope;
}

/* Why the agent runs by timers although perf events open, or NULL. */
static const char *why_agent_has_timers(struct probe *probe, long scope)
{
	const struct event signalling = {
		.name = "cpu-clock",
		.attr.perf = { .type = PERF_TYPE_SOFTWARE,
			       .exclude_kernel = true,
			       .exclude_hv = true,
			       .remove_on_exec = true,
			       .sigtrap = true },
	};
	bool may_signal_anyone = has_capability(CAP_KILL) &&
				 (has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN));

	if (!probe_attr(probe, &signalling))
		return "this kernel has no events that signal (Linux 5.13)";
	/* Such an event on another process takes the right to attach to it. */
	if (scope >= YAMA_ADMIN_ONLY && !may_signal_anyone)
		return "kernel.yama.ptrace_scope forbids events that signal";
	return NULL;
}

struct error *paths_describe(struct buffer *out)
{
	__cleanup(kernel_path_deinit) struct kernel_path path = {};
	long scope = ptrace_scope();
	const char *why_timers;

	TRY(kernel_path_init(&path));
	describe_kernel_path(&path, out);

	buffer_printf(out, "agent: dynamically linked programs that xperf starts");
	why_timers = path.refusal ? NULL : why_agent_has_timers(&path.probe, scope);
	if (why_timers)
		buffer_printf(out, "; by CPU-time timers, because %s", why_timers);
	buffer_printf(out, "\n");
	describe_user_path(NULL, out);

	if (scope >= YAMA_ADMIN_ONLY)
		buffer_printf(out,
			      "ptrace: no process, so static programs and -p get no vectors\n");
	else if (scope == YAMA_CHILDREN_ONLY)
		buffer_printf(
			out,
			"ptrace: any process that xperf starts; kernel.yama.ptrace_scope forbids -p\n");
	else
		buffer_printf(out, "ptrace: any process, also static or running already\n");
	describe_user_path(
		scope >= YAMA_ADMIN_ONLY ? "kernel.yama.ptrace_scope forbids ptrace" : NULL, out);
	if (path.refusal)
		buffer_printf(out, "Without perf events, samples come from CPU-time timers.\n");
	return buffer_error(out);
}
