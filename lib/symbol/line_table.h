/* The lines of one DWARF unit, in a quarter of the memory that libdw keeps them in. */
#pragma once

#include <elfutils/libdw.h>

#include "lib/base/arena.h"
#include "lib/base/vector.h"

struct line_row {
	u64 address;
	u32 file; /* indexes files; past their end where a run of code ends */
	u32 line;
};

/* All zeros is an empty table. */
struct line_table {
	VECTOR(struct line_row) rows;
	VECTOR(const char *) files;
	struct arena names;
};

void line_table_deinit(struct line_table *table);

/* A unit without lines leaves the table empty. */
__must_check struct error *line_table_read(struct line_table *table, Dwarf_Die *unit);

/* These return NULL if there is none. */
const struct line_row *line_table_find(const struct line_table *table, u64 address);

static inline const char *line_table_file(const struct line_table *table, u64 index)
{
	return index < table->files.nr ? table->files.items[index] : NULL;
}
