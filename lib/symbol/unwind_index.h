/*
 * The extents of the entries of .eh_frame, and so of the functions that have one. libdw
 * tells the range of a row, but not of its entry. This knows the encodings that linkers use.
 */
#pragma once

#include "lib/symbol/elf_file.h"
#include "lib/symbol/ranges.h"

/* Needs no lock, but finds nothing in a file without .eh_frame_hdr, as a static program is. */
bool unwind_index_find(const struct elf_file *file, u64 address, u64 *ret_start, u64 *ret_end);

/* Adds them all, in any order, also where there is no .eh_frame_hdr. */
__must_check struct error *unwind_index_list(const struct elf_file *file, struct ranges *ranges);
