/* Which of the interpreter's thread states is that of a thread, and where its frames start. */
#pragma once

#include "lib/capture/python/layout.h"
#include "lib/capture/python/memory_view.h"

/* One thread's. All zeros at its start. */
struct state_search {
	u64 found; /* in the main interpreter, by an earlier search; or 0 */
	u32 pause; /* so many samples between two searches of the whole list */
	u32 wait;  /* until the next */
};

/* @self is the thread's pthread_t. Returns 0 if it runs no Python code. */
u64 python_innermost_frame(struct memory_view *view, const struct python_runtime *runtime,
			   struct state_search *search, u64 self);
