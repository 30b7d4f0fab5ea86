/* From a position in a code object's bytecode to its line. */
#pragma once

#include "lib/capture/python/memory_view.h"

/*
 * @table is the object's co_linetable, or co_lnotab in Python 3.9; @offset is in bytes. Returns 0
 * for an instruction that has no line, or is not in the table.
 */
u32 python_line_at(unsigned int minor, struct view_stream table, u32 first_line, u64 offset);
