/*
 * Finds the frame of each instruction of a function by following its control flow.
 *
 * A walk starts at a root, and follows every direct path from there, into other functions too.
 * A return tells where the caller is in terms of the root, and so at every instruction on the
 * way; so does an instruction that an earlier walk has settled. The first roots are the function's
 * start and its subroutines, where the caller is known even if no return is found. Then comes
 * whatever is left, such as the targets of jump tables.
 */
#pragma once

#include "lib/base/vector.h"
#include "lib/symbol/frame_state.h"

/* The first two places stand for a caller that was not found. */
enum {
	PLACES_UNKNOWN,
	PLACES_LOST, /* and the frame pointer is known not to lead there */
};

/* From its offset in the function up to the next row's. */
struct frame_row {
	u32 offset;
	u32 places; /* an index */
};

/* All zeros is an empty one. */
struct frame_table {
	VECTOR(struct frame_row) rows;
	VECTOR(struct caller_places) places;
	bool has_frame_pointer; /* somewhere */
	/* Unless it is open, all that the function runs or jumps to lies between these offsets. */
	bool is_open;
	size_t reach_start;
	size_t reach_end;
};

void frame_table_deinit(struct frame_table *table);

/*
 * The function lies from offset @start to @end in @code. If it @is_doubtful that calls lead to
 * @start, only a return shows that they do. Time and memory are bounded.
 */
__must_check struct error *frame_walk(const struct abi *abi, struct byte_span code, size_t start,
				      size_t end, bool is_doubtful, struct frame_table *table);
