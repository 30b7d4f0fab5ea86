/* Adds to an annotated function what the survey of its loops finds. */
#include "lib/analysis/annotate/annotation.h"

enum {
	MIN_LOOP_PERCENT = 1 /* of the function's samples */
};

static int compare_with_insn(const void *address, const void *insn)
{
	return compare(*(const u64 *)address, ((const struct annotated_insn *)insn)->address);
}

struct annotated_insn *annotated_insn_at(const struct annotated_function *function, u64 address)
{
	return bsearch(&address, function->insns.items, function->insns.nr,
		       sizeof(*function->insns.items), compare_with_insn);
}

static void blame(struct annotated_function *function, bool is_precise)
{
	vector_for_each(insn, &function->insns) {
		struct annotated_insn *culprit = insn;

		if (insn->samples && !is_precise)
			culprit = annotated_insn_at(
				function, flow_culprit(&function->survey->graph, insn->address));
		(culprit ?: insn)->blamed += insn->samples;
	}
}

static void link_steps(struct annotated_function *function, const struct loop *loop)
{
	loop_for_each_step(step, loop) {
		struct annotated_insn *insn = annotated_insn_at(function, step->address);

		if (insn && step->is_own) {
			insn->step = step;
			insn->facts = step_facts(loop, step);
		}
	}
}

static void survey_request_deinit(struct survey_request *request)
{
	vector_deinit(&request->sampled);
}

struct error *annotated_function_survey(struct annotated_function *function,
					const struct annotator *annotator,
					const struct recorded_event *event)
{
	__cleanup(survey_request_deinit) struct survey_request request = {
		.arch = function->arch,
		.location = function->location,
		.event = event->index,
		.is_precise = event_attr_is_precise(&event->attr),
		.witnesses = &annotator->witnesses,
		.min_samples = max(function->samples * MIN_LOOP_PERCENT / 100, 1),
		.is_thorough = true,
	};

	if (!function->arch->insns)
		return NULL;
	vector_for_each(insn, &function->insns) {
		if (insn->samples)
			TRY(vector_append(
				&request.sampled,
				(struct sampled_address){ insn->address, insn->samples, false }));
	}
	function->survey = calloc(1, sizeof(*function->survey));
	if (!function->survey)
		return &error_no_memory;
	TRY(survey_init(function->survey, &request));
	blame(function, request.is_precise);
	vector_for_each(loop, function->survey)
		link_steps(function, loop);
	return NULL;
}
