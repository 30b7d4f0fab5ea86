#include "lib/analysis/profile/classify.h"

#include "lib/analysis/profile/places.h"

/*
 * What a worker knows of a location. Most samples repeat the last one there,
 * and counting those here keeps them from touching memory that cores share.
 */
struct acquaintance {
	struct sample_class last;
	struct weight held;
	bool decoded; /* the work in the last holds for samples without code */
	bool expanded;
	const struct location *location;
};

void classified_batch_deinit(void *state)
{
	struct classified_batch *batch = state;

	vector_deinit(&batch->samples);
	vector_deinit(&batch->frames);
	vector_deinit(&batch->suspects);
	exponent_log_deinit(&batch->exponents);
}

void classifier_deinit(void *state)
{
	struct classifier *classifier = state;

	vector_deinit(&classifier->numbers);
	vector_deinit(&classifier->locations);
	work_cache_deinit(&classifier->works);
	collector_deinit(&classifier->collector);
	census_deinit(&classifier->census);
	annotator_deinit(&classifier->annotator);
}

/* Looks up what would else be left to one core at the end; but not the kernel's, which may wait. */
static struct error *introduce(struct classifier *classifier, unsigned int details,
			       const struct location *location)
{
	TRY(vector_extend(&classifier->numbers, location->id + 1));
	TRY(vector_reserve(&classifier->locations, USUAL_NR_LOCATIONS));
	TRY(vector_append(&classifier->locations, (struct acquaintance){ .location = location }));
	classifier->numbers.items[location->id] = classifier->locations.nr;
	if (dso_in_kernel(location->dso))
		return NULL;
	location_function(location);
	if (details & DETAIL_LINE)
		location_line(location);
	return NULL;
}

/* *@ret is valid until the next call. */
static inline struct error *meet(struct classifier *classifier, unsigned int details,
				 const struct location *location, struct acquaintance **ret)
{
	if (classifier->numbers.nr <= location->id || !classifier->numbers.items[location->id])
		TRY(introduce(classifier, details, location));
	*ret = &classifier->locations.items[classifier->numbers.items[location->id] - 1];
	return NULL;
}

void classifier_prefetch(const struct classifier *classifier, const struct location *location)
{
	const u32 number =
		location->id < classifier->numbers.nr ? classifier->numbers.items[location->id] : 0;

	if (number)
		prefetch_object(&classifier->locations.items[number - 1]);
	collector_prefetch(&classifier->collector, location);
}

static struct error *release(struct acquaintance *known, struct classified_batch *batch)
{
	struct classified held = {
		.of = known->last,
		.weight = known->held,
		.where = { known->location, known->location->id },
	};

	known->held = (struct weight){};
	return held.weight.samples ? vector_append(&batch->samples, held) : NULL;
}

struct error *classifier_flush(struct classifier *classifier, struct classified_batch *batch)
{
	TRY(vector_reserve(&batch->samples, batch->samples.nr + classifier->locations.nr));
	vector_for_each(known, &classifier->locations)
		TRY(release(known, batch));
	return NULL;
}

static struct error *add_frames(struct classifier *classifier, const struct classify_job *job,
				struct stack stack, struct classified_batch *batch,
				struct classified_stack *ret)
{
	unsigned int details = job->details;

	stack = stack_innermost(stack, job->max_stack);
	TRY(vector_reserve(&batch->frames, batch->frames.nr + stack.nr));
	for (size_t i = 0; i < stack.nr; i++) {
		const struct location *location = stack.frames[i].location;
		struct acquaintance *known;

		TRY(meet(classifier, details, location, &known));
		if (!known->expanded && details & DETAIL_INLINES && !dso_in_kernel(location->dso))
			place_frames(details, location);
		known->expanded = true;
		batch->frames.items[batch->frames.nr++] =
			(struct location_ref){ location, location->id };
	}
	*ret = (struct classified_stack){ stack.nr,
					  details & DETAIL_STACK && stack.end != STACK_WHOLE };
	return NULL;
}

static struct error *add_stack(struct classifier *classifier, const struct classify_job *job,
			       const struct session_sample *from, struct classified_batch *batch)
{
	const struct sample *sample = &from->sample;
	const struct stack stack =
		resolver_stack(from->resolver, from->thread, &from->event->attr, sample);
	struct classified *last = vector_last(&batch->samples);

	TRY(add_frames(classifier, job, stack, batch, &last->native));
	if (!(job->details & DETAIL_WOVEN) || !sample->python.size)
		return NULL;
	return add_frames(classifier, job, resolver_weave(from->resolver, stack, sample), batch,
			  &last->woven);
}

static void describe_work(struct work_cache *cache, const struct classify_job *job,
			  const struct session_sample *from, struct acquaintance *known,
			  struct sample_class *class)
{
	struct work work = { .width = known->last.width,
			     .type = known->last.lanes,
			     .isa = known->last.isa,
			     .computes = known->last.computes };

	if (from->sample.code.size)
		work = work_at_cached(cache, job->disassembler, from->location, &from->sample);
	else if (!known->decoded)
		work = work_at(job->disassembler, from->location, &from->sample);
	known->decoded = !from->sample.code.size;
	class->width = work.width;
	class->lanes = work.type;
	class->isa = work.isa;
	class->computes = work.computes;
}

static struct error *diagnose(struct classifier *classifier, const struct classify_job *job,
			      const struct session_sample *from, struct classified_batch *batch,
			      struct sample_class *class)
{
	struct suspect suspect = { .event = from->event->index };

	TRY(collector_add(&classifier->collector, job->disassembler, job->recording, from,
			  &suspect.symptoms));
	if (job->details & DETAIL_KINDS)
		class->kinds = collector_suspected_kinds(&classifier->collector, &suspect.symptoms);
	return job->details & DETAIL_FINDING_MOMENTS ? vector_append(&batch->suspects, suspect) :
						       NULL;
}

static bool wants_stack(unsigned int details, const struct location *location)
{
	const struct symbol *function;

	if (details & DETAIL_STACK || !(details & DETAIL_CALLERS) || dso_in_kernel(location->dso))
		return details & DETAIL_STACK;
	function = location_function(location);
	return function && function->is_unnamed;
}

struct error *classify(struct classifier *classifier, const struct classify_job *job,
		       const struct session_sample *from, struct classified_batch *batch)
{
	const struct sample *sample = &from->sample;
	unsigned int details = job->details;
	bool has_stack = event_has_stacks(from->event) && wants_stack(details, from->location);
	struct weight weight = { 1, sample->period };
	struct sample_class class = {
		.comm = from->thread->comm,
		.process_comm = details & DETAIL_PROCESS ? from->thread->process_comm : NULL,
		.pid = details & DETAIL_PROCESS ? sample->pid : -1,
		.tid = details & DETAIL_THREAD ? sample->tid : -1,
		.cpu = details & DETAIL_CPU ? sample->cpu : -1,
		.input = details & DETAIL_INPUT ? job->input : 0,
		.event = job->events.items[from->event->index],
		.stack = NO_STACK,
		.time = details & DETAIL_TIME ? sample->time - sample->time % job->time_quantum : 0,
	};
	struct acquaintance *known;

	if (class.event == EVENT_LEFT_OUT)
		return NULL;
	TRY(meet(classifier, details, from->location, &known));
	if (details & DETAIL_PYTHON)
		class.python = resolver_python(from->resolver, sample);
	if (details & DETAIL_INSN)
		describe_work(&classifier->works, job, from, known, &class);
	if (details & DETAIL_FINDINGS)
		TRY(diagnose(classifier, job, from, batch, &class));
	if (details & DETAIL_LISTINGS) {
		classifier->annotator.exponents =
			details & DETAIL_EXPONENTS ? &batch->exponents : NULL;
		TRY(annotator_add(&classifier->annotator, job->disassembler, from));
	}

	if (!has_stack && !(details & DETAIL_TIMELINE) && classes_equal(known->last, class)) {
		weight_add(&known->held, weight);
		return NULL;
	}
	TRY(release(known, batch));
	known->last = class;
	TRY(vector_append(&batch->samples,
			  (struct classified){ class,
					       weight,
					       { from->location, from->location->id },
					       from->thread,
					       .time = sample->time,
					       .has_vectors = sample_has_vectors(sample) }));
	return has_stack ? add_stack(classifier, job, from, batch) : NULL;
}
