/*
 * A blocking write, or a read with MSG_WAITALL, that is woken returns the count so far, and the
 * kernel has no way to take it up again. This has the thread make another call for the rest.
 */
#pragma once

#include "lib/capture/ptrace/tracee_call.h"

/* Whether @call has moved some bytes, and is of a kind that can go on. Looks only at registers. */
bool transfer_may_be_short(const struct traced_call *call);

/*
 * Sets the stopped thread up to move more, if @call would not have returned yet. The thread needs
 * no tracer from then on: it comes back from that call as from @call, with the sum as its result.
 */
bool transfer_continue(const struct traced_call *call);
