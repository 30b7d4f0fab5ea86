/* The magnitudes in the active lanes that floating-point arithmetic read or wrote, by sample. */
#pragma once

#include "lib/analysis/code/insn_window.h"
#include "lib/base/vector.h"

/* A magnitude is a binary exponent, as ilogb() gives it, less MIN_EXPONENT; or one of these. */
enum {
	MIN_EXPONENT = -1074, /* of the least denormal double */
	MAGNITUDE_ZERO = 1023 - MIN_EXPONENT + 1,
	MAGNITUDE_INF,
	MAGNITUDE_NAN,
	NR_MAGNITUDES
};

struct exponent_count {
	u32 magnitude : 12;
	u32 type : 5; /* enum lane_type */
	u32 lanes : 15;
};

/* All zeros is empty. */
struct exponent_log {
	VECTOR(struct exponent_count);
	VECTOR(u16) sizes; /* how many of those each sample has */
};

void exponent_log_deinit(struct exponent_log *log);

static inline __must_check struct error *exponent_log_begin_sample(struct exponent_log *log)
{
	return vector_append(&log->sizes, 0);
}

/* Adds to the last sample. */
__must_check struct error *exponent_log_add(struct exponent_log *log, const struct lanes *lanes);

/* Leaves @from empty. */
__must_check struct error *exponent_log_move(struct exponent_log *into, struct exponent_log *from);
