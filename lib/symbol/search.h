/*
 * Where the files of a binary are, and whether what is there is still the file
 * that was recorded. The caller holds the binary's lock.
 */
#pragma once

#include "lib/symbol/binary.h"

__must_check struct error *search_binary(const struct binary *binary, struct elf_file **ret);

/* These leave *@ret alone if there is no such file, which is no error. */
__must_check struct error *search_vdso(const struct binary *binary, struct elf_file **ret);
__must_check struct error *search_debug_file(const struct binary *binary, struct elf_file **ret);

/* The file into which dwz moved the debug information that @from shares with others. */
__must_check struct error *search_shared_debug_file(const struct binary *binary,
						    const struct elf_file *from, const char *path,
						    const struct build_id *id,
						    struct elf_file **ret);

/* Reads the process's jitdump, or else its perf map, into binary->jit. */
void search_jit_code(struct binary *binary);
