#include "lib/event/plan.h"

#include <errno.h>

#include "arch/arch.h"
#include "arch/x86/xsave.h"
#include "lib/event/kernel.h"

static struct error *choose_regs(const char *text, const struct reg_set *available,
				 struct reg_set *ret)
{
	if (*text) {
		TRY(reg_set_parse(&arch_host, text, ret));
		if (!reg_set_contains(available, ret))
			return error_new(ERROR_OTHER, "cannot capture '%s' on this CPU", text);
		return NULL;
	}
	*ret = *available;
	for (unsigned int i = 0; i + 1 < NR_VECTOR_CLASSES; i++) {
		if (available->vectors[i + 1])
			ret->vectors[i] = 0;
	}
	return NULL;
}

static void set_regs(struct event_attr *attr, const struct plan *plan)
{
	struct reg_set all = plan->intr_regs;
	u32 vectors;

	reg_set_add(&all, &plan->user_regs);
	attr->simd.vec_qwords = reg_set_vector_qwords(&all);
	if ((all.vectors[0] | all.vectors[1]) & ~X86_LOW_VECTORS)
		attr->simd.vec_qwords = X86_MAX_VECTOR_QWORDS;
	vectors = attr->simd.vec_qwords == 8 ? X86_ALL_VECTORS : X86_LOW_VECTORS;
	attr->simd.enabled = reg_set_has_vector_state(&all) || all.gprs & X86_EGPR_MASK;
	attr->simd.pred_qwords = !!all.preds;
	attr->simd.vec_intr = reg_set_vector_qwords(&plan->intr_regs) ? vectors : 0;
	attr->simd.vec_user = reg_set_vector_qwords(&plan->user_regs) ? vectors : 0;
	attr->simd.pred_intr = plan->intr_regs.preds ? X86_ALL_OPMASKS : 0;
	attr->simd.pred_user = plan->user_regs.preds ? X86_ALL_OPMASKS : 0;
	attr->perf.sample_regs_intr = plan->intr_regs.gprs;
	attr->perf.sample_regs_user = plan->user_regs.gprs;
	if (!reg_set_is_empty(&plan->intr_regs))
		attr->perf.sample_type |= PERF_SAMPLE_REGS_INTR;
	if (!reg_set_is_empty(&plan->user_regs))
		attr->perf.sample_type |= PERF_SAMPLE_REGS_USER;
}

struct error *plan_init(struct plan *plan, const struct plan_request *request)
{
	struct event event = {
		.attr.perf = {
			.type = PERF_TYPE_SOFTWARE,
			.config = PERF_COUNT_SW_CPU_CLOCK,
			.freq = !request->period,
			.sample_period = request->period ?: request->frequency ?: 999,
			.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_PERIOD,
		},
	};
	struct xsave_layout layout;
	struct reg_set available;
	int fd;

	*plan = (struct plan){ .path = request->path };
	if (request->events.nr)
		return error_new(ERROR_USAGE, "unknown event '%s'", request->events.items[0]);
	fd = kernel_event_open(&event.attr, 0, -1, -1);
	event.attr.perf.exclude_kernel = event.attr.perf.exclude_hv = fd < 0 && errno == EACCES;
	close_fd(&fd);

	xsave_layout_of_host(&layout);
	available = xsave_layout_regs(&layout);
	available.gprs |= X86_GPR_MASK;
	if (request->intr_regs || !(request->user_regs || request->no_regs))
		TRY(choose_regs(request->intr_regs ?: "", &available, &plan->intr_regs));
	if (request->user_regs)
		TRY(choose_regs(request->user_regs, &available, &plan->user_regs));
	set_regs(&event.attr, plan);
	if (!event.attr.simd.enabled)
		plan->path = CAPTURE_PLAIN;
	plan->regs_named =
		event.attr.simd.enabled && ((request->intr_regs && *request->intr_regs) ||
					    (request->user_regs && *request->user_regs));

	TRY(vector_append(&plan->events, event));
	plan->events.items[0].name =
		strdup(event.attr.perf.exclude_kernel ? "cpu-clock:u" : "cpu-clock");
	return plan->events.items[0].name ? NULL : &error_no_memory;
}

void plan_deinit(struct plan *plan)
{
	event_list_deinit(&plan->events);
}
