/* A worker's part in making a profile: where samples are, and what they show. */
#pragma once

#include "lib/analysis/findings/collect.h"
#include "lib/analysis/profile/finding_moments.h"
#include "lib/analysis/profile/profile_events.h"

/* A location with its id, which spares the counting a cache miss for each frame. */
struct location_ref {
	const struct location *location;
	u32 id;
};

struct classified_stack {
	u32 nr_frames;
	bool cut;
};

/* Samples of one class, whose place and stack have no numbers yet. */
struct classified {
	struct sample_class of;
	struct weight weight;
	struct location_ref where;
	/* With a stack or a timeline, there is just one sample. */
	const struct thread_view *thread;
	u64 time;
	bool has_vectors;
	struct classified_stack native;
	struct classified_stack woven; /* empty if it is the same */
};

struct classified_batch {
	VECTOR(struct classified) samples;
	VECTOR(struct location_ref) frames; /* of each sample in turn */
	/* Of each sample too, with their details. */
	struct suspects suspects; /* without their places */
	struct exponent_log exponents;
};

void classified_batch_deinit(void *state);

/* What all workers share. */
struct classify_job {
	unsigned int details;
	u32 input;
	const struct recording *recording;
	struct disassembler *disassembler;
	u64 max_stack;
	u64 time_quantum;
	struct event_numbers events;
};

/* One worker. All zeros is a new one. */
struct classifier {
	VECTOR(u32) numbers; /* by location id: its index in the next, from 1 */
	VECTOR(struct acquaintance) locations;
	struct work_cache works;
	struct collector collector;
	struct annotator annotator;
	struct census census;
};

void classifier_deinit(void *state);

/*
 * Adds @sample to @batch. One that is like this worker's last at its location
 * may be held back, so the first of each class still comes out in order.
 */
__must_check struct error *classify(struct classifier *classifier, const struct classify_job *job,
				    const struct session_sample *sample,
				    struct classified_batch *batch);

/* Starts to load what classify() will read for a sample at @location. */
void classifier_prefetch(const struct classifier *classifier, const struct location *location);

/* Adds all that was held back. */
__must_check struct error *classifier_flush(struct classifier *classifier,
					    struct classified_batch *batch);
