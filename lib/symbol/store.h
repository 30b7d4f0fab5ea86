/*
 * What is known of binaries, for any number of recordings. The ranks of a job map the
 * same files, and their symbols, debug information and locations are then loaded once.
 * One thread at a time may add to a store.
 */
#pragma once

#include "lib/base/bundle.h"
#include "lib/symbol/binary.h"
#include "lib/symbol/python_line.h"

DEFINE_HASH_MAP(name_map, const char *, const char *, hash_string, strings_equal);
DEFINE_HASH_MAP(offer_map, const char *, struct binary *, hash_string, strings_equal);
DEFINE_INTEGER_MAP(python_line_map, const struct python_line *);

struct symbol_store {
	struct symbol_options options; /* symfs and buildid_dir are never NULL */
	char default_cache[PATH_MAX];
	struct symbol_context *contexts;
	VECTOR(struct binary *) binaries;
	VECTOR(struct bundle *) archives;
	struct offer_map offers; /* by path, the newest that other recordings may use */
	struct kallsyms_texts *kallsyms;
	struct binary *unknown;
	struct binary
		*anonymous; /* in maps, stands for the JIT code of whichever process has them */
	struct binary *python;
	struct python_line_map python_lines; /* by a hash, under the lock of that */
	struct binary_location *nowhere;     /* the answer when there is no memory for another */
	struct name_map names;		     /* of threads, from raw to printable */
	struct arena arena;
	atomic_uint nr_locations;
	atomic_bool out_of_memory;
};

/* These return NULL without memory. */
struct symbol_context *store_context(struct symbol_store *store, const struct arch *arch,
				     bool runs_same_release);
/* @name and @path are raw. */
struct binary *store_add_binary(struct symbol_context *context, enum dso_kind kind,
				const char *name, const char *path, const char *file);
/* Equal names are the same pointer. */
const char *store_thread_name(struct symbol_store *store, const char *raw);

/* Lets store_find() find @binary, if enough is known of it to tell its file. */
__must_check struct error *store_offer(struct binary *binary);

/* The binary that was offered for the same file, or NULL. A kernel's must be at the same @start. */
struct binary *store_find(const struct symbol_context *context, const char *file,
			  const struct identity *identity, u64 start);
