/* The session's parallel part: from a batch to the command's callbacks. */
#pragma once

#include "arch/arch.h"
#include "lib/session/batch.h"
#include "lib/session/session.h"

enum {
	CACHE_LINE = 64
};

/* What all workers share, and none changes. */
struct task {
	const struct session_ops *ops;
	void *context;
	const struct recording *recording;
	const struct arch *arch;
	struct machine *machine;
	const struct filter *filter; /* NULL if it is empty */
	const struct span_list *times;
};

struct event_sums {
	u64 samples;
	u64 period;
	u64 vector_samples;
	u64 user_samples;
	u64 user_period;
};

/* All zeros is a worker that has not begun. */
struct worker {
	void *state; /* the command's */
	struct resolver *resolver;
	struct event_sums (*sums)[2]; /* for each event: outside and inside the span */
	u64 first_time;
	u64 last_time;
	bool passed_any;
	struct oddity malformed;
} __attribute__((aligned(CACHE_LINE)));

void worker_deinit(struct worker *worker, const struct task *task);

__must_check struct error *worker_process(struct worker *worker, const struct task *task,
					  const struct batch *batch, void *batch_state);

static inline bool worker_has_begun(const struct worker *worker)
{
	return worker->resolver;
}

void worker_add_totals(const struct worker *worker, struct recording *recording);

/* Zeroed memory that shares no cache line with what another thread writes; or NULL. */
void *allocate_apart(size_t size);
