/* Which binary a mapping is of, by its path and by what else the recording says of the file. */
#pragma once

#include "lib/symbol/store.h"

/* An MMAP or MMAP2 record. */
struct mapping {
	s32 pid;
	u64 start;
	u64 end;
	u64 offset;
	const char *path;
	struct identity identity;
};

struct version {
	struct binary *binary;
	struct version *older;
	struct inode_id inode;
	bool is_described; /* its identity was told, and not just taken over from the one before */
};

struct known_path {
	struct version *versions; /* the one mapped last comes first */
	struct identity told;	  /* by the last build id or stamp */
	bool is_fresh;		  /* no mapping has used that yet */
};

DEFINE_HASH_MAP(known_paths, const char *, struct known_path, hash_string, strings_equal);

struct binaries {
	struct symbol_context *context;
	const struct bundle *archive; /* or NULL */
	VECTOR(struct binary *) all;  /* that the recording has */
	VECTOR(struct binary *) jits; /* no other recording has these; the store owns the rest */
	struct known_paths paths;
	struct arena arena;
	struct binary *unknown;
	struct binary *_Atomic kernel; /* it may give way to another recording's */
	struct byte_span vdso;
	u64 clock_lead; /* as in NOTE_CLOCK_LEAD */
};

__must_check struct error *binaries_init(struct binaries *binaries, struct symbol_context *context);
void binaries_deinit(struct binaries *binaries);

/* Offers them to later recordings, and keeps only the list of all. */
__must_check struct error *binaries_finish(struct binaries *binaries);

/* Takes a build id or a stamp. */
__must_check struct error *binaries_describe(struct binaries *binaries, const char *path,
					     const struct identity *identity);
__must_check struct error *binaries_set_vdso(struct binaries *binaries, struct byte_span image);

/* These return NULL without memory. */
struct binary *binaries_for_user(struct binaries *binaries, const struct mapping *mapping);
struct binary *binaries_for_kernel(struct binaries *binaries, const struct mapping *mapping);
/* Code that the kernel made, such as a BPF program: one function, named as the mapping is. */
struct binary *binaries_add_kernel_function(struct binaries *binaries,
					    const struct mapping *mapping);
/* @jitdump may be NULL. */
struct binary *binaries_add_jit(struct binaries *binaries, s32 pid, const char *jitdump);
