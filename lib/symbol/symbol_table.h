/* The functions of an ELF file, by address. All zeros is an empty table. */
#pragma once

#include "lib/symbol/display_name.h"
#include "lib/symbol/elf_file.h"
#include "lib/symbol/ranges.h"

/* What a lookup finds, in any kind of binary. */
struct raw_symbol {
	u64 start;
	u64 end;
	struct raw_name name;
	bool is_label;
	bool is_plt;
	bool is_unnamed;
	bool is_doubtful;
};

enum symbol_binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL,
};

struct symbol_entry {
	const char *name;
	u8 binding;
	bool is_label; /* has no size, so the end of its range is only a bound */
	bool is_entry; /* of a function, as opposed to a place in one */
	bool is_plt;
};

struct symbol_table {
	struct ranges ranges; /* the values index entries */
	VECTOR(struct symbol_entry) entries;
};

void symbol_table_deinit(struct symbol_table *table);

/* Adds the code symbols of the SHT_SYMTAB or SHT_DYNSYM of @file, which must outlive the table. */
__must_check struct error *symbol_table_add_elf(struct symbol_table *table,
						const struct elf_file *file, u32 section_type);

/* Call after adding, before a lookup. */
__must_check struct error *symbol_table_finish(struct symbol_table *table);

bool symbol_table_find(const struct symbol_table *table, u64 address, struct raw_symbol *ret);

/* Names the PLT entries of @file after what they call, in @plt. @table has its other symbols. */
__must_check struct error *symbol_table_add_plt(struct symbol_table *plt,
						const struct symbol_table *table,
						const struct elf_file *file);

__must_check struct error *symbol_table_add(struct symbol_table *table, u64 start, u64 end,
					    struct symbol_entry entry);
