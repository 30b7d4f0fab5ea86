/* Each refusal quotes what was typed, gives the cause and names what would work. */
#include "arch/arch.h"
#include "arch/reg_list.h"
#include "lib/base/text.h"
#include "lib/event/diagnose.h"
#include "lib/event/paths.h"
#include "lib/event/planner.h"

struct error *plan_request_check(const struct plan_request *request)
{
	bool is_command = request->target == TARGET_COMMAND;

	if (request->frequency && request->period)
		return error_new(ERROR_USAGE, "-F and -c both set the rate; give one of them");
	if (request->no_regs && (request->intr_regs || request->user_regs))
		return error_new(ERROR_USAGE, "--no-regs contradicts --%s-regs; give one of them",
				 request->intr_regs ? "intr" : "user");
	if (request->only_user && request->only_kernel)
		return error_new(ERROR_USAGE,
				 "--all-user contradicts --all-kernel; give one of them");
	if (request->counts_threads && request->target == TARGET_CPUS)
		return error_new(ERROR_USAGE,
				 "-s counts by thread, and -a and -C by CPU; give one of them");
	if (request->traps && request->no_regs)
		return error_new(ERROR_USAGE, "--trap records registers; leave out --no-regs");
	if (request->traps && !is_command)
		return error_new(
			ERROR_USAGE,
			"--trap needs the agent, so it works only on a command that xperf starts");
	if (request->traps && request->path != CAPTURE_AUTO && request->path != CAPTURE_AGENT)
		return error_new(ERROR_USAGE, "--trap needs the agent; leave out --capture=%s",
				 capture_path_name(request->path));
	if (request->forced_fp_mode && !is_command)
		return error_new(
			ERROR_USAGE,
			"--fp-mode is set as a program starts, so it works only on a command that xperf starts");
	if (request->forced_fp_mode && (request->no_regs || request->path == CAPTURE_KERNEL))
		return error_new(ERROR_USAGE, "--fp-mode needs the agent or ptrace; leave out %s",
				 request->no_regs ? "--no-regs" : "--capture=kernel");
	if (request->path == CAPTURE_AGENT && request->target == TARGET_RUNNING)
		return error_new(
			ERROR_USAGE,
			"--capture=agent cannot enter a running process; use --capture=ptrace");
	return NULL;
}

static void blame_event(const struct event *event, struct obstacle *ret)
{
	const char *kind = "samples only kernel code";

	ret->remedy = "sample user mode too";
	if (event->tracepoint) {
		kind = "is a tracepoint";
		ret->remedy = "sample cpu-clock instead";
	} else if (!event_is_only_in_kernel(event)) {
		kind = "is precise";
		ret->remedy = "leave out the precision";
	}
	buffer_printf(&ret->cause, "'%s' %s, so it needs the kernel path", event->name, kind);
}

void planner_find_obstacle(const struct planner *planner, struct obstacle *ret)
{
	const struct event *unsuited = NULL;
	bool any_suits = false;

	if (planner->request->target == TARGET_CPUS) {
		buffer_add_string(&ret->cause, "-a and -C need the kernel path");
		ret->remedy = "profile a command or -p PID instead";
		return;
	}
	if (planner->request->only_kernel && !planner->request->events.nr) {
		buffer_add_string(&ret->cause, "--all-kernel needs the kernel path");
		ret->remedy = "sample user mode too";
		return;
	}
	vector_for_each(event, &planner->plan->events) {
		if (event_suits_user_path(event))
			any_suits = true;
		else if (!unsuited || event_is_hardware(event))
			unsuited = event;
	}
	/* Beside other events a tracepoint can do without, unless the user named registers. */
	if (unsuited && (!any_suits || planner->plan->regs_named || event_is_hardware(unsuited)))
		blame_event(unsuited, ret);
}

static struct error *check_list(const char *text, const struct reg_set *available)
{
	__cleanup_buffer struct buffer others = {};
	__cleanup_free char *copy = strdup(text);
	char *list = copy, *item;
	struct reg_set regs;

	if (!copy)
		return &error_no_memory;
	while ((item = text_next_item(&list))) {
		TRY(reg_set_parse(&arch_host, item, &regs));
		if (reg_set_contains(available, &regs))
			continue;
		reg_set_format(&arch_host, available, REG_LIST_OPTION, &others);
		return error_new(ERROR_OTHER, "cannot capture '%s': %s; choose from %s", item,
				 user_path_why_not(&regs), buffer_string(&others));
	}
	return NULL;
}

struct error *planner_check_cpu(const struct planner *planner, const struct reg_set *available)
{
	TRY(check_list(planner->request->intr_regs ?: "", available));
	return check_list(planner->request->user_regs ?: "", available);
}

struct error *planner_refuse_regs(struct planner *planner, const struct event *event,
				  struct obstacle *obstacle)
{
	const struct plan_request *request = planner->request;
	const struct reg_set named = reg_choice_union(&planner->named);
	const struct reg_set user_regs = user_path_regs();
	__cleanup_buffer struct buffer typed = {}, others = {};
	struct reg_set regs;
	const char *reason;

	TRY(any_path_regs(&regs));
	TRY(planner_check_cpu(planner, &regs));

	if (!reg_set_is_empty(&planner->named.intr))
		buffer_printf(&typed, "'%s'", request->intr_regs);
	if (!reg_set_is_empty(&planner->named.user))
		buffer_printf(&typed, "%s'%s'", typed.size ? " and " : "", request->user_regs);
	reason = host_diagnose_regs(&planner->probe, event, &planner->named);
	regs = kernel_path_regs(&planner->probe, event);
	reg_set_format(&arch_host, &regs, REG_LIST_OPTION, &others);

	if (!reg_set_contains(&user_regs, &named))
		return error_new(
			ERROR_OTHER,
			"cannot capture %s with '%s': only the kernel path could, but %s; that event has %s",
			buffer_string(&typed), event->name, reason, buffer_string(&others));
	if (!obstacle->cause.size)
		return error_new(
			ERROR_OTHER,
			"cannot capture %s with '%s' and --capture=kernel: %s; use --capture=auto, agent or ptrace",
			buffer_string(&typed), event->name, reason);
	return error_new(ERROR_OTHER,
			 "cannot capture %s: %s, but %s; %s, or choose from --intr-regs=%s",
			 buffer_string(&typed), buffer_string(&obstacle->cause), reason,
			 obstacle->remedy, buffer_string(&others));
}
