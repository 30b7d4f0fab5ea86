#include "lib/base/pipeline.h"

#include "lib/base/cleanup.h"
#include "lib/base/cpus.h"

/*
 * A scheduler that packs threads onto few CPUs takes a tenth of a second to
 * spread them, which is longer than most runs. So each worker begins bound to
 * a CPU of its own, and is left to the scheduler after this many steps.
 */
enum {
	BOUND_STEPS = 512
};

struct pipeline_slot {
	bool processed;
	bool last;
	struct error *err;
};

struct pipeline_worker {
	struct pipeline *pipeline;
	pthread_t thread;
};

struct pipeline {
	const struct pipeline_ops *ops;
	void *context;
	struct pipeline_slot *slots;
	size_t nr_slots;
	struct pipeline_worker *workers;
	size_t max_workers;
	struct cpus cpus;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t nr_workers;
	size_t nr_idle;
	u64 nr_filled;
	u64 nr_consumed;
	bool filling; /* stays set after the last slot */
	bool consuming;
	bool finished;
	struct error *err;
};

static void *work(void *argument);

/* A later stage fails on what came before the point where an earlier one failed. */
static void fail_slot(struct pipeline *pipeline, struct pipeline_slot *slot, struct error *err)
{
	if (!err)
		return;
	if (slot->err)
		pipeline->ops->discard(slot->err);
	slot->err = err;
	slot->last = true;
}

static void call_for_help(struct pipeline *pipeline)
{
	struct pipeline_worker *worker = &pipeline->workers[pipeline->nr_workers];

	if (pipeline->nr_idle) {
		pthread_cond_signal(&pipeline->changed);
	} else if (pipeline->nr_workers < pipeline->max_workers && !pipeline->finished) {
		worker->pipeline = pipeline;
		if (pthread_create(&worker->thread, NULL, work, worker)) {
			pipeline->max_workers = pipeline->nr_workers;
			return;
		}
		cpus_bind(&pipeline->cpus, worker->thread, pipeline->nr_workers++);
		if (pipeline->nr_workers == 2)
			cpus_bind(&pipeline->cpus, pthread_self(), 0);
	}
}

static void fill_and_process(struct pipeline *pipeline, size_t worker)
{
	size_t index = pipeline->nr_filled++ % pipeline->nr_slots;
	struct pipeline_slot *slot = &pipeline->slots[index];

	pipeline->filling = true;
	pthread_mutex_unlock(&pipeline->lock);
	fail_slot(pipeline, slot, pipeline->ops->fill(pipeline->context, index, &slot->last));

	pthread_mutex_lock(&pipeline->lock);
	pipeline->filling = slot->last;
	if (!slot->last)
		call_for_help(pipeline);
	pthread_mutex_unlock(&pipeline->lock);

	fail_slot(pipeline, slot, pipeline->ops->process(pipeline->context, index, worker));
	pthread_mutex_lock(&pipeline->lock);
	slot->processed = true;
}

static void consume(struct pipeline *pipeline, size_t index)
{
	struct pipeline_slot *slot = &pipeline->slots[index];

	pipeline->consuming = true;
	pthread_mutex_unlock(&pipeline->lock);
	fail_slot(pipeline, slot, pipeline->ops->consume(pipeline->context, index));

	pthread_mutex_lock(&pipeline->lock);
	pipeline->consuming = slot->processed = false;
	pipeline->nr_consumed++;
	if (slot->last) {
		pipeline->finished = true;
		pipeline->err = take(slot->err);
		pthread_cond_broadcast(&pipeline->changed);
	} else if (!pipeline->filling) {
		pthread_cond_signal(&pipeline->changed);
	}
}

static void *work(void *argument)
{
	struct pipeline_worker *worker = argument;
	struct pipeline *pipeline = worker->pipeline;

	pthread_mutex_lock(&pipeline->lock);
	for (u64 step = 0; !pipeline->finished; step++) {
		size_t oldest = pipeline->nr_consumed % pipeline->nr_slots;

		if (step == BOUND_STEPS)
			cpus_release(&pipeline->cpus);
		if (!pipeline->consuming && pipeline->slots[oldest].processed) {
			consume(pipeline, oldest);
		} else if (!pipeline->filling &&
			   pipeline->nr_filled - pipeline->nr_consumed < pipeline->nr_slots) {
			fill_and_process(pipeline, worker - pipeline->workers);
		} else {
			pipeline->nr_idle++;
			pthread_cond_wait(&pipeline->changed, &pipeline->lock);
			pipeline->nr_idle--;
		}
	}
	pthread_mutex_unlock(&pipeline->lock);
	return NULL;
}

struct error *pipeline_run(const struct pipeline_ops *ops, void *context, size_t nr_slots,
			   size_t nr_workers)
{
	__cleanup_free struct pipeline_slot *slots = calloc(nr_slots, sizeof(*slots));
	__cleanup_free struct pipeline_worker *workers = calloc(nr_workers, sizeof(*workers));
	struct pipeline pipeline = {
		.ops = ops,
		.context = context,
		.slots = slots,
		.nr_slots = nr_slots,
		.workers = workers,
		.max_workers = nr_workers,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.nr_workers = 1,
	};

	if (!slots || !workers)
		return &error_no_memory;
	workers[0].pipeline = &pipeline;
	cpus_init(&pipeline.cpus);
	work(&workers[0]);
	cpus_release(&pipeline.cpus);
	for (size_t i = 1; i < pipeline.nr_workers; i++)
		pthread_join(workers[i].thread, NULL);
	for (size_t i = 0; i < nr_slots; i++) {
		if (slots[i].err)
			ops->discard(slots[i].err);
	}
	return pipeline.err;
}
