/* Lines and inlined calls from DWARF, read unit by unit and function by function as needed. */
#pragma once

#include <elfutils/libdw.h>

#include "lib/symbol/binary.h"

enum {
	MAX_INLINE_DEPTH = 256
};

struct inlined_call {
	const struct symbol *callee;
	struct source_line line; /* of the call */
};

struct inlined_calls {
	const struct symbol *caller; /* the function that holds them all, if DWARF has its name */
	size_t nr;
	struct inlined_call items[MAX_INLINE_DEPTH]; /* the outermost first */
};

/* Every function needs the lock of @binary held. Those that find lines let go of it for a time. */
__must_check struct error *debug_info_create(struct binary *binary, struct elf_file *file,
					     struct debug_info **ret);
void debug_info_destroy(struct debug_info *info);
DEFINE_CLEANUP(struct debug_info, debug_info_destroy)

struct source_line debug_info_line(struct debug_info *info, u64 address);

void debug_info_inlined_calls(struct debug_info *info, u64 address, bool with_lines,
			      struct inlined_calls *ret);

/* Of the unit that holds @address, or NULL. */
const char *debug_info_producer(struct debug_info *info, u64 address);

/* That of .debug_frame, or NULL. */
Dwarf_CFI *debug_info_cfi(struct debug_info *info);

/* The file that dwz made, or NULL. Accepts NULL. */
const struct elf_file *debug_info_shared_file(const struct debug_info *info);
