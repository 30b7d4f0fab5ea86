#include "lib/session/session.h"

#include "arch/arch.h"
#include "lib/base/cpus.h"
#include "lib/base/file_watch.h"
#include "lib/base/log.h"
#include "lib/base/pipeline.h"
#include "lib/data/sources.h"
#include "lib/session/worker.h"

enum {
	MAX_THREADS = 256,
	MAX_SKIPPED_SIZE = 4 << 20,
	/* Spare batches let the others go on while one waits for a binary to load. */
	SLOTS_PER_THREAD = 4,
};

struct error session_stop = { .kind = ERROR_OTHER, .message = "stopped" };

struct session {
	const struct session_options *options;
	unsigned int nr_threads;
	struct recording *recording;
	const struct arch *arch;
	struct batcher batcher;
	struct span_list times; /* the filter's, with its shares resolved */
	bool filtered_all;
};

struct slot {
	void *state;
	struct batch batch;
} __attribute__((aligned(CACHE_LINE)));

struct pass {
	struct session *session;
	struct task task;
	struct worker *workers;
	struct slot *slots;
	size_t nr_slots;
};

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
				    struct filter_range *ret)
{
	__cleanup(reader_destroy_p) struct reader *reader = NULL;
	struct record record;

	*ret = (struct filter_range){ session->recording->first_sample_time,
				      session->recording->last_sample_time };
	if (ret->first < ret->last)
		return NULL;
	if (!strcmp(path, "-") || reader_is_pipe(session->batcher.reader))
		return error_new(
			ERROR_USAGE,
			"--time cannot take percentages of a pipe; give seconds, or a file");
	*ret = (struct filter_range){ UINT64_MAX, 0 };
	TRY(reader_open(path, session->nr_threads, &reader));
	do {
		TRY(reader_next(reader, &record));
		if (record.header && record.header->type == PERF_RECORD_SAMPLE) {
			u64 time = event_record_time(record.event, record.header);

			*ret = (struct filter_range){ min(ret->first, time), max(ret->last, time) };
		}
	} while (record.header);
	return NULL;
}

static struct error *prepare_filter(struct session *session, const char *path)
{
	const struct filter *filter = &session->options->filter;
	struct filter_range span = {};

	TRY(filter_check(filter, session->recording));
	if (filter->time_shares.nr)
		TRY(find_time_span(session, path, &span));
	return filter_resolve_times(filter, span, &session->times);
}

struct error *session_open(const char *path, const struct session_options *options,
			   struct session **ret)
{
	__cleanup(session_destroy_p) struct session *session = calloc(1, sizeof(*session));
	struct recording *recording;
	struct batcher *batcher;
	struct sources *sources;
	struct cpus cpus;

	if (!session)
		return &error_no_memory;
	batcher = &session->batcher;
	session->options = options;
	cpus_init(&cpus);
	session->nr_threads = min(options->nr_threads ?: cpus_count(&cpus), MAX_THREADS);
	TRY(reader_open(path, session->nr_threads > 1 ? session->nr_threads : 0, &batcher->reader));
	recording = session->recording = reader_recording(batcher->reader);
	if (options->name) {
		free(recording->name);
		recording->name = strdup(options->name);
		if (!recording->name)
			return &error_no_memory;
	}
	sources = reader_sources(batcher->reader);
	session->arch = arch_by_name(recording->arch_name);
	TRY(machine_create(options->store, session->arch, recording->os_release,
			   &batcher->machine));
	if (options->att_syntax && session->arch->in_att_syntax)
		session->arch = session->arch->in_att_syntax();
	TRY(machine_set_archive(batcher->machine, take(sources->archive)));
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

const struct filter *session_filter(const struct session *session)
{
	return &session->options->filter;
}

const struct span_list *session_times(const struct session *session)
{
	return &session->times;
}

static struct error *fill_slot(void *context, size_t index, bool *ret_last)
{
	struct pass *pass = context;
	struct session *session = pass->session;
	struct slot *slot = &pass->slots[index];
	u64 done, total;

	if (session->options->is_cancelled && *session->options->is_cancelled)
		return error_new(ERROR_OTHER, "cancelled");
	if (session->options->progress) {
		reader_progress(session->batcher.reader, &done, &total);
		session->options->progress(done, total);
	}
	if (!slot->state && !(slot->state = allocate_apart(pass->task.ops->batch_size)))
		return &error_no_memory;
	*ret_last = reader_is_stale(session->batcher.reader);
	return *ret_last ? NULL : batcher_fill(&session->batcher, &slot->batch, ret_last);
}

static struct error *process_slot(void *context, size_t index, size_t worker)
{
	struct pass *pass = context;
	struct slot *slot = &pass->slots[index];
	/* A pipe may have kept the batch waiting for any time. */
	struct error *err = file_watch_poll(NULL) ?
				    NULL :
				    worker_process(&pass->workers[worker], &pass->task,
						   &slot->batch, slot->state);

	batch_clear(&slot->batch);
	return err;
}

static struct error *consume_slot(void *context, size_t index)
{
	struct pass *pass = context;
	void *state = pass->slots[index].state;

	if (pass->task.ops->streams && reader_is_stale(pass->session->batcher.reader))
		return &session_stop;
	return pass->task.ops->consume && state ?
		       pass->task.ops->consume(pass->task.context, state) :
		       NULL;
}

static void discard_error(struct error *err)
{
	if (err != &session_stop)
		error_destroy(err);
}

static struct error *merge_workers(struct pass *pass)
{
	struct session *session = pass->session;
	bool passed_any = false;

	for (struct worker *worker = pass->workers; worker < pass->workers + session->nr_threads;
	     worker++) {
		if (!worker_has_begun(worker))
			continue;
		worker_add_totals(worker, session->recording);
		oddity_add(&reader_stats(session->batcher.reader)->malformed, worker->malformed);
		passed_any |= worker->passed_any;
		if (pass->task.ops->merge)
			TRY(pass->task.ops->merge(pass->task.context, worker->state));
	}
	session->filtered_all = session->recording->totals.samples && !passed_any;
	return NULL;
}

static void pass_deinit(struct pass *pass)
{
	for (size_t i = 0; pass->workers && i < pass->session->nr_threads; i++)
		worker_deinit(&pass->workers[i], &pass->task);
	for (size_t i = 0; pass->slots && i < pass->nr_slots; i++) {
		struct slot *slot = &pass->slots[i];

		if (slot->state && pass->task.ops->batch_deinit)
			pass->task.ops->batch_deinit(slot->state);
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
		.task = { .ops = ops,
			  .context = context,
			  .recording = session->recording,
			  .arch = session->arch,
			  .machine = session->batcher.machine,
			  .filter = filter_is_empty(&options->filter) ? NULL : &options->filter,
			  .times = &session->times },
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
	/* The rest of the file may tell of lost samples, but that is not worth a wait. */
	if (err == &session_stop)
		err = reader_is_pipe(session->batcher.reader) ||
				      reader_is_stale(session->batcher.reader) ?
			      NULL :
			      reader_skip(session->batcher.reader, MAX_SKIPPED_SIZE);
	if (options->progress)
		options->progress(UINT64_MAX, UINT64_MAX);
	return err ?: merge_workers(&pass);
}

struct error *session_check_archivable(const struct session *session)
{
	const char *name = session->recording->name;

	if (reader_is_pipe(session->batcher.reader))
		return error_new(ERROR_USAGE,
				 "cannot archive '%s', a pipe; save it to a file first", name);
	if (reader_sources(session->batcher.reader)->are_archived)
		return error_new(ERROR_USAGE, "'%s' is an archive already", name);
	return NULL;
}

struct error *session_archive_recording(const struct session *session, struct bundle_writer *writer)
{
	return sources_archive(reader_sources(session->batcher.reader), writer);
}

struct error *session_finish(struct session *session)
{
	reader_close(session->batcher.reader);
	return machine_finish(session->batcher.machine);
}

static void warn_of_filters(const struct session *session)
{
	const struct filter *filter = &session->options->filter;
	const struct recording *recording = session->recording;
	const struct filter_range span = { recording->totals.first_time,
					   recording->totals.last_time };
	__cleanup_buffer struct buffer advice = {};
	u64 in_span = 0;

	vector_for_each(event, &recording->events)
		in_span += event->span_samples;
	if (!in_span && filter->times.nr) {
		buffer_add_string(&advice, ": ");
		filter_advise_on_times(filter, span, &advice);
	}
	log_warning("no sample of '%s' passes the filters%s", recording->name,
		    buffer_string(&advice));
}

struct error *session_conclude(struct session *session)
{
	reader_warn(session->batcher.reader);
	if (session->filtered_all)
		warn_of_filters(session);
	vector_for_each(pattern, &session->options->filter.symbols) {
		if (pattern->hint)
			log_error(LOG_LEVEL_WARNING, symbol_pattern_failure(pattern));
	}
	return machine_conclude(session->batcher.machine);
}
