/* Lines that fold open, and the callers and callees that are under a row. */
#pragma once

#include "lib/analysis/profile/call_tree.h"
#include "lib/analysis/profile/histogram.h"
#include "lib/render/text/style.h"
#include "lib/render/tui/sheet.h"

DEFINE_INTEGER_MAP(folds, bool);

/* All zeros has each closed, or as it usually is. */
struct fold_state {
	bool is_all_open;
	struct folds chosen; /* by the id of the line: whether it is open */
};

static inline bool fold_is_open(const struct fold_state *state, u64 id, bool is_usually_open)
{
	const bool *chosen = folds_find(&state->chosen, id);

	return chosen ? *chosen : is_usually_open;
}

struct row_calls {
	struct call_tree trees[2]; /* by from_callers */
};

DEFINE_INTEGER_MAP(row_calls_map, struct row_calls);

/* The trees of the rows that have been open. All zeros is empty. */
struct call_folds {
	VECTOR(u32) functions; /* by place */
	struct row_calls_map rows;
};

void call_folds_deinit(struct call_folds *calls);

struct call_folds_view {
	const struct style *style;
	const struct fold_state *folds;
	u64 whole;
	int indent;
};

/* Appends the lines under @row, whose own has @id. */
__must_check struct error *call_folds_add(struct call_folds *calls, struct sheet *sheet,
					  const struct call_folds_view *view, const struct row *row,
					  u64 id);

/* A line for the function at @place of @row's profile. */
struct target target_of_place(const struct row *row, u32 place);
