/* Reads a session into a profile. Workers classify the samples, which are then counted in order. */
#include "lib/analysis/findings/thresholds.h"
#include "lib/analysis/profile/classify.h"
#include "lib/analysis/profile/places.h"

enum {
	LOOKAHEAD = 8 /* samples, whose entries are on their way from memory */
};

/* The reading of one input. */
struct profile_pass {
	struct classify_job job;
	struct profile *profile;
	struct profile_tables *tables;
	VECTOR(u32) stack;
	struct collector collector;
	struct annotator annotator;
	struct suspects suspects;
};

static void pass_deinit(struct profile_pass *pass)
{
	vector_deinit(&pass->job.events);
	vector_deinit(&pass->stack);
	vector_deinit(&pass->suspects);
	collector_deinit(&pass->collector);
	annotator_deinit(&pass->annotator);
}

static struct error *classify_sample(void *context, void *classifier, void *batch,
				     const struct session_sample *sample)
{
	const struct profile_pass *pass = context;

	return classify(classifier, &pass->job, sample, batch);
}

static struct error *count_record(void *context, void *worker, void *batch __maybe_unused,
				  const struct record_header *record,
				  const struct session_sample *where)
{
	const struct classify_job *job = &((const struct profile_pass *)context)->job;
	const struct counted_thread key = { job->input,
					    .event = job->events.items[where->event->index] };
	struct census *census = &((struct classifier *)worker)->census;

	if (record->type < ARRAY_SIZE(census->records))
		census->records[record->type]++;
	if (record->type != PERF_RECORD_READ || key.event == EVENT_LEFT_OUT)
		return NULL;
	return census_add_count(census, record, where, key);
}

static void prefetch_sample(void *context __maybe_unused, void *classifier,
			    const struct session_sample *sample)
{
	classifier_prefetch(classifier, sample->location);
}

static struct error *number_place(struct profile_pass *pass, struct location_ref ref, u32 *ret)
{
	struct profile *profile = pass->profile;

	TRY(vector_extend(&pass->tables->places, ref.id + 1));
	if (!pass->tables->places.items[ref.id]) {
		pass->tables->places.items[ref.id] = profile->places.nr;
		TRY(vector_append(&profile->places, (struct place){ .location = ref.location }));
	}
	*ret = pass->tables->places.items[ref.id];
	return NULL;
}

/* Appends to the pass's stack, and steps *@frames on. */
static struct error *number_frames(struct profile_pass *pass, struct classified_stack stack,
				   const struct location_ref **frames)
{
	TRY(vector_reserve(&pass->stack, pass->stack.nr + stack.nr_frames));
	for (u32 i = 0; i < stack.nr_frames; i++)
		TRY(number_place(pass, *(*frames)++, &pass->stack.items[pass->stack.nr++]));
	return stack.cut ? vector_append(&pass->stack, CUT_PLACE) : NULL;
}

static struct error *number_stack(struct profile_pass *pass, struct classified *sample,
				  const struct location_ref **frames)
{
	pass->stack.nr = 0;
	TRY(number_frames(pass, sample->native, frames));
	if (sample->woven.nr_frames) {
		TRY(vector_append(&pass->stack, WOVEN_FOLLOWS));
		TRY(number_frames(pass, sample->woven, frames));
	}
	return intern(&pass->tables->stacks, pass->stack.items, pass->stack.nr * sizeof(u32),
		      &sample->of.stack);
}

static struct error *count(struct profile_pass *pass, const struct classified *sample)
{
	struct profile *profile = pass->profile;
	struct profile_event *event = &profile->events.items[sample->of.event];
	u32 *number = entry_numbers_get(&pass->tables->entries, sample->of);

	if (!number)
		return &error_no_memory;
	if (!*number) {
		TRY(vector_reserve(&profile->entries, USUAL_NR_LOCATIONS));
		TRY(vector_append(&profile->entries, (struct profile_entry){ .of = sample->of }));
		*number = profile->entries.nr;
	}
	weight_add(&profile->entries.items[*number - 1].weight, sample->weight);
	weight_add(&event->matched, sample->weight);
	event->cut_stacks[false] += sample->native.cut;
	event->cut_stacks[true] += sample->woven.nr_frames ? sample->woven.cut : sample->native.cut;

	if (!(profile->details & DETAIL_TIMELINE))
		return NULL;
	return timeline_add(&profile->timeline, pass->job.input, sample->thread,
			    (struct moment){ sample->time, sample->weight.period, *number - 1,
					     .has_vectors = sample->has_vectors });
}

static struct error *count_batch(void *context, void *state)
{
	struct classified_batch *batch = state;
	struct profile_pass *pass = context;
	const struct location_ref *frames = batch->frames.items;

	vector_for_each(sample, &batch->samples) {
		TRY(number_place(pass, sample->where, &sample->of.place));
		if (sample->native.nr_frames)
			TRY(number_stack(pass, sample, &frames));
	}
	for (size_t i = 0; i < batch->samples.nr; i++) {
		if (i + LOOKAHEAD < batch->samples.nr)
			entry_numbers_prefetch(&pass->tables->entries,
					       batch->samples.items[i + LOOKAHEAD].of);
		TRY(count(pass, &batch->samples.items[i]));
	}
	for (size_t i = 0; i < batch->suspects.nr; i++) {
		batch->suspects.items[i].place = batch->samples.items[i].of.place;
		TRY(vector_append(&pass->suspects, batch->suspects.items[i]));
	}
	batch->samples.nr = batch->frames.nr = batch->suspects.nr = 0;
	return exponent_log_move(&pass->profile->exponents, &batch->exponents);
}

static struct error *merge_classifier(void *context, void *state)
{
	__cleanup(classified_batch_deinit) struct classified_batch rest = {};
	struct classifier *classifier = state;
	struct profile_pass *pass = context;

	TRY(classifier_flush(classifier, &rest));
	TRY(count_batch(pass, &rest));
	TRY(annotator_merge(&pass->annotator, &classifier->annotator));
	TRY(census_merge(&pass->profile->census, &classifier->census));
	return collector_merge(&pass->collector, &classifier->collector);
}

static struct error *add_findings(struct profile_pass *pass, struct session *session)
{
	struct profile *profile = pass->profile;
	struct findings *findings;

	TRY(vector_append(&profile->input_findings, (struct findings){}));
	findings = vector_last(&profile->input_findings);
	TRY(collector_conclude(&pass->collector, session, findings));
	return pass->suspects.nr ? findings_find_moments(findings, profile, &pass->suspects) : NULL;
}

static struct error *find_ailing(const struct findings *findings, struct function_set *ret)
{
	vector_for_each(finding, findings) {
		if (finding->home && !function_set_get(ret, finding_function_key(finding)))
			return &error_no_memory;
	}
	return NULL;
}

static struct error *add_listings(struct profile_pass *pass)
{
	__cleanup(function_set_deinit) struct function_set ailing = {};
	const struct classify_job *job = &pass->job;
	struct profile *profile = pass->profile;

	vector_for_each(event, &job->recording->events) {
		if (job->events.items[event->index] != profile_main_event(profile))
			continue;
		if (profile->details & DETAIL_FINDINGS)
			TRY(find_ailing(vector_last(&profile->input_findings), &ailing));
		return hot_listings_add(&profile->listings, &pass->annotator, event, job->input,
					&ailing);
	}
	return NULL;
}

struct error *profile_add(struct profile *profile, struct session *session)
{
	const struct session_ops ops = {
		.worker_size = sizeof(struct classifier),
		.batch_size = sizeof(struct classified_batch),
		.sample = classify_sample,
		.prefetch = prefetch_sample,
		.record = profile->details & DETAIL_CENSUS ? count_record : NULL,
		.consume = count_batch,
		.merge = merge_classifier,
		.worker_deinit = classifier_deinit,
		.batch_deinit = classified_batch_deinit,
	};
	const struct recording *recording = session_recording(session);
	__cleanup(pass_deinit) struct profile_pass pass = {
		.job = { .details = profile->details,
			 .input = profile->inputs.nr,
			 .recording = recording,
			 .disassembler = &profile->tables.disassembler,
			 .max_stack = profile->max_stack,
			 .time_quantum = profile->time_quantum },
		.profile = profile,
		.tables = &profile->tables,
	};
	struct error *err =
		vector_append(&profile->inputs, (struct profile_input){ session, recording });

	if (err) {
		session_destroy(session);
		return err;
	}
	if (!profile->places.nr)
		TRY(places_init(profile));
	profile->tables.disassembler.arch = session_arch(session);
	if (profile->details & DETAIL_INPUT)
		entry_numbers_deinit(&profile->tables.entries);

	TRY(profile_join_events(profile, recording, &pass.job.events));
	TRY(session_run(session, &ops, &pass));
	if (!(profile->details & DETAIL_STACK))
		machine_forget_cut_stacks(session_machine(session));
	profile_total_events(profile, recording, &pass.job.events);
	timeline_settle(&profile->timeline, recording->totals.first_time);
	if (profile->details & DETAIL_FINDINGS)
		TRY(add_findings(&pass, session));
	if (profile->details & DETAIL_LISTINGS)
		TRY(add_listings(&pass));
	return session_finish(session);
}
