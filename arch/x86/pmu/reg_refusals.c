/* Why the kernel does not dump some registers for an event. */
#include <errno.h>

#include "lib/event/diagnose.h"
#include "lib/perf/generic_events.h"

enum {
	INTEL_BRANCHES = 0x00c4
};

/*
 * Intel's driver serves branches at a period of 1 from the branch trace store.
 * That has no vector state, yet some kernels would dump whatever is in memory.
 */
bool host_event_lacks_vectors(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr.perf;

	return !attr->freq && attr->sample_period == 1 &&
	       (generic_event_is(attr, "branches") || generic_event_is(attr, "branch-loads") ||
		(event_is_hardware(event) && (u16)attr->config == INTEL_BRANCHES));
}

/* @event does not open with @regs at any precision. */
static const char *diagnose_interface(struct probe *probe, const struct event *event,
				      const struct reg_choice *regs)
{
	const struct reg_choice xmm = { .intr = host_pmu.families[FAMILY_NARROWEST_VECTORS].regs };
	struct event simd = *event;

	if (host_interface_covers(REGS_LEGACY, regs) && probe_max_precise(probe, event, &xmm) >= 0)
		return "before Linux 7.4 the kernel dumps XMM only for --intr-regs, not for --user-regs";
	simd.attr.perf.precise_ip = 0;
	host_set_attr_regs(&simd.attr, &xmm, REGS_SIMD);
	if (probe_attr(probe, &simd))
		return "this CPU lacks them";
	if (probe->errnum != E2BIG)
		return "this kernel or PMU refuses the SIMD interface, which needs Linux 7.4 and an Intel core PMU";
	if (host_interface_covers(REGS_LEGACY, regs))
		return "before Linux 7.4 XMM needs Intel's adaptive PEBS (Ice Lake, Tremont and later), which this event lacks";
	return "this kernel lacks the SIMD interface of Linux 7.4";
}

const char *host_diagnose_regs(struct probe *probe, const struct event *event,
			       const struct reg_choice *regs)
{
	const char *reason;
	int precise_ip;

	if (!host_interface_covers(REGS_SIMD, regs))
		return "the kernel never dumps MXCSR";
	reason = diagnose_only_gprs(probe, event);
	if (reason)
		return reason;
	if (host_event_lacks_vectors(event))
		return "branches at a period of 1 come from the branch trace store, which has no such registers";
	precise_ip = probe_max_precise(probe, event, regs);
	if (precise_ip < 0)
		return diagnose_interface(probe, event, regs);
	if (probe_event(probe, event, regs) >= 0)
		return "the PMU cannot schedule the event's group with them";
	if (event_needs_precision(event))
		return "this PMU has them only at a lower precision, which :P finds (precise samples need arch-PEBS for more than XMM)";
	return "before Linux 7.4 the kernel dumps XMM only for a precise event, such as cycles:P";
}
