/* What an ELF file has beside the code that was sampled: other names, and pointers in its data. */
#pragma once

#include "lib/symbol/location.h"
#include "lib/symbol/ranges.h"

size_t location_count_symbols(const struct location *known);

/* @name is demangled, and lasts for the call. The binary is locked meanwhile. */
typedef struct error *named_code_fn(const char *name, u64 address, void *context);

/* Visits the symbols of the binary of @known whose raw names have all @parts; NULL ends those. */
__must_check struct error *location_visit_symbols(const struct location *known,
						  const char *const *parts, named_code_fn *visit,
						  void *context);

/*
 * Adds the words of the binary's data that point into the code around @known, and sorts them.
 * The value of each range is the address in it.
 */
__must_check struct error *location_list_pointers(const struct location *known, struct ranges *ret);

/* Whether a word is in the table that the linker made, where neighbours have nothing in common. */
bool location_has_in_got(const struct location *known, u64 address);

/* Whether the binary is always loaded at the same address. */
bool location_is_fixed(const struct location *location);
