#include "lib/analysis/explore/study.h"

#include "lib/base/file_watch.h"

enum {
	MAX_SIZE_OF_SAMPLES = 96 << 20
};

/* The reading of one input, for a listing or for samples. */
struct study_pass {
	struct study *study;
	struct session *session;
	const struct recorded_event *event; /* the zoom's in this input, or NULL */
	struct recorded_event sum;	    /* stands for that in all inputs */
};

struct kept_samples {
	VECTOR(struct kept_sample *);
};

bool topics_equal(const struct topic *a, const struct topic *b)
{
	return a->kind == b->kind && zooms_equal(&a->zoom, &b->zoom) &&
	       a->function == b->function && a->address == b->address;
}

void study_destroy(struct study *study)
{
	if (!study)
		return;
	error_destroy(study->failure);
	profile_deinit(&study->judged);
	annotations_deinit(&study->listing);
	vector_for_each(sample, &study->samples)
		free(*sample);
	vector_deinit(&study->samples);
	annotator_deinit(&study->annotator);
	disassembler_deinit(&study->disassembler);
	vector_for_each(session, &study->sessions)
		session_destroy(*session);
	vector_deinit(&study->sessions);
	free(study);
}

/* A thread or a binary that can be zoomed to has passed the user's lists, so it replaces them. */
static void narrow_filter(struct study *study, const struct subject *subject)
{
	struct filter *filter = &study->options.filter;
	struct zoom *zoom = &study->topic.zoom;

	study->tid = (struct filter_range){ zoom->tid, zoom->tid };
	if (zoom->has_tid)
		filter->tids = (struct range_list){ { &study->tid, 1, 1 } };
	if (zoom->dso)
		filter->dsos = (struct name_list){ { (char **)&zoom->dso, 1, 1 } };
	filter->elapsed = zoom->span;
	/* A file that is still being written has more by now. */
	if (!zoom->span.last)
		filter->elapsed.last = subject_duration(subject);
}

static struct error *judge(struct study *study, const struct subject *subject)
{
	study->judged = (struct profile){ .details = DETAIL_FINDINGS,
					  .only_event = subject->profile.only_event,
					  .ignore = subject->profile.ignore };
	vector_for_each(input, &subject->inputs) {
		struct session *session;

		TRY(subject_open(input, &study->options, &session));
		TRY(profile_add(&study->judged, session));
	}
	return profile_finish(&study->judged);
}

static bool is_on_topic(const struct study_pass *pass, const struct session_sample *at)
{
	return at->event == pass->event &&
	       function_mark_at(at->location) == pass->study->topic.function;
}

static struct error *annotate_sample(void *context, void *annotator, void *batch __maybe_unused,
				     const struct session_sample *at)
{
	struct study_pass *pass = context;
	struct session_sample renumbered;

	if (!is_on_topic(pass, at))
		return NULL;
	renumbered = *at;
	renumbered.event = &pass->sum;
	return annotator_add(annotator, &pass->study->disassembler, &renumbered);
}

static struct error *merge_annotator(void *context, void *annotator)
{
	return annotator_merge(&((struct study_pass *)context)->study->annotator, annotator);
}

static void deinit_annotator(void *annotator)
{
	annotator_deinit(annotator);
}

static bool is_at_address(struct study *study, const struct session_sample *at)
{
	if (study->topic.address != ANY_VECTOR_WORK)
		return at->location->address == study->topic.address;
	return work_at(&study->disassembler, at->location, &at->sample).width;
}

static struct error *keep_sample(void *context, void *worker __maybe_unused, void *batch,
				 const struct session_sample *at)
{
	struct study_pass *pass = context;
	struct kept_samples *kept = batch;

	if (!sample_has_vectors(&at->sample) || !is_on_topic(pass, at) ||
	    !is_at_address(pass->study, at))
		return NULL;
	TRY(vector_append(kept, NULL));
	return kept_sample_create(pass->session, at, vector_last(kept));
}

static struct error *take_kept_samples(void *context, void *batch)
{
	struct study *study = ((struct study_pass *)context)->study;
	struct kept_samples *kept = batch;

	vector_for_each(sample, kept) {
		/* A worker that has failed leaves a gap, and its error ends the pass. */
		if (!*sample)
			break;
		study->size_of_samples += (*sample)->size;
		study->has_more_samples = study->size_of_samples > MAX_SIZE_OF_SAMPLES;
		if (study->has_more_samples)
			return &session_stop;
		TRY(vector_append(&study->samples, *sample));
		*sample = NULL;
	}
	kept->nr = 0;
	return NULL;
}

static void deinit_kept_samples(void *batch)
{
	struct kept_samples *kept = batch;

	vector_for_each(sample, kept)
		free(*sample);
	vector_deinit(kept);
}

static const struct session_ops listing_ops = {
	.worker_size = sizeof(struct annotator),
	.sample = annotate_sample,
	.merge = merge_annotator,
	.worker_deinit = deinit_annotator,
};

static const struct session_ops samples_ops = {
	.batch_size = sizeof(struct kept_samples),
	.sample = keep_sample,
	.consume = take_kept_samples,
	.batch_deinit = deinit_kept_samples,
};

static struct error *read_input(struct study_pass *pass, const struct held_input *input,
				const struct session_ops *ops)
{
	struct study *study = pass->study;

	TRY(vector_append(&study->sessions, NULL));
	TRY(subject_open(input, &study->options, vector_last(&study->sessions)));
	pass->session = *vector_last(&study->sessions);
	pass->event = NULL;
	vector_for_each(event, &session_recording(pass->session)->events) {
		if (!pass->event && !strcmp(event->name, pass->sum.name))
			pass->event = event;
	}
	if (!pass->event)
		return session_finish(pass->session);
	study->disassembler.arch = session_arch(pass->session);
	TRY(session_run(pass->session, ops, pass));
	pass->sum.span_samples += pass->event->span_samples;
	pass->sum.span_period += pass->event->span_period;
	return session_finish(pass->session);
}

static struct error *read_function(struct study *study, const struct subject *subject)
{
	const struct profile_event *event = &subject->profile.events.items[study->topic.zoom.event];
	struct study_pass pass = { study,
				   .sum = { .attr = *event->attr, .name = (char *)event->name } };
	const bool is_listing = study->topic.kind == STUDY_LISTING;

	vector_for_each(input, &subject->inputs) {
		if (!study->has_more_samples)
			TRY(read_input(&pass, input, is_listing ? &listing_ops : &samples_ops));
	}
	if (!is_listing)
		return NULL;
	TRY(annotator_conclude(&study->annotator, &pass.sum, 0, 1, &study->listing));
	vector_for_each(function, &study->listing)
		TRY(annotated_function_survey(function, &study->annotator, &pass.sum));
	return NULL;
}

struct study *study_run(const struct subject *subject, const struct topic *topic)
{
	struct study *study = calloc(1, sizeof(*study));
	const char *changed;

	if (!study)
		return NULL;
	study->topic = *topic;
	study->options = subject->options;
	narrow_filter(study, subject);
	study->failure = topic->kind == STUDY_FINDINGS ? judge(study, subject) :
							 read_function(study, subject);
	changed = file_watch_changed();
	if (changed) {
		error_destroy(study->failure);
		study->failure =
			error_new(ERROR_OTHER, "'%s' has been truncated or overwritten", changed);
	}
	return study;
}
