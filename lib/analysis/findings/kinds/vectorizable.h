/* The scalar work of a loop, and what would keep a compiler from vectorizing it. */
#pragma once

#include "lib/analysis/loops/loop.h"

struct scalar_work {
	const struct step *first; /* NULL if there is none */
	unsigned int nr;	  /* of its steps on floats, if it has any; else on integers */
	unsigned int nr_packed;
	unsigned int lane_bits; /* of the widest */
	bool on_floats;
	bool has_odd_step; /* that vectors have no instruction for */
	bool calls_root;
	bool calls_other;
	char math_call[16]; /* a function that it calls, and that has a vector form; or "" */
};

struct scalar_work scalar_work_of(const struct loop *loop);

/* The elements of one run; 0 if that is not known. An unrolled pass has several. */
u64 scalar_run_length(const struct loop *loop, const struct scalar_work *work);

/* Whole sentences. */
struct hindrance {
	const char *reason; /* NULL if there is none */
	const char *remedy; /* NULL if there is nothing to be done */
};

struct hindrance find_hindrance(const struct loop *loop, const struct scalar_work *work);
