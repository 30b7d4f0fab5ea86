/* From what was counted to a struct finding, with its names and its text. */
#pragma once

#include "lib/analysis/findings/finding.h"
#include "lib/session/session.h"

struct finding_draft {
	enum finding_kind kind;
	u32 event;
	const struct location *location;     /* of the sample that gave the evidence */
	const struct source_line *loop_line; /* for an instruction that has none; or NULL */
	u64 samples;
	u64 out_of;
	u64 estimate; /* of the samples on passes that had the value, if too few could see it */
	struct first_sample began;
	struct evidence evidence;
	struct advice advice;

	/* As in struct finding. */
	struct location_list sampled;
	bool counts_all;
	struct tid_list tids;

	/* With SCOPE_THREADS. */
	const struct dso *cause;
	u64 variant;
};

static inline void finding_draft_deinit(struct finding_draft *draft)
{
	advice_deinit(&draft->advice);
	vector_deinit(&draft->sampled);
	vector_deinit(&draft->tids);
}

__must_check struct error *findings_init(struct findings *findings,
					 const struct recording *recording);

/* Consumes @draft. */
__must_check struct error *findings_add(struct findings *findings, const struct session *session,
					struct finding_draft *draft);
