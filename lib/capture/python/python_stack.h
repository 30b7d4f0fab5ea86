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
	PYTHON_UNREAD, /* a frame was half built or between two lines, or there was no time */
	NR_PYTHON_OUTCOMES
};

/* The most that an ITEM_PYTHON takes. */
enum {
	PYTHON_LINE_SIZE = 3 << 10, /* for the innermost frame, and those that may be the user's */
	PYTHON_STACK_SIZE = 16 << 10,
};

/* The three objects that describe a code object. */
struct code_parts {
	u64 file, name, table;
};

/* What is kept for each thread. All zeros at its start. */
struct python_thread {
	struct state_search search;
	u64 rested_at; /* when the cost of its reads so far will be a bearable share of its time */
	u64 code_type; /* PyCode_Type, once it has been seen */
	struct view_history history;
	/* By a hash of a code object's address: what is worth fetching along with it. */
	struct code_parts likely_parts[128];
};

/* What a read works in; too large for a signal stack. */
struct python_room {
	struct view_room view;
	struct written_string {
		u64 address;
		u16 at;
	} strings[64];
};

struct python_request {
	const struct python_runtime *runtime;
	view_gather_fn *gather;
	pid_t tid;
	u64 self; /* its pthread_t */
	struct python_thread *thread;
	struct python_room *room;
	u64 time; /* of a sample; 0 for a trap, which has a budget of its own */
};

/*
 * Writes the payload of an ITEM_PYTHON. @capacity is one of the two sizes, and says which. A thread
 * whose reads cost too much gets the shorter form for a while, or none.
 */
enum python_outcome python_read(const struct python_request *request, u8 *out, size_t capacity,
				u32 *ret_size);
