/*
 * lib/symbol: from an address in a thread to its binary, function, line and callers.
 *
 * The recorded system: its threads, their maps and the binaries behind them.
 *
 * One thread feeds the machine with records in time order, and takes a view for
 * each sample. Views never change, so other threads may resolve samples through
 * them (see resolver.h) while the machine moves on.
 *
 * Whatever lib/symbol hands out lives as long as the store, except for maps and views, and for
 * JIT code, which goes with its machine. Its names have been through buffer_add_printable(), so
 * they are safe to print as they are.
 */
#pragma once

#include "lib/base/cleanup.h"
#include "lib/base/cursor.h"
#include "lib/base/error.h"
#include "lib/perf/format.h"

struct arch;
struct binary;
struct bundle;
struct bundle_writer;
struct dso;
struct machine;
struct map_tree;
struct symbol_store;

/* Where to look for symbols. The strings must outlive the store. */
struct symbol_options {
	const char *symfs;	 /* a directory that stands for the recorded system's root */
	const char *kallsyms;	 /* a copy of the recorded system's /proc/kallsyms */
	const char *buildid_dir; /* NULL: ~/.debug */
	bool debuginfod;	 /* ask the servers in DEBUGINFOD_URLS for what is missing */
	bool no_demangle;
};

/* One executable mapping, as it was made. */
struct map {
	u64 start;
	u64 end;
	u64 offset; /* of start in the file */
	u64 time;   /* 0 if it is older than the recording */
	struct dso *dso;
	const struct map *previous; /* the file that the process mapped before this one */
};

/* A thread at one moment. */
struct thread_view {
	s32 pid;
	s32 tid;
	const char *comm; /* equal names are the same pointer; ":TID" if unknown, as in perf */
	size_t comm_size;
	const char *process_comm;     /* of the main thread */
	const struct map *newest_map; /* the file that the process mapped last, or NULL */

	/* Private. */
	const struct map_tree *user_maps;
	const struct map_tree *kernel_maps;
	struct binary *jit;
};

/* What is known of binaries. The machines of several recordings may share one, in turn. */
__must_check struct error *symbol_store_create(const struct symbol_options *options,
					       struct symbol_store **ret);
void symbol_store_destroy(struct symbol_store *store);
DEFINE_CLEANUP(struct symbol_store, symbol_store_destroy)

/* @arch and @kernel_release are what the header says of the system; the latter may be NULL. */
__must_check struct error *machine_create(struct symbol_store *store, const struct arch *arch,
					  const char *kernel_release, struct machine **ret);
void machine_destroy(struct machine *machine);
DEFINE_CLEANUP(struct machine, machine_destroy)

/* Files come from @archive, or NULL, before anywhere else. The store owns it from now on. */
__must_check struct error *machine_set_archive(struct machine *machine, struct bundle *archive);

/* Writes every file that has been opened for the machine; and a source file's @text. */
__must_check struct error *machine_archive(const struct machine *machine,
					   struct bundle_writer *writer);
__must_check struct error *archive_source(struct bundle_writer *writer, const char *path,
					  struct byte_span text);

/*
 * Applies an MMAP, MMAP2, COMM, FORK, KSYMBOL or TEXT_POKE record, and ignores other
 * types. Fails with ERROR_FORMAT, and changes nothing, if the record is damaged.
 */
__must_check struct error *machine_apply(struct machine *machine,
					 const struct record_header *record, u64 time);

/*
 * Takes a RECORD_BUILD_ID, or an entry of FEATURE_BUILD_ID. It may come before
 * or after the maps that it describes, but before their first sample.
 */
__must_check struct error *machine_add_build_id(struct machine *machine,
						const struct record_header *record);

/* Takes NOTE_FILE_STAMP and NOTE_VDSO, and ignores other tags. */
__must_check struct error *machine_add_note(struct machine *machine, u32 tag,
					    struct cursor payload);

/* The thread as of the records applied so far. Cheap enough for every sample. */
__must_check struct error *machine_view(struct machine *machine, s32 pid, s32 tid,
					const struct thread_view **ret);

/*
 * Starts to read the kernel's symbols in the background, as that is slow. Call
 * it at the first kernel-mode sample if symbols will be wanted; later calls are free.
 */
void machine_expect_kernel_samples(struct machine *machine);

/* For a command that shows no stacks, so that there is no warning about them. */
void machine_forget_cut_stacks(struct machine *machine);

/* What is wrong with the first file that has changed or is missing, so far; or NULL. */
const char *machine_lost_binary(const struct machine *machine);

/*
 * Call after the last use of a view. Frees the threads and their maps, and lets later
 * machines use the binaries. Only machine_conclude() may follow.
 */
__must_check struct error *machine_finish(struct machine *machine);

/*
 * Call when every resolver is destroyed. Warns, in a fixed order, of binaries
 * that changed or are missing and of stacks that were cut short. Fails if a
 * lookup ran out of memory, which made it answer "unknown".
 */
__must_check struct error *machine_conclude(struct machine *machine);
