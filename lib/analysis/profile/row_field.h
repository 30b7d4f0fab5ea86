/* What a column of a report holds: a figure of each row, or one of its sort keys. */
#pragma once

#include "lib/analysis/profile/sort_key.h"

enum figure {
	FIGURE_NONE,
	FIGURE_CHILDREN,
	FIGURE_SELF,
	FIGURE_KERNEL,
	FIGURE_USER,
	FIGURE_SAMPLES,
	FIGURE_PERIOD,
	FIGURE_WIDTHS,
	NR_FIGURES
};

enum {
	MAX_ROW_FIELDS = NR_FIGURES + NR_SORT_KEYS
};

/* Has one of the two. */
struct row_field {
	enum figure figure;
	const struct sort_key *key;
};

/* All zeros has none, and none is there twice. */
struct row_fields {
	struct row_field items[MAX_ROW_FIELDS];
	size_t nr;
	bool extends; /* the default; the list began with a plus */
};

#define row_fields_for_each(field, fields)                    \
	for (const struct row_field *field = (fields)->items; \
	     field < (fields)->items + (fields)->nr; field++)

/* Appends what a comma-separated list names. */
__must_check struct error *row_fields_parse(struct row_fields *fields, const char *text);

bool row_fields_have(const struct row_fields *fields, struct row_field wanted);
void row_fields_add(struct row_fields *fields, struct row_field field);
void row_fields_add_all(struct row_fields *fields, const struct row_fields *more);

/* Appends the keys among @fields. */
void sort_order_add_fields(struct sort_order *order, const struct row_fields *fields);
