#include "lib/analysis/loops/survey.h"

enum {
	/* A hot loop may be the remainder or the set-up of a cold one, so those count too. */
	MAX_COLD_LOOPS = 24,
	/* Code is plain unless one sample in so many is near vectors or a division. */
	PLAIN_RATIO = 8,
	/* Of code that may only set up a vector loop, or finish its work. */
	MAX_SURROUNDING_BYTES = 2048,
	/* Of tangled code that is studied, for each time that it has the samples of a hot loop. */
	BYTES_PER_SHARE = 512,
};

/* What is known of a loop before it is studied. */
struct glance {
	unsigned int traits; /* of its own blocks */
	u64 bytes;	     /* of those */
	u64 dear_samples;    /* in those that have vectors or a division */
	bool holds_vector_loop;
	bool has_hot_code; /* it is, or a loop directly in it */
};

struct surveyor {
	struct loop_survey *survey;
	const struct survey_request *request;
	VECTOR(u64) block_samples;
	VECTOR(struct glance) glances; /* by loop */
	u64 hot_samples;
	VECTOR(const struct witness *) witnesses;
};

static void surveyor_deinit(struct surveyor *surveyor)
{
	vector_deinit(&surveyor->block_samples);
	vector_deinit(&surveyor->glances);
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
	for (u32 number = 0; number < graph->loops.nr; number++)
		TRY(vector_append(survey, (struct loop){ graph, .number = number }));
	vector_for_each(sampled, &surveyor->request->sampled) {
		const u32 block = flow_block_at(graph, sampled->address);
		struct loop *loop = survey_loop_at(survey, sampled->address);

		if (block != NO_BLOCK)
			surveyor->block_samples.items[block] += sampled->samples;
		loop->own_samples += sampled->samples;
		loop->is_hot |= sampled->is_wanted;
	}
	return NULL;
}

static struct error *glance_at_blocks(struct surveyor *surveyor)
{
	const struct flow_graph *graph = &surveyor->survey->graph;

	TRY(vector_extend(&surveyor->glances, graph->loops.nr));
	for (size_t n = 0; n < graph->blocks.nr; n++) {
		const struct flow_block *block = &graph->blocks.items[n];
		struct glance *glance = &surveyor->glances.items[block->loop];

		glance->traits |= block->traits;
		glance->bytes += block->end - block->start;
		if (block->traits & (TRAIT_VECTORS | TRAIT_DIVISION))
			glance->dear_samples += surveyor->block_samples.items[n];
	}
	return NULL;
}

static bool is_simple(const struct loop *loop, const struct glance *glance)
{
	return loop_is_innermost(loop) && !(glance->traits & TRAIT_DETOUR);
}

static bool is_affordable(const struct survey_request *request, u64 bytes, u64 samples)
{
	return bytes / BYTES_PER_SHARE <= samples / request->min_samples;
}

/* Interpreters and parsers are mostly tangled integer code: long to study, with nothing to say. */
static bool deserves_study(const struct survey_request *request, const struct loop *loop,
			   const struct glance *glance)
{
	if (loop->own_samples < request->min_samples)
		return false;
	if (request->is_thorough || is_simple(loop, glance) || !loop->graph->blocks.nr)
		return true;
	if (glance->holds_vector_loop && glance->bytes <= MAX_SURROUNDING_BYTES)
		return true;
	return PLAIN_RATIO * glance->dear_samples >= loop->own_samples &&
	       is_affordable(request, glance->bytes, loop->own_samples);
}

/* Inner loops come first, and the function itself last. */
static void choose_hot_loops(struct surveyor *surveyor)
{
	const struct survey_request *request = surveyor->request;
	struct loop_survey *survey = surveyor->survey;

	for (u32 i = 1; i <= survey->nr; i++) {
		struct loop *loop = &survey->items[i % survey->nr];
		struct loop *parent = &survey->items[loop_parent(loop)];
		struct glance *glance = &surveyor->glances.items[loop->number];
		struct glance *around = &surveyor->glances.items[parent->number];

		loop->is_hot |= deserves_study(request, loop, glance);
		loop->samples += loop->own_samples;
		glance->has_hot_code |= loop->is_hot;
		surveyor->hot_samples += loop->is_hot ? loop->own_samples : 0;
		if (!loop->number)
			continue;
		parent->samples += loop->samples;
		parent->is_hot |= request->is_thorough && parent->number && loop->is_hot;
		around->has_hot_code |= loop->is_hot;
		around->holds_vector_loop |=
			is_simple(loop, glance) && glance->traits & TRAIT_VECTORS;
	}
}

static bool may_serve_hot_code(const struct surveyor *surveyor, const struct loop *loop)
{
	const struct glance *around = &surveyor->glances.items[loop_parent(loop)];

	return is_simple(loop, &surveyor->glances.items[loop->number]) && around->has_hot_code &&
	       around->holds_vector_loop;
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

/* Even to find the loops of an interpreter takes long. */
static bool is_long_integer_code(const struct survey_request *request)
{
	const struct code code = location_code(request->location);
	u64 start, end, samples = 0, at_vectors = 0;

	if (!code.bytes.size || !location_function_range(request->location, &start, &end))
		return false;
	vector_for_each(sampled, &request->sampled) {
		samples += sampled->samples;
		if (sampled->is_wanted)
			return false;
		if (request->arch->insns->may_start_with_vector(
			    byte_span_from(code.bytes, sampled->address - code.address)))
			at_vectors += sampled->samples;
	}
	return PLAIN_RATIO * at_vectors < samples && !is_affordable(request, end - start, samples);
}

struct error *survey_init(struct loop_survey *survey, const struct survey_request *request)
{
	__cleanup(surveyor_deinit) struct surveyor surveyor = { survey, .request = request };
	size_t nr_cold = 0;

	*survey = (struct loop_survey){};
	if (!request->is_thorough && is_long_integer_code(request))
		return NULL;
	TRY(flow_graph_init(&survey->graph, request->arch, request->location));
	TRY(count_samples(&surveyor));
	TRY(glance_at_blocks(&surveyor));
	choose_hot_loops(&surveyor);
	if (surveyor.hot_samples < request->min_hot_samples) {
		vector_for_each(loop, survey)
			loop->is_hot = false;
		return NULL;
	}
	if (!survey->graph.blocks.nr)
		return NULL;
	TRY(call_witnesses(&surveyor));
	vector_for_each(loop, survey) {
		if (loop->is_hot ||
		    (may_serve_hot_code(&surveyor, loop) && nr_cold++ < MAX_COLD_LOOPS))
			TRY(study(&surveyor, loop));
	}
	return loops_find_roles(survey->items, survey->nr);
}

const struct loop *survey_one_loop(struct loop_survey *survey, const struct arch *arch,
				   const struct location *location)
{
	struct sampled_address wanted = { location->address, .is_wanted = true };
	const struct survey_request request = {
		.arch = arch,
		.location = location,
		.sampled = { .items = &wanted, .nr = 1 },
		.witnesses = &(struct witnesses){},
		.min_samples = 1,
	};
	struct error *err = survey_init(survey, &request);
	const struct loop *loop = err ? NULL : survey_loop_at(survey, location->address);

	error_destroy(err);
	return loop && loop_knows_dependences(loop) ? loop : NULL;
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
