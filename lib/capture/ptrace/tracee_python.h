/* The interpreters of traced processes. */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/capture/python/python_stack.h"

struct tracee;
struct tracee_sampler;

struct traced_python {
	struct python_runtime runtime;
	u8 nr_looks;
	u8 heard_news;
};

DEFINE_INTEGER_MAP(traced_python_map, struct traced_python);

/* All zeros is empty. */
struct traced_pythons {
	struct traced_python_map processes; /* remove one when it exits, or runs another program */
	struct python_room *room;
};

void traced_pythons_deinit(struct traced_pythons *pythons);

/* Whether the process of the stopped @tracee has an interpreter. */
bool tracee_prepare_python(struct tracee *tracee, struct tracee_sampler *sampler,
			   struct python_request *ret);
