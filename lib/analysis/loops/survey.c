#include "lib/analysis/loops/survey.h"

enum {
	/* A hot loop may be the remainder or the set-up of a cold one, so those count too. */
	MAX_COLD_LOOPS = 24
};

struct surveyor {
	struct loop_survey *survey;
	const struct survey_request *request;
	VECTOR(u64) block_samples;
	VECTOR(bool) has_hot_code; /* by loop: it is, or one directly in it */
	VECTOR(const struct witness *) witnesses;
};

static void surveyor_deinit(struct surveyor *surveyor)
{
	vector_deinit(&surveyor->block_samples);
	vector_deinit(&surveyor->has_hot_code);
	vector_deinit(&surveyor->witnesses);
}

void survey_deinit(struct loop_survey *survey)
{
	vector_for_each(loop, survey) {
		dataflow_deinit(&loop->flow);
		free(loop->facts);
		vector_deinit(&loop->streams);
		vector_deinit(&loop->dependences);
	}
	vector_deinit(survey);
	flow_graph_deinit(&survey->graph);
}

static struct error *count_samples(struct surveyor *surveyor)
{
	struct loop_survey *survey = surveyor->survey;
	const struct flow_graph *graph = &survey->graph;

	TRY(vector_extend(&surveyor->block_samples, graph->blocks.nr));
	TRY(vector_extend(&surveyor->has_hot_code, graph->loops.nr));
	for (u32 number = 0; number < graph->loops.nr; number++)
		TRY(vector_append(survey, (struct loop){ graph, .number = number }));
	vector_for_each(sampled, &surveyor->request->sampled) {
		const u32 block = flow_block_at(graph, sampled->address);
		struct loop *loop = survey_loop_at(survey, sampled->address);

		if (block != NO_BLOCK)
			surveyor->block_samples.items[block] += sampled->samples;
		loop->own_samples += sampled->samples;
		loop->is_hot |=
			sampled->is_wanted || loop->own_samples >= surveyor->request->min_samples;
	}
	for (u32 i = 1; i <= survey->nr; i++) {
		struct loop *loop = &survey->items[i % survey->nr];
		const bool is_hot = loop->is_hot;

		loop->samples += loop->own_samples;
		surveyor->has_hot_code.items[loop->number] |= is_hot;
		if (!loop->number)
			continue;
		survey->items[loop_parent(loop)].samples += loop->samples;
		surveyor->has_hot_code.items[loop_parent(loop)] |= is_hot;
		if (surveyor->request->with_outer && loop_parent(loop))
			survey->items[loop_parent(loop)].is_hot |= is_hot;
	}
	return NULL;
}

static int compare_lots(const void *left, const void *right)
{
	const struct witness *const *a = left, *const *b = right;

	return compare((*a)->lot, (*b)->lot);
}

static struct error *call_witnesses(struct surveyor *surveyor)
{
	const struct survey_request *request = surveyor->request;
	const struct flow_graph *graph = &surveyor->survey->graph;

	vector_for_each(witness, request->witnesses) {
		const struct location *at = witness->location;

		if (witness->event == request->event && at->dso == request->location->dso &&
		    at->address - graph->start < graph->end - graph->start &&
		    location_extent(at) == location_extent(request->location))
			TRY(vector_append(&surveyor->witnesses, witness));
	}
	vector_sort(&surveyor->witnesses, compare_lots);
	return NULL;
}

DEFINE_INTEGER_MAP(facts_by_address, struct step_facts *);

static struct error *weigh_steps(const struct surveyor *surveyor, struct loop *loop)
{
	__cleanup(facts_by_address_deinit) struct facts_by_address by_address = {};
	struct step_facts **facts;

	loop->facts = calloc(loop->flow.steps.nr, sizeof(*loop->facts));
	loop_for_each_step(step, loop) {
		const bool has_run = surveyor->block_samples.items[step->block] || !loop->samples;

		facts = loop->facts ? facts_by_address_get(&by_address, step->address) : NULL;
		if (!facts)
			return &error_no_memory;
		*facts = step_facts(loop, step);
		if (step->is_own)
			(*facts)->weight = step->is_conditional ? 0.5 * has_run : 1;
	}
	vector_for_each(sampled, &surveyor->request->sampled) {
		facts = facts_by_address_find(&by_address, sampled->address);
		if (!facts)
			continue;
		(*facts)->samples += sampled->samples;
		if (!surveyor->request->is_precise)
			facts = facts_by_address_find(&by_address,
						      flow_culprit(loop->graph, sampled->address));
		if (facts)
			(*facts)->blamed += sampled->samples;
	}
	return NULL;
}

static struct error *study(const struct surveyor *surveyor, struct loop *loop)
{
	TRY(dataflow_init(&loop->flow, loop->graph, loop->number));
	if (!loop->flow.steps.nr)
		return NULL;
	TRY(weigh_steps(surveyor, loop));
	loop_summarize(loop);
	TRY(loop_measure(loop, surveyor->witnesses.items, surveyor->witnesses.nr));
	return loop_find_dependences(loop);
}

struct error *survey_init(struct loop_survey *survey, const struct survey_request *request)
{
	__cleanup(surveyor_deinit) struct surveyor surveyor = { survey, .request = request };
	size_t nr_cold = 0;

	*survey = (struct loop_survey){};
	TRY(flow_graph_init(&survey->graph, request->arch, request->location));
	TRY(count_samples(&surveyor));
	if (!survey->graph.blocks.nr)
		return NULL;
	TRY(call_witnesses(&surveyor));
	vector_for_each(loop, survey) {
		if (loop->is_hot ||
		    (loop_is_innermost(loop) && surveyor.has_hot_code.items[loop_parent(loop)] &&
		     nr_cold++ < MAX_COLD_LOOPS))
			TRY(study(&surveyor, loop));
	}
	return loops_find_roles(survey->items, survey->nr);
}

bool loop_has_vector_body(const struct loop_survey *survey, const struct loop *loop)
{
	vector_for_each(inner, survey) {
		if (inner->number && loop_parent(inner) == loop->number && inner->bits &&
		    inner->mix.arithmetic)
			return true;
	}
	return false;
}
