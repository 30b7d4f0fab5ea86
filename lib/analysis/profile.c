#include "lib/analysis/profile.h"

#include "lib/analysis/code.h"
#include "lib/analysis/places.h"

#define class_hash(class) hash_bytes(&(class), sizeof(class))
#define classes_equal(a, b) (!memcmp(&(a), &(b), sizeof(a)))
DEFINE_HASH_MAP(entry_numbers, struct sample_class, u32, class_hash, classes_equal);

/* Workers find out where samples are. Counting them is quick, and is done in order. */
struct located_sample {
	struct sample_class of; /* but for place and stack */
	u64 period;
	const struct location *location;
	u32 nr_frames;
	bool cut;
};

struct batch {
	VECTOR(struct located_sample) samples;
	VECTOR(const struct location *) frames;
};

/* The reading of one input. */
struct pass {
	struct profile *profile;
	u32 input;
	const struct arch *arch;
	VECTOR(u32) events;	      /* the profile's number for each of the input's */
	VECTOR(u32) places;	      /* by the id of their location; 0 if there is none yet */
	struct entry_numbers entries; /* from 1 */
	struct intern_table stacks;
	VECTOR(u32) stack;
};

#define EVENT_LEFT_OUT UINT32_MAX

static void batch_deinit(void *state)
{
	struct batch *batch = state;

	vector_deinit(&batch->samples);
	vector_deinit(&batch->frames);
}

static void pass_deinit(struct pass *pass)
{
	vector_deinit(&pass->events);
	vector_deinit(&pass->places);
	entry_numbers_deinit(&pass->entries);
	intern_table_deinit(&pass->stacks);
	vector_deinit(&pass->stack);
}

static bool event_has_stacks(const struct recorded_event *event)
{
	return event->attr.perf.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

/* Has a worker find what would else be found on one core at the end. The kernel's may wait. */
static void look_ahead(unsigned int details, const struct location *location)
{
	if (dso_in_kernel(location->dso))
		return;
	location_symbol(location);
	if (details & DETAIL_LINE)
		location_line(location);
}

static struct error *locate_stack(unsigned int details, const struct session_sample *from,
				  struct batch *batch, struct located_sample *located)
{
	struct stack stack =
		resolver_stack(from->resolver, from->thread, &from->event->attr, &from->sample);

	TRY(vector_reserve(&batch->frames, batch->frames.nr + stack.nr));
	for (size_t i = 0; i < stack.nr; i++) {
		const struct location *location = stack.frames[i].location;

		look_ahead(details, location);
		if (details & DETAIL_INLINES && !dso_in_kernel(location->dso))
			location_frames(location);
		batch->frames.items[batch->frames.nr++] = location;
	}
	located->nr_frames = stack.nr;
	located->cut = stack.end != STACK_WHOLE;
	return NULL;
}

static void describe_insn(const struct pass *pass, const struct session_sample *from,
			  struct sample_class *class)
{
	struct site scratch;
	const struct insn *insn =
		site_subject(site_find(pass->arch, from->location, &from->sample, &scratch));

	class->width = insn_width(insn);
	class->lanes = insn_is_vector(insn) ? insn->type : LANE_NONE;
}

static struct error *locate_sample(void *context, void *worker __maybe_unused, void *batch_state,
				   const struct session_sample *from)
{
	const struct pass *pass = context;
	unsigned int details = pass->profile->details;
	struct batch *batch = batch_state;
	struct located_sample located = {
		.of.comm = from->thread->comm,
		.of.process_comm = details & DETAIL_PROCESS ? from->thread->process_comm : NULL,
		.of.pid = details & DETAIL_PROCESS ? from->sample.pid : -1,
		.of.tid = details & DETAIL_THREAD ? from->sample.tid : -1,
		.of.cpu = details & DETAIL_CPU ? from->sample.cpu : -1,
		.of.input = pass->input,
		.of.event = pass->events.items[from->event->index],
		.of.stack = NO_STACK,
		.period = from->sample.period,
		.location = from->location,
	};

	if (located.of.event == EVENT_LEFT_OUT)
		return NULL;
	look_ahead(details, from->location);
	if (details & DETAIL_INSN)
		describe_insn(pass, from, &located.of);
	if (details & DETAIL_STACK && event_has_stacks(from->event))
		TRY(locate_stack(details, from, batch, &located));
	return vector_append(&batch->samples, located);
}

static struct error *number_place(struct pass *pass, const struct location *location, u32 *ret)
{
	struct profile *profile = pass->profile;

	while (pass->places.nr <= location->id)
		TRY(vector_append(&pass->places, 0));
	if (!pass->places.items[location->id]) {
		pass->places.items[location->id] = profile->places.nr;
		TRY(vector_append(&profile->places, (struct place){ .location = location }));
	}
	*ret = pass->places.items[location->id];
	return NULL;
}

static struct error *number_stack(struct pass *pass, const struct location **frames,
				  struct located_sample *sample)
{
	u32 nr = sample->nr_frames;

	TRY(vector_reserve(&pass->stack, nr + 1));
	for (u32 i = 0; i < nr; i++)
		TRY(number_place(pass, frames[i], &pass->stack.items[i]));
	if (sample->cut)
		pass->stack.items[nr++] = CUT_PLACE;
	TRY(intern(&pass->stacks, pass->stack.items, nr * sizeof(u32), &sample->of.stack));
	sample->of.stack += pass->profile->stacks.nr;
	return NULL;
}

static struct error *count_sample(struct pass *pass, const struct located_sample *sample)
{
	struct profile *profile = pass->profile;
	struct profile_event *event = &profile->events.items[sample->of.event];
	struct weight weight = { 1, sample->period };
	u32 *number = entry_numbers_get(&pass->entries, sample->of);

	if (!number)
		return &error_no_memory;
	if (!*number) {
		TRY(vector_append(&profile->entries, (struct profile_entry){ .of = sample->of }));
		*number = profile->entries.nr;
	}
	weight_add(&profile->entries.items[*number - 1].weight, weight);
	weight_add(&event->matched, weight);
	event->cut_stacks += sample->cut;
	return NULL;
}

static struct error *count_batch(void *context, void *batch_state)
{
	struct pass *pass = context;
	struct batch *batch = batch_state;
	size_t frames_at = 0;

	vector_for_each(sample, &batch->samples) {
		TRY(number_place(pass, sample->location, &sample->of.place));
		if (sample->nr_frames)
			TRY(number_stack(pass, batch->frames.items + frames_at, sample));
		frames_at += sample->nr_frames;
		TRY(count_sample(pass, sample));
	}
	batch->samples.nr = batch->frames.nr = 0;
	return NULL;
}

/* "cycles" also names "cycles:P". */
static bool event_is_named(const struct recorded_event *event, const char *name)
{
	size_t length = strlen(name);

	return !strncasecmp(event->name, name, length) && strchr(":", event->name[length]);
}

static struct error *no_such_event(const struct profile *profile, const struct recording *recording)
{
	__cleanup_buffer struct buffer names = {};

	vector_for_each(event, &recording->events)
		buffer_printf(&names, "%s%s", names.size ? ", " : "", event->name);
	return error_new(ERROR_OTHER, "'%s' has no event '%s'; it has %s", recording->name,
			 profile->only_event ?: "", names.size ? buffer_string(&names) : "none");
}

/* An event joins the first of its name that no other event of this input has joined. */
static struct error *join_events(struct pass *pass, const struct recording *recording)
{
	struct profile *profile = pass->profile;
	size_t nr_earlier = profile->events.nr;
	__cleanup_free bool *joined = calloc(nr_earlier + 1, sizeof(*joined));

	if (!joined)
		return &error_no_memory;
	vector_for_each(event, &recording->events) {
		struct profile_event fresh = { .name = event->name, .attr = &event->attr };
		u32 n = 0;

		while (n < nr_earlier &&
		       (joined[n] || strcmp(profile->events.items[n].name, event->name)))
			n++;
		if (n < nr_earlier) {
			joined[n] = true;
		} else if (profile->only_event && !event_is_named(event, profile->only_event)) {
			n = EVENT_LEFT_OUT;
		} else {
			n = profile->events.nr;
			TRY(vector_append(&profile->events, fresh));
		}
		TRY(vector_append(&pass->events, n));
	}
	return NULL;
}

static void add_totals(struct pass *pass, const struct recording *recording)
{
	vector_for_each(recorded, &recording->events) {
		u32 n = pass->events.items[recorded->index];
		struct profile_event *event;

		if (n == EVENT_LEFT_OUT)
			continue;
		event = &pass->profile->events.items[n];
		weight_add(&event->all,
			   (struct weight){ recorded->span_samples, recorded->span_period });
		event->vector_samples += recorded->span_vector_samples;
		event->has_stacks |= event_has_stacks(recorded);
	}
}

struct error *profile_add(struct profile *profile, struct session *session)
{
	static const struct session_ops ops = {
		.batch_size = sizeof(struct batch),
		.sample = locate_sample,
		.consume = count_batch,
		.batch_deinit = batch_deinit,
	};
	__cleanup(pass_deinit) struct pass pass = {
		.profile = profile,
		.input = profile->inputs.nr,
		.arch = session_arch(session),
	};
	struct profile_input input = { session, session_recording(session) };
	struct error *err = vector_append(&profile->inputs, input);
	u32 first_place;

	if (err) {
		session_destroy(session);
		return err;
	}
	if (!profile->places.nr)
		TRY(places_init(profile));
	first_place = profile->places.nr;

	TRY(join_events(&pass, input.recording));
	if (!profile->events.nr)
		return no_such_event(profile, input.recording);
	TRY(session_run(session, &ops, &pass));
	add_totals(&pass, input.recording);
	return places_resolve(profile, first_place, &pass.stacks);
}

void profile_deinit(struct profile *profile)
{
	vector_for_each(input, &profile->inputs)
		session_destroy(input->session);
	vector_deinit(&profile->inputs);
	vector_deinit(&profile->events);
	vector_deinit(&profile->entries);
	vector_deinit(&profile->functions);
	vector_deinit(&profile->places);
	vector_deinit(&profile->stacks);
	vector_deinit(&profile->frames);
	intern_table_deinit(&profile->names);
	intern_table_deinit(&profile->function_keys);
}

struct error *profile_conclude(struct profile *profile)
{
	vector_for_each(input, &profile->inputs)
		TRY(session_conclude(input->session));
	return NULL;
}

u32 profile_main_event(const struct profile *profile)
{
	vector_for_each(event, &profile->events) {
		if (event->all.samples)
			return event - profile->events.items;
	}
	return 0;
}

u64 profile_lost_samples(const struct profile *profile)
{
	u64 lost = 0;

	vector_for_each(input, &profile->inputs)
		lost += input->recording->totals.lost;
	return lost;
}
