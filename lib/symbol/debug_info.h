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

/* Every function needs the lock of @binary held. */
__must_check struct error *debug_info_create(struct binary *binary, struct elf_file *file,
					     struct debug_info **ret);
void debug_info_destroy(struct debug_info *info);
DEFINE_CLEANUP(struct debug_info, debug_info_destroy)

struct source_line debug_info_line(struct debug_info *info, u64 address);

/* Returns how many there are, the outermost first. Sets *@ret_caller if DWARF names that. */
size_t debug_info_inlined_calls(struct debug_info *info, u64 address,
				struct inlined_call ret[MAX_INLINE_DEPTH],
				const struct symbol **ret_caller);

/* That of .debug_frame, or NULL. */
Dwarf_CFI *debug_info_cfi(struct debug_info *info);
