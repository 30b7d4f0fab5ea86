/* The calls whose timeout starts afresh when they are made again. */
#pragma once

#include "lib/capture/ptrace/tracee_call.h"

struct call_timeout {
	u64 length;	/* in nanoseconds; 0 for none */
	long result;	/* when it runs out */
	bool per_chunk; /* it starts afresh untraced too, whenever some bytes have gone */
};

/* False unless @call is of a kind that only a signal ends with EINTR. */
bool call_timeout_of(const struct traced_call *call, struct call_timeout *ret);
