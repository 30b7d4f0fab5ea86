#include "lib/symbol/line_table.h"

#include <string.h>

void line_table_deinit(struct line_table *table)
{
	vector_deinit(&table->rows);
	vector_deinit(&table->files);
	arena_deinit(&table->names);
}

static struct error *read_files(struct line_table *table, Dwarf_Die *unit)
{
	Dwarf_Files *files;
	size_t nr;

	if (dwarf_getsrcfiles(unit, &files, &nr))
		return NULL;
	for (size_t i = 0; i < nr; i++) {
		const char *name = dwarf_filesrc(files, i, NULL, NULL) ?: "";

		name = arena_string(&table->names, name, strlen(name));
		TRY(name ? vector_append(&table->files, name) : &error_no_memory);
	}
	return NULL;
}

static struct line_row row_of(Dwarf_Line *line)
{
	size_t file = UINT32_MAX;
	Dwarf_Addr address = 0;
	bool is_end = true;
	Dwarf_Files *files;
	int number = 0;

	dwarf_lineaddr(line, &address);
	dwarf_lineendsequence(line, &is_end);
	if (!is_end && !dwarf_line_file(line, &files, &file))
		dwarf_lineno(line, &number);
	return (struct line_row){ address, file, number };
}

struct error *line_table_read(struct line_table *table, Dwarf_Die *unit)
{
	Dwarf_Lines *lines;
	size_t nr;

	if (dwarf_getsrclines(unit, &lines, &nr))
		return NULL;
	TRY(read_files(table, unit));
	for (size_t i = 0; i < nr; i++) {
		struct line_row row = row_of(dwarf_onesrcline(lines, i));

		/*
		 * Of the rows for one address the last counts, and one that repeats adds
		 * nothing.
		 */
		if (table->rows.nr && vector_last(&table->rows)->address == row.address)
			table->rows.nr--;
		if (!table->rows.nr || vector_last(&table->rows)->line != row.line ||
		    vector_last(&table->rows)->file != row.file)
			TRY(vector_append(&table->rows, row));
	}
	return NULL;
}

const struct line_row *line_table_find(const struct line_table *table, u64 address)
{
	size_t low = 0, high = table->rows.nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (table->rows.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &table->rows.items[low - 1] : NULL;
}
