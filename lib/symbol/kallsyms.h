/* The text of a kallsyms file, searched in place: parsing all of it would take longer. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/symbol/symbol_table.h"

struct kallsyms {
	struct cursor core;    /* sorted by address */
	struct cursor modules; /* the rest: lines that end in "\t[NAME]" */
};

struct kallsyms kallsyms_over(const void *text, size_t size);

/* The address of a symbol of the kernel itself; 0 if it is absent or hidden from this user. */
u64 kallsyms_address_of(const struct kallsyms *kallsyms, const char *name);

bool kallsyms_find(const struct kallsyms *kallsyms, u64 address, struct raw_symbol *ret);

/* Adds the symbols of @module, such as "[xfs]", moved by @shift. The names go into @arena. */
__must_check struct error *kallsyms_add_module(const struct kallsyms *kallsyms, const char *module,
					       u64 shift, struct symbol_table *table,
					       struct arena *arena);
