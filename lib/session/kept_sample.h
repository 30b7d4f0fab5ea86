/* A sample that outlives its callback. */
#pragma once

#include "lib/session/session.h"

/* Valid while its session lives. */
struct kept_sample {
	struct session_sample at; /* without a resolver */
	struct python_place python;
	size_t size; /* of all this */

	/* Private. */
	struct thread_view thread;
	u64 record[];
};

/* *@ret needs free(). */
__must_check struct error *kept_sample_create(const struct session *session,
					      const struct session_sample *at,
					      struct kept_sample **ret);
