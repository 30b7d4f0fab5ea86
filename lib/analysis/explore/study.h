/* What only another pass over a subject can tell. Each is what a command would print. */
#pragma once

#include "lib/analysis/explore/subject.h"
#include "lib/analysis/explore/zoom.h"
#include "lib/session/kept_sample.h"

enum study_kind {
	STUDY_FINDINGS, /* as report */
	STUDY_LISTING,	/* as annotate */
	STUDY_SAMPLES,	/* as regs */
	NR_STUDY_KINDS
};

/* Stands for a function in any store, and so from one recording to the next. Never 0. */
static inline u64 function_mark(const struct dso *dso, u64 function)
{
	return hash_combine(hash_bytes(dso->path, dso->path_size), function) ?: 1;
}

static inline u64 function_mark_at(const struct location *location)
{
	return function_mark(location->dso, function_of(location));
}

/* 0 if it is of no function. */
static inline u64 finding_mark(const struct finding *finding)
{
	return finding->home ? function_mark(finding->home, finding->function) : 0;
}

/* In a topic: wherever the function does vector work. */
#define ANY_VECTOR_WORK UINT64_MAX

struct topic {
	enum study_kind kind;
	struct zoom zoom;
	u64 function; /* its mark; not for findings */
	u64 address;  /* only for samples */
};

bool topics_equal(const struct topic *a, const struct topic *b);

struct study {
	struct topic topic;
	struct error *failure; /* if there is one, there is no result */

	struct profile judged;		      /* has the findings, and the totals of the events */
	struct annotations listing;	      /* of one function; or none, without samples */
	VECTOR(struct kept_sample *) samples; /* the first that have vectors */
	bool has_more_samples;

	/* Private. */
	struct session_options options;
	struct filter_range tid;
	VECTOR(struct session *) sessions;
	struct disassembler disassembler;
	struct annotator annotator;
	size_t size_of_samples;
};

/* NULL without memory. @subject must outlive it. */
struct study *study_run(const struct subject *subject, const struct topic *topic);
void study_destroy(struct study *study);
