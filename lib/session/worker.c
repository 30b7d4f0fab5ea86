/*
 * Most of a sample's cost is waiting for memory: one miss in the resolver's
 * cache, one on the location, more in the command's tables. So samples go
 * through each step in a small group, whose misses overlap.
 */
#include "lib/session/worker.h"

#include "lib/data/sample_codec.h"

enum {
	GROUP_SIZE = 16,
	USUAL_NR_GPRS = 16,
};

struct group {
	size_t nr;
	const struct record_header *others[GROUP_SIZE]; /* NULL for a sample */
	struct session_sample items[GROUP_SIZE];
};

void *allocate_apart(size_t size)
{
	size_t padded = ALIGN(size + 1, CACHE_LINE);
	void *memory = aligned_alloc(CACHE_LINE, padded);

	return memory ? memset(memory, 0, padded) : NULL;
}

static struct error *worker_begin(struct worker *worker, const struct task *task)
{
	worker->first_time = UINT64_MAX;
	worker->state = worker->state ?: allocate_apart(task->ops->worker_size);
	worker->sums =
		worker->sums ?: allocate_apart(task->recording->events.nr * sizeof(*worker->sums));
	if (!worker->state || !worker->sums)
		return &error_no_memory;
	return resolver_create(task->machine, &worker->resolver);
}

void worker_deinit(struct worker *worker, const struct task *task)
{
	if (worker->state && task->ops->worker_deinit)
		task->ops->worker_deinit(worker->state);
	resolver_destroy(worker->resolver);
	free(worker->state);
	free(worker->sums);
}

static void count_sample(struct worker *worker, const struct session_sample *item, bool in_span)
{
	struct event_sums *sums = &worker->sums[item->event->index][in_span];

	sums->samples++;
	sums->period += item->sample.period;
	sums->vector_samples += sample_has_vectors(&item->sample);
	if (sample_in_user_mode(&item->sample)) {
		sums->user_samples++;
		sums->user_period += item->sample.period;
	}
	worker->first_time = min(worker->first_time, item->sample.time);
	worker->last_time = max(worker->last_time, item->sample.time);
}

/* Adds the entry to @group, unless it is damaged or the filters that need no location drop it. */
static void parse_entry(struct worker *worker, const struct task *task, u64 first_time,
			const struct batch_entry *entry, struct group *group)
{
	const struct event_attr *attr = &entry->sampled_event->attr;
	bool is_sample = entry->header->type == PERF_RECORD_SAMPLE;
	struct session_sample *item = &group->items[group->nr];
	struct error *err;
	bool in_span;

	err = is_sample ? sample_parse(attr, entry->header, task->recording->format_version,
				       &item->sample) :
			  sample_parse_id(attr, entry->header, &item->sample);
	if (err) {
		oddity_add(&worker->malformed,
			   (struct oddity){ 1, chunk_offset_of(entry->chunk, entry->header) });
		error_destroy(err);
		return;
	}
	arch_unpack_sample(task->arch, &item->sample);
	item->source = entry;
	item->event = entry->event;
	item->thread = entry->thread;
	item->resolver = worker->resolver;
	item->location = NULL;
	if (entry->member_period)
		item->sample.period = entry->member_period;
	in_span = !task->filter ||
		  filter_passes_span(task->filter, task->times, first_time, &item->sample);
	if (is_sample)
		count_sample(worker, item, in_span);
	/* Where a file changes, a sample can turn into something else. */
	if (!is_sample && !task->ops->record)
		return;
	if (!in_span || (task->filter && !filter_passes_thread(task->filter, item->thread)))
		return;
	resolver_prefetch(worker->resolver, item->sample.ip);
	/* Unwinding starts from these. */
	if (item->sample.user_stack.size)
		prefetch_object(
			(const unaligned_u64(*)[USUAL_NR_GPRS])item->sample.user_regs.values);
	group->others[group->nr++] = is_sample ? NULL : entry->header;
}

static void locate_group(struct worker *worker, const struct task *task, struct group *group)
{
	for (size_t i = 0; i < group->nr; i++) {
		struct session_sample *item = &group->items[i];

		if (group->others[i])
			continue;
		item->location = resolver_locate(worker->resolver, item->thread, &item->sample);
		__builtin_prefetch(&item->location->id);
		__builtin_prefetch(&item->location->symbol);
	}
	for (size_t i = 0; task->ops->prefetch && i < group->nr; i++) {
		if (!group->others[i])
			task->ops->prefetch(task->context, worker->state, &group->items[i]);
	}
}

static struct error *deliver_group(struct worker *worker, const struct task *task,
				   const struct group *group, void *batch_state)
{
	const struct session_ops *ops = task->ops;

	for (size_t i = 0; i < group->nr; i++) {
		const struct session_sample *item = &group->items[i];

		if (group->others[i]) {
			TRY(ops->record(task->context, worker->state, batch_state, group->others[i],
					item));
		} else if (!task->filter || filter_passes_location(task->filter, item->location)) {
			worker->passed_any = true;
			if (ops->sample)
				TRY(ops->sample(task->context, worker->state, batch_state, item));
		}
	}
	return NULL;
}

struct error *worker_process(struct worker *worker, const struct task *task,
			     const struct batch *batch, void *batch_state)
{
	const struct batch_entry *entries = batch->entries.items;
	size_t nr = batch->entries.nr;

	if (!worker_has_begun(worker))
		TRY(worker_begin(worker, task));
	for (size_t i = 0; i < nr;) {
		struct group group;

		for (group.nr = 0; i < nr && group.nr < GROUP_SIZE; i++) {
			__builtin_prefetch(entries[min(i + GROUP_SIZE / 2, nr - 1)].header);
			parse_entry(worker, task, batch->first_time, &entries[i], &group);
		}
		locate_group(worker, task, &group);
		TRY(deliver_group(worker, task, &group, batch_state));
	}
	return NULL;
}

void worker_add_totals(const struct worker *worker, struct recording *recording)
{
	struct recording_totals *totals = &recording->totals;

	if (worker->first_time <= worker->last_time &&
	    (!totals->samples || worker->first_time < totals->first_time))
		totals->first_time = worker->first_time;
	totals->last_time = max(totals->last_time, worker->last_time);
	vector_for_each(event, &recording->events) {
		const struct event_sums *rest = &worker->sums[event->index][false];
		const struct event_sums *span = &worker->sums[event->index][true];

		event->span_samples += span->samples;
		event->span_period += span->period;
		event->span_vector_samples += span->vector_samples;
		event->span_user_samples += span->user_samples;
		event->span_user_period += span->user_period;
		event->samples += span->samples + rest->samples;
		event->period += span->period + rest->period;
		event->vector_samples += span->vector_samples + rest->vector_samples;
		totals->samples += span->samples + rest->samples;
		totals->vector_samples += span->vector_samples + rest->vector_samples;
	}
}
