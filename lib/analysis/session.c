#include "lib/analysis/session.h"

#include "arch/arch.h"
#include "lib/analysis/batch.h"
#include "lib/base/log.h"
#include "lib/base/pipeline.h"

enum {
	MAX_THREADS = 256,
	/* Spare batches let the others go on while one waits for a binary to load. */
	SLOTS_PER_THREAD = 4,
	CACHE_LINE = 64,
};

struct error session_stop = { .kind = ERROR_OTHER, .message = "stopped" };

struct session {
	const struct session_options *options;
	unsigned int nr_threads;
	struct recording *recording;
	const struct arch *arch;
	struct batcher batcher;
	struct range_list times; /* the filter's, with its shares resolved */
	bool filtered_all;
};

struct event_sums {
	u64 samples;
	u64 period;
	u64 vector_samples;
};

struct worker {
	void *state;
	struct resolver *resolver;
	struct event_sums (*sums)[2]; /* for each event: outside and inside the span */
	u64 first_time;
	u64 last_time;
	bool passed_any;
	struct oddity malformed;
} __attribute__((aligned(CACHE_LINE)));

struct slot {
	void *state;
	struct batch batch;
} __attribute__((aligned(CACHE_LINE)));

struct pass {
	struct session *session;
	const struct session_ops *ops;
	void *context;
	bool filtered;
	struct worker *workers;
	struct slot *slots;
	size_t nr_slots;
};

/* What different threads write must not share a cache line. */
static void *allocate_apart(size_t size)
{
	size_t padded = ALIGN(size + 1, CACHE_LINE);
	void *memory = aligned_alloc(CACHE_LINE, padded);

	return memory ? memset(memory, 0, padded) : NULL;
}

static struct error *add_build_ids(struct machine *machine, const struct buffer *entries)
{
	for (size_t at = 0; at < entries->size;) {
		const struct record_header *entry = (const void *)(entries->data + at);
		struct error *err = machine_add_build_id(machine, entry);

		if (err && err->kind != ERROR_FORMAT)
			return err;
		log_error(LOG_LEVEL_VERBOSE, err);
		at += entry->size;
	}
	return NULL;
}

/* Reads the whole file once more if its header does not say. */
static struct error *find_time_span(const struct session *session, const char *path,
				    struct range *ret)
{
	__cleanup(reader_destroy_p) struct reader *reader = NULL;
	struct record record;

	*ret = (struct range){ session->recording->first_sample_time,
			       session->recording->last_sample_time };
	if (ret->first < ret->last)
		return NULL;
	if (!strcmp(path, "-") || reader_is_pipe(session->batcher.reader))
		return error_new(
			ERROR_USAGE,
			"--time cannot take percentages of a pipe; give seconds, or a file");
	*ret = (struct range){ UINT64_MAX, 0 };
	TRY(reader_open(path, session->nr_threads, &reader));
	do {
		TRY(reader_next(reader, &record));
		if (record.header && record.header->type == PERF_RECORD_SAMPLE)
			*ret = (struct range){ min(ret->first, record.time),
					       max(ret->last, record.time) };
	} while (record.header);
	return NULL;
}

static struct error *prepare_filter(struct session *session, const char *path)
{
	const struct filter *filter = &session->options->filter;
	struct range span = {};

	TRY(filter_check(filter, session->recording));
	if (filter->time_shares.nr)
		TRY(find_time_span(session, path, &span));
	return filter_resolve_times(filter, span, &session->times);
}

struct error *session_open(const char *path, const struct session_options *options,
			   struct session **ret)
{
	__cleanup(session_destroy_p) struct session *session = calloc(1, sizeof(*session));
	u64 nr_threads = options->nr_threads ?: count_usable_cpus();
	struct recording *recording;
	struct batcher *batcher;

	if (!session)
		return &error_no_memory;
	batcher = &session->batcher;
	session->options = options;
	session->nr_threads = min(nr_threads, MAX_THREADS);
	TRY(reader_open(path, nr_threads > 1 ? session->nr_threads : 0, &batcher->reader));
	recording = session->recording = reader_recording(batcher->reader);
	session->arch = recording->arch_name ? arch_by_name(recording->arch_name) : &arch_host;
	TRY(machine_create(&options->symbols, &batcher->machine));
	TRY(machine_set_system(batcher->machine, session->arch, recording->os_release));
	TRY(add_build_ids(batcher->machine, &recording->build_ids));
	TRY(prepare_filter(session, path));
	*ret = take(session);
	return NULL;
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	vector_deinit(&session->times);
	batcher_deinit(&session->batcher);
	machine_destroy(session->batcher.machine);
	reader_destroy(session->batcher.reader);
	free(session);
}

const struct recording *session_recording(const struct session *session)
{
	return session->recording;
}

struct machine *session_machine(const struct session *session)
{
	return session->batcher.machine;
}

const struct arch *session_arch(const struct session *session)
{
	return session->arch;
}

static struct error *fill_slot(void *context, size_t index, bool *ret_last)
{
	struct pass *pass = context;
	struct session *session = pass->session;
	struct slot *slot = &pass->slots[index];
	u64 done, total;

	if (session->options->progress) {
		reader_progress(session->batcher.reader, &done, &total);
		session->options->progress(done, total);
	}
	if (!slot->state && !(slot->state = allocate_apart(pass->ops->batch_size)))
		return &error_no_memory;
	return batcher_fill(&session->batcher, &slot->batch, ret_last);
}

static struct error *start_worker(struct pass *pass, struct worker *worker)
{
	worker->first_time = UINT64_MAX;
	worker->state = worker->state ?: allocate_apart(pass->ops->worker_size);
	worker->sums =
		worker->sums ?:
			allocate_apart(pass->session->recording->events.nr * sizeof(*worker->sums));
	if (!worker->state || !worker->sums)
		return &error_no_memory;
	return resolver_create(pass->session->batcher.machine, &worker->resolver);
}

static void count_sample(struct worker *worker, const struct session_sample *item, bool in_span)
{
	struct event_sums *sums = &worker->sums[item->event->index][in_span];

	sums->samples++;
	sums->period += item->sample.period;
	sums->vector_samples += sample_has_vectors(&item->sample);
	worker->first_time = min(worker->first_time, item->sample.time);
	worker->last_time = max(worker->last_time, item->sample.time);
}

static struct error *process_entry(struct pass *pass, struct worker *worker, void *batch,
				   const struct batch_entry *entry)
{
	const struct session *session = pass->session;
	const struct filter *filter = &session->options->filter;
	const struct event_attr *attr = &entry->sampled_event->attr;
	bool is_sample = entry->header->type == PERF_RECORD_SAMPLE;
	struct session_sample item;
	struct error *err;
	bool in_span;

	err = is_sample ? sample_parse(attr, entry->header, session->recording->format_version,
				       &item.sample) :
			  sample_parse_id(attr, entry->header, &item.sample);
	if (err) {
		oddity_add(&worker->malformed,
			   (struct oddity){ 1, chunk_offset_of(entry->chunk, entry->header) });
		error_destroy(err);
		return NULL;
	}
	item.event = entry->event;
	item.thread = entry->thread;
	item.resolver = worker->resolver;
	item.location = NULL;
	if (entry->member_period)
		item.sample.period = entry->member_period;
	in_span = !pass->filtered || filter_passes_span(filter, &session->times, &item.sample);
	if (is_sample)
		count_sample(worker, &item, in_span);
	if (!in_span || (pass->filtered && !filter_passes_thread(filter, item.thread)))
		return NULL;
	if (!is_sample)
		return pass->ops->record(pass->context, worker->state, batch, entry->header, &item);

	item.location = resolver_locate(worker->resolver, item.thread, &item.sample);
	if (pass->filtered && !filter_passes_location(filter, item.location))
		return NULL;
	worker->passed_any = true;
	return pass->ops->sample ? pass->ops->sample(pass->context, worker->state, batch, &item) :
				   NULL;
}

static struct error *process_slot(void *context, size_t index, size_t worker_index)
{
	struct pass *pass = context;
	struct worker *worker = &pass->workers[worker_index];
	struct slot *slot = &pass->slots[index];
	struct error *err = worker->resolver ? NULL : start_worker(pass, worker);

	for (size_t i = 0; !err && i < slot->batch.entries.nr; i++)
		err = process_entry(pass, worker, slot->state, &slot->batch.entries.items[i]);
	batch_clear(&slot->batch);
	return err;
}

static struct error *consume_slot(void *context, size_t index)
{
	struct pass *pass = context;
	void *state = pass->slots[index].state;

	return pass->ops->consume && state ? pass->ops->consume(pass->context, state) : NULL;
}

static void discard_error(struct error *err)
{
	if (err != &session_stop)
		error_destroy(err);
}

static void add_totals(struct session *session, const struct worker *worker)
{
	struct recording_totals *totals = &session->recording->totals;

	if (worker->first_time <= worker->last_time &&
	    (!totals->samples || worker->first_time < totals->first_time))
		totals->first_time = worker->first_time;
	totals->last_time = max(totals->last_time, worker->last_time);
	vector_for_each(event, &session->recording->events) {
		struct event_sums all = worker->sums[event->index][false];
		const struct event_sums *span = &worker->sums[event->index][true];

		all.samples += span->samples;
		all.vector_samples += span->vector_samples;
		event->samples += all.samples;
		event->period += all.period + span->period;
		event->vector_samples += all.vector_samples;
		event->span_samples += span->samples;
		event->span_period += span->period;
		event->span_vector_samples += span->vector_samples;
		totals->samples += all.samples;
		totals->vector_samples += all.vector_samples;
	}
	oddity_add(&reader_tally(session->batcher.reader)->malformed, worker->malformed);
}

static struct error *merge_workers(struct pass *pass)
{
	struct session *session = pass->session;
	bool passed_any = false;

	for (struct worker *worker = pass->workers; worker < pass->workers + session->nr_threads;
	     worker++) {
		if (!worker->resolver)
			continue;
		add_totals(session, worker);
		passed_any |= worker->passed_any;
		if (pass->ops->merge)
			TRY(pass->ops->merge(pass->context, worker->state));
	}
	session->filtered_all = session->recording->totals.samples && !passed_any;
	return NULL;
}

static void pass_deinit(struct pass *pass)
{
	for (size_t i = 0; pass->workers && i < pass->session->nr_threads; i++) {
		struct worker *worker = &pass->workers[i];

		if (worker->state && pass->ops->worker_deinit)
			pass->ops->worker_deinit(worker->state);
		resolver_destroy(worker->resolver);
		free(worker->state);
		free(worker->sums);
	}
	for (size_t i = 0; pass->slots && i < pass->nr_slots; i++) {
		struct slot *slot = &pass->slots[i];

		if (slot->state && pass->ops->batch_deinit)
			pass->ops->batch_deinit(slot->state);
		batch_deinit(&slot->batch);
		free(slot->state);
	}
	free(pass->workers);
	free(pass->slots);
}

struct error *session_run(struct session *session, const struct session_ops *ops, void *context)
{
	static const struct pipeline_ops stages = { fill_slot, process_slot, consume_slot,
						    discard_error };
	const struct session_options *options = session->options;
	__cleanup(pass_deinit) struct pass pass = {
		.session = session,
		.ops = ops,
		.context = context,
		.filtered = !filter_is_empty(&options->filter),
		.nr_slots = SLOTS_PER_THREAD * session->nr_threads,
	};
	struct error *err;

	pass.workers = allocate_apart(session->nr_threads * sizeof(*pass.workers));
	pass.slots = allocate_apart(pass.nr_slots * sizeof(*pass.slots));
	if (!pass.workers || !pass.slots)
		return &error_no_memory;
	session->batcher.wants_records = ops->record;
	session->batcher.wants_symbols = !ops->no_symbols || options->filter.symbols.nr;
	err = pipeline_run(&stages, &pass, pass.nr_slots, session->nr_threads);
	/* The rest of the file may tell of lost samples. */
	if (err == &session_stop)
		err = reader_is_pipe(session->batcher.reader) ?
			      NULL :
			      reader_skip_rest(session->batcher.reader);
	if (options->progress)
		options->progress(UINT64_MAX, UINT64_MAX);
	return err ?: merge_workers(&pass);
}

struct error *session_conclude(struct session *session)
{
	reader_warn(session->batcher.reader);
	if (session->filtered_all)
		log_warning("no sample of '%s' passes the filters", session->recording->name);
	return machine_conclude(session->batcher.machine);
}
