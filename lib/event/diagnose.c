#include "lib/event/diagnose.h"

#include <errno.h>

#include "lib/event/pmu.h"

static const struct reg_choice no_regs;

/* The highest perf_event_paranoid that allows each. */
enum {
	PARANOID_TRACEPOINTS = -1,
	PARANOID_CPUS = 0,
	PARANOID_KERNEL = 1,
	PARANOID_USER = 2,
};

enum {
	YAMA_NOBODY = 3
};

/* The advice has to serve all of @events, or following it only leads to the next refusal. */
static int paranoid_for(const struct event_list *events, int needed)
{
	vector_for_each(event, events) {
		if (event->tracepoint)
			return PARANOID_TRACEPOINTS;
		if (event->modes_named && !event->attr.perf.exclude_kernel)
			needed = min(needed, (int)PARANOID_KERNEL);
	}
	return needed;
}

static struct error *advise_paranoid(struct error *err, int needed)
{
	long level = kernel_setting("perf_event_paranoid", needed);
	/* The higher levels come from a patch of Debian's, which ignores CAP_PERFMON. */
	bool perfmon_helps = level <= PARANOID_USER;

	if (level <= needed || !geteuid())
		return error_advise(
			err,
			"a seccomp filter or security module may forbid it, as in many containers: allow perf_event_open and %s there",
			perfmon_helps ? "CAP_PERFMON" : "CAP_SYS_ADMIN");
	return error_advise(
		err,
		"perf_event_paranoid is %ld: run as root%s, or run 'sysctl kernel.perf_event_paranoid=%d'",
		level, perfmon_helps ? " or with CAP_PERFMON" : "", needed);
}

struct error *diagnose_no_access(struct error *err, const struct event_list *events,
				 bool whole_cpus)
{
	if (whole_cpus)
		err = error_wrap(err, "cannot sample whole CPUs for -a or -C");
	if (err->errnum == EMFILE || err->errnum == ENFILE)
		return error_advise(err, "raise the limit on open files (ulimit -n)");
	if (err->errnum != EACCES && err->errnum != EPERM)
		return error_advise(err, "this kernel or sandbox has no perf events");
	return advise_paranoid(err,
			       paranoid_for(events, whole_cpus ? PARANOID_CPUS : PARANOID_USER));
}

struct error *diagnose_no_attach(struct error *err)
{
	long scope = kernel_setting("yama/ptrace_scope", 0);

	if (scope >= YAMA_NOBODY)
		return error_advise(err, "kernel.yama.ptrace_scope is %ld, until the next boot",
				    scope);
	if (scope && geteuid())
		return error_advise(
			err,
			"kernel.yama.ptrace_scope is %ld: run as root, or run 'sysctl kernel.yama.ptrace_scope=0'",
			scope);
	return error_advise(
		err,
		"ptrace_scope is not the cause: the process may be another user's or not dumpable, or a seccomp filter may forbid it");
}

struct error *diagnose_kernel_hidden(const struct event_list *events, const char *asker)
{
	return advise_paranoid(
		error_new(ERROR_OTHER, "cannot sample the kernel, as '%s' asks", asker),
		paranoid_for(events, PARANOID_KERNEL));
}

static bool has_hardware_pmu(struct probe *probe, const struct event *event)
{
	const struct event cycles = {
		.name = "cycles",
		.attr.perf = { .type = PERF_TYPE_HARDWARE, .exclude_kernel = true },
	};

	return event->pmu || probe_event(probe, &cycles, &no_regs) >= 0;
}

static struct error *advise_on_event(struct error *err, struct probe *probe,
				     const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr.perf;

	if (err->errnum == EACCES || err->errnum == EPERM)
		return advise_paranoid(err,
				       event->tracepoint ? PARANOID_TRACEPOINTS : PARANOID_CPUS);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return error_advise(err, "%s",
				    err->errnum == ENOSPC ? host_pmu.too_many_breakpoints :
							    host_pmu.bad_breakpoint);
	if (!event_is_hardware(event))
		return error_advise(err, "this kernel cannot sample it; see 'xperf list'");
	if (!has_hardware_pmu(probe, event))
		return error_advise(
			err,
			"this machine has no hardware PMU, like many virtual machines; use -e cpu-clock");
	if (event->pmu && !event->pmu->is_core)
		return error_advise(
			err, "the PMU '%s' may count but not sample, or need -a; see 'xperf list'",
			event->pmu->name);
	return error_advise(err, "this CPU cannot sample it; see 'xperf list'");
}

struct error *diagnose_event(struct probe *probe, const struct event_list *events,
			     const struct event *event)
{
	const struct event *leader = &events->items[event->leader];
	int errnum = probe->errnum, precise_ip;

	if (event != leader && errnum == EINVAL && probe_event(probe, event, &no_regs) >= 0)
		return error_new(
			ERROR_OTHER,
			"the group of '%s' cannot be scheduled: the PMU has no counter left that '%s' can use; split the group",
			leader->name, event->name);
	precise_ip = event_needs_precision(event) ? probe_max_precise(probe, event, &no_regs) : -1;
	if (precise_ip >= 0 && precise_ip < event->attr.perf.precise_ip)
		return error_new(
			ERROR_OTHER,
			"cannot open '%s' with precise_ip %u: the most that opens is %d; use :P for that",
			event->name, event->attr.perf.precise_ip, precise_ip);
	return advise_on_event(error_system(errnum, "cannot open event '%s'", event->name), probe,
			       event);
}

const char *diagnose_only_gprs(struct probe *probe, const struct event *event)
{
	if (!event_is_hardware(event))
		return "the kernel dumps only general registers for software events, tracepoints and breakpoints";
	if (probe_event(probe, event, &no_regs) < 0)
		return has_hardware_pmu(probe, event) ? "this PMU cannot sample" :
							"this machine has no hardware PMU";
	return NULL;
}
