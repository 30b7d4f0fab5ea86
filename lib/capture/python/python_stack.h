/*
 * lib/capture/python: the frames of a thread that runs CPython.
 *
 * The monitor finds a process's interpreter with python_find(). With that, the agent or the
 * tracer reads the file, function and line of each frame while the thread stands still. Nothing
 * but addresses is kept between samples, since a code object may be freed and another take its
 * place. Async-signal-safe.
 */
#pragma once

#include "lib/capture/python/python_state.h"

enum python_outcome {
	PYTHON_ABSENT, /* the thread runs none */
	PYTHON_READ,
	PYTHON_UNKNOWN_VERSION,
	PYTHON_UNREAD, /* a frame was half built, or between two lines */
	NR_PYTHON_OUTCOMES
};

/* The most that an ITEM_PYTHON takes. */
enum {
	PYTHON_LINE_SIZE = 2 << 10, /* for the innermost frame, and the innermost of the user's */
	PYTHON_STACK_SIZE = 16 << 10,
};

/* The three objects that describe a code object. */
struct code_parts {
	u64 file, name, table;
};

/* What is kept for each thread. All zeros at its start. */
struct python_thread {
	struct state_search search;
	u64 code_type; /* PyCode_Type, once it has been seen */
	struct view_history history;
	/* By a hash of a code object's address: what is worth fetching along with it. */
	struct code_parts likely_parts[128];
};

/* What a read works in; too large for a signal stack. */
struct python_room {
	struct written_string {
		u64 address;
		u16 at;
	} strings[64];
	struct view_room view;
};

struct python_request {
	const struct python_runtime *runtime;
	view_gather_fn *gather;
	pid_t tid;
	u64 self; /* its pthread_t */
	struct python_thread *thread;
	struct python_room *room;
};

/* Writes the payload of an ITEM_PYTHON. @capacity is one of the two sizes, and says which. */
enum python_outcome python_read(const struct python_request *request, u8 *out, size_t capacity,
				u32 *ret_size);
