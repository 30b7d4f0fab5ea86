/*
 * Reads a session into a profile. Workers find out where samples are and what
 * they show. Counting them is quick, and is done in order.
 */
#include "lib/analysis/diagnosis.h"
#include "lib/analysis/places.h"
#include "lib/analysis/profile_events.h"

#define class_hash(class) hash_bytes(&(class), sizeof(class))
#define classes_equal(a, b) (!memcmp(&(a), &(b), sizeof(a)))
DEFINE_HASH_MAP(entry_numbers, struct sample_class, u32, class_hash, classes_equal);

/* A location with its id, which spares the counting a cache miss for each frame. */
struct location_ref {
	const struct location *location;
	u32 id;
};

struct located_sample {
	const struct thread_view *thread;
	struct location_ref where;
	u64 period;
	u64 time;
	s32 cpu;
	u32 event;
	u32 nr_frames;
	u32 symptoms;
	u8 width;
	u8 lanes;
	bool cut;
};

struct batch {
	VECTOR(struct located_sample) samples;
	VECTOR(struct location_ref) frames;
};

/* What a worker has done for a location. */
struct acquaintance {
	bool named;
	bool expanded;
	bool decoded;
	u8 width;
	u8 lanes;
};

struct worker {
	VECTOR(struct acquaintance) locations; /* by id */
	struct diagnosis diagnosis;
	struct annotator annotator;
};

struct numbers {
	u32 place;	/* 0 if it has none yet */
	u32 last_entry; /* from 1; most samples at a location are of one class */
};

/* The reading of one input. */
struct pass {
	struct profile *profile;
	const struct recording *recording;
	const struct arch *arch;
	u32 input;
	u32 first_stack;
	u64 first_time;
	struct event_numbers events;
	VECTOR(struct numbers) locations; /* by id */
	struct entry_numbers entries;	  /* from 1 */
	struct intern_table stacks;
	VECTOR(u32) stack;
	struct diagnosis diagnosis;
	struct annotator annotator;
};

static void batch_deinit(void *state)
{
	struct batch *batch = state;

	vector_deinit(&batch->samples);
	vector_deinit(&batch->frames);
}

static void worker_deinit(void *state)
{
	struct worker *worker = state;

	vector_deinit(&worker->locations);
	diagnosis_deinit(&worker->diagnosis);
	annotator_deinit(&worker->annotator);
}

static void pass_deinit(struct pass *pass)
{
	vector_deinit(&pass->events);
	vector_deinit(&pass->locations);
	entry_numbers_deinit(&pass->entries);
	intern_table_deinit(&pass->stacks);
	vector_deinit(&pass->stack);
	diagnosis_deinit(&pass->diagnosis);
	annotator_deinit(&pass->annotator);
}

/* Looks up what would else be left to one core at the end; but not the kernel's, which may wait. */
static struct error *meet(struct worker *worker, unsigned int details,
			  const struct location *location, struct acquaintance **ret)
{
	while (worker->locations.nr <= location->id)
		TRY(vector_append(&worker->locations, (struct acquaintance){}));
	*ret = &worker->locations.items[location->id];
	if (!(*ret)->named && !dso_in_kernel(location->dso)) {
		location_symbol(location);
		if (details & DETAIL_LINE)
			location_line(location);
	}
	(*ret)->named = true;
	return NULL;
}

static struct error *locate_stack(unsigned int details, struct worker *worker, struct batch *batch,
				  const struct session_sample *from, struct located_sample *located)
{
	struct stack stack =
		resolver_stack(from->resolver, from->thread, &from->event->attr, &from->sample);

	TRY(vector_reserve(&batch->frames, batch->frames.nr + stack.nr));
	for (size_t i = 0; i < stack.nr; i++) {
		const struct location *location = stack.frames[i].location;
		struct acquaintance *known;

		TRY(meet(worker, details, location, &known));
		if (!known->expanded && details & DETAIL_INLINES && !dso_in_kernel(location->dso))
			place_frames(details, location);
		known->expanded = true;
		batch->frames.items[batch->frames.nr++] =
			(struct location_ref){ location, location->id };
	}
	located->nr_frames = stack.nr;
	located->cut = stack.end != STACK_WHOLE;
	return NULL;
}

static void decode(const struct pass *pass, const struct session_sample *from,
		   struct acquaintance *known)
{
	struct work work = work_at(pass->arch, from->location, &from->sample);

	known->width = work.width;
	known->lanes = work.type;
	/* Code that is known only from the sample may be other code in the next one. */
	known->decoded = from->location->dso->kind == DSO_FILE && !from->sample.code.size;
}

static struct error *locate_sample(void *context, void *worker_state, void *batch_state,
				   const struct session_sample *from)
{
	const struct pass *pass = context;
	unsigned int details = pass->profile->details;
	struct worker *worker = worker_state;
	struct batch *batch = batch_state;
	struct acquaintance *known;
	struct located_sample located = {
		.thread = from->thread,
		.where = { from->location, from->location->id },
		.period = from->sample.period,
		.time = from->sample.time,
		.cpu = from->sample.cpu,
		.event = pass->events.items[from->event->index],
	};

	if (located.event == EVENT_LEFT_OUT)
		return NULL;
	TRY(meet(worker, details, from->location, &known));
	if (details & DETAIL_INSN && (!known->decoded || from->sample.code.size))
		decode(pass, from, known);
	located.width = known->width;
	located.lanes = known->lanes;
	if (details & DETAIL_FINDINGS)
		TRY(diagnosis_add(&worker->diagnosis, pass->recording, from,
				  details & DETAIL_SYMPTOMS ? &located.symptoms : NULL));
	if (details & DETAIL_LOOPS)
		TRY(annotator_add(&worker->annotator, pass->recording, from));
	if (details & DETAIL_STACK && event_has_stacks(from->event))
		TRY(locate_stack(details, worker, batch, from, &located));
	return vector_append(&batch->samples, located);
}

static struct error *number_place(struct pass *pass, struct location_ref ref, u32 *ret)
{
	struct profile *profile = pass->profile;
	struct numbers *numbers;

	while (pass->locations.nr <= ref.id)
		TRY(vector_append(&pass->locations, (struct numbers){}));
	numbers = &pass->locations.items[ref.id];
	if (!numbers->place) {
		numbers->place = profile->places.nr;
		TRY(vector_append(&profile->places, (struct place){ .location = ref.location }));
	}
	*ret = numbers->place;
	return NULL;
}

static struct error *number_stack(struct pass *pass, const struct located_sample *sample,
				  const struct location_ref *frames, u32 *ret)
{
	u32 nr = sample->nr_frames;

	TRY(vector_reserve(&pass->stack, nr + 1));
	for (u32 i = 0; i < nr; i++)
		TRY(number_place(pass, frames[i], &pass->stack.items[i]));
	if (sample->cut)
		pass->stack.items[nr++] = CUT_PLACE;
	TRY(intern(&pass->stacks, pass->stack.items, nr * sizeof(u32), ret));
	*ret += pass->first_stack;
	return NULL;
}

static struct error *find_entry(struct pass *pass, const struct sample_class *class, u32 *last)
{
	struct profile *profile = pass->profile;
	u32 *number;

	if (*last && classes_equal(profile->entries.items[*last - 1].of, *class))
		return NULL;
	number = entry_numbers_get(&pass->entries, *class);
	if (!number)
		return &error_no_memory;
	if (!*number) {
		TRY(vector_append(&profile->entries, (struct profile_entry){ .of = *class }));
		*number = profile->entries.nr;
	}
	*last = *number;
	return NULL;
}

static struct error *count_sample(struct pass *pass, const struct located_sample *sample,
				  const struct location_ref *frames)
{
	struct profile *profile = pass->profile;
	struct profile_event *event = &profile->events.items[sample->event];
	const struct thread_view *thread = sample->thread;
	struct weight weight = { 1, sample->period };
	struct sample_class class = {
		.comm = thread->comm,
		.process_comm = profile->details & DETAIL_PROCESS ? thread->process_comm : NULL,
		.pid = profile->details & DETAIL_PROCESS ? thread->pid : -1,
		.tid = profile->details & DETAIL_THREAD ? thread->tid : -1,
		.cpu = profile->details & DETAIL_CPU ? sample->cpu : -1,
		.input = pass->input,
		.event = sample->event,
		.stack = NO_STACK,
		.width = sample->width,
		.lanes = sample->lanes,
		.symptoms = sample->symptoms,
	};
	u32 *entry;

	TRY(number_place(pass, sample->where, &class.place));
	if (sample->nr_frames)
		TRY(number_stack(pass, sample, frames, &class.stack));
	entry = &pass->locations.items[sample->where.id].last_entry;
	TRY(find_entry(pass, &class, entry));
	weight_add(&profile->entries.items[*entry - 1].weight, weight);
	weight_add(&event->matched, weight);
	event->cut_stacks += sample->cut;

	if (!(profile->details & DETAIL_TIMELINE))
		return NULL;
	pass->first_time = pass->first_time ?: sample->time;
	return timeline_add(&profile->timeline, pass->input, thread->tid, thread->comm,
			    sample->time - min(sample->time, pass->first_time), sample->width);
}

static struct error *count_batch(void *context, void *batch_state)
{
	struct batch *batch = batch_state;
	size_t at = 0;

	vector_for_each(sample, &batch->samples) {
		TRY(count_sample(context, sample,
				 sample->nr_frames ? &batch->frames.items[at] : NULL));
		at += sample->nr_frames;
	}
	batch->samples.nr = batch->frames.nr = 0;
	return NULL;
}

static struct error *merge_worker(void *context, void *worker_state)
{
	struct pass *pass = context;
	struct worker *worker = worker_state;

	TRY(annotator_merge(&pass->annotator, &worker->annotator));
	return diagnosis_merge(&pass->diagnosis, &worker->diagnosis);
}

static struct error *add_findings(struct pass *pass, struct session *session, u32 first_place)
{
	struct profile *profile = pass->profile;
	struct findings *findings;

	TRY(vector_append(&profile->input_findings, (struct findings){}));
	findings = vector_last(&profile->input_findings);
	TRY(diagnosis_conclude(&pass->diagnosis, session, findings));
	for (size_t i = first_place; findings->nr && i < profile->places.nr; i++)
		profile->places.items[i].findings =
			findings_at(findings, profile->places.items[i].location);
	return NULL;
}

struct error *profile_add(struct profile *profile, struct session *session)
{
	static const struct session_ops ops = {
		.worker_size = sizeof(struct worker),
		.batch_size = sizeof(struct batch),
		.sample = locate_sample,
		.consume = count_batch,
		.merge = merge_worker,
		.worker_deinit = worker_deinit,
		.batch_deinit = batch_deinit,
	};
	__cleanup(pass_deinit) struct pass pass = {
		.profile = profile,
		.recording = session_recording(session),
		.arch = session_arch(session),
		.input = profile->inputs.nr,
		.first_stack = profile->stacks.nr,
	};
	struct error *err =
		vector_append(&profile->inputs, (struct profile_input){ session, pass.recording });
	u32 first_place;

	if (err) {
		session_destroy(session);
		return err;
	}
	if (!profile->places.nr)
		TRY(places_init(profile));
	first_place = profile->places.nr;

	TRY(profile_join_events(profile, pass.recording, &pass.events));
	TRY(session_run(session, &ops, &pass));
	profile_total_events(profile, pass.recording, &pass.events);
	TRY(places_resolve(profile, first_place, &pass.stacks));
	vector_for_each(event, &pass.recording->events) {
		if (profile->details & DETAIL_LOOPS &&
		    pass.events.items[event->index] == profile_main_event(profile))
			TRY(hot_loops_add(&profile->loops, &pass.annotator, event, pass.input));
	}
	return profile->details & DETAIL_FINDINGS ? add_findings(&pass, session, first_place) :
						    NULL;
}
