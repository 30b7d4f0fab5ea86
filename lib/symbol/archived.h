/* The files of binaries as members of an archive: taking them out, and putting them in. */
#pragma once

#include "lib/base/bundle.h"
#include "lib/symbol/binary.h"

/* What a member is to its binary. */
#define ROLE_ELF "elf"
#define ROLE_DEBUG "debug"
#define ROLE_SHARED_DEBUG "dwz"
#define ROLE_JITDUMP "jitdump"
#define ROLE_PERF_MAP "perf-map"
#define ROLE_KERNEL_SYMBOLS "symbols" /* those that were looked up, written as a perf map */

/* Of the binary and its debug file, as @archive has them. */
u64 archived_size(const struct bundle *archive, const struct binary *binary);

/* The rest need the binary's lock held. They return false if its archive has no such member. */
bool archived_elf(struct binary *binary, const char *role, struct elf_file **ret);

/* Reads the member into binary->jit, where it awaits jit_code_finish(). */
bool archived_functions(struct binary *binary, const char *role);

/* This one needs no lock. */
bool archived_source(const struct binary *binary, const char *path, struct buffer *ret);
