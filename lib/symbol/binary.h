/* What lies behind a dso and its locations. Private to lib/symbol. */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/base/lock.h"
#include "lib/perf/build_id_cache.h"
#include "lib/symbol/captured_code.h"
#include "lib/symbol/location.h"
#include "lib/symbol/machine.h"
#include "lib/symbol/recovery.h"

struct bundle;
struct debug_info;
struct derived_frames;
struct kernel;
struct unwind_rule;

enum {
	/* Older versions of a path are not found again, which only costs memory. */
	MAX_VERSIONS_SEARCHED = 64
};

/* What the binaries of like systems share. */
struct symbol_context {
	struct symbol_store *store;
	struct symbol_options options; /* symfs and buildid_dir are never NULL */
	const struct arch *arch;
	bool runs_same_release; /* the recording's kernel has the release of this one */
	struct symbol_context *next;
};

struct inode_id {
	u64 device;
	u64 number; /* 0: unknown */
	u64 generation;
};

/* What the recording says of a file, from the strongest evidence to the weakest. */
struct identity {
	struct build_id id;
	bool has_stamp;
	struct file_stamp stamp;
	struct inode_id inode;
};

static inline bool identities_have_same_content(const struct identity *a, const struct identity *b)
{
	return build_ids_equal(&a->id, &b->id) && a->has_stamp == b->has_stamp &&
	       !memcmp(&a->stamp, &b->stamp, sizeof(a->stamp));
}

static inline bool identity_has_content(const struct identity *identity)
{
	return identity->id.size || identity->has_stamp;
}

/* What a copy of the file is kept under; of size 0 if only an inode is known. */
static inline struct build_id identity_cache_id(const struct identity *identity)
{
	return identity->has_stamp ? build_id_of_stamp(&identity->stamp) : identity->id;
}

/* What was at an address of JIT code, from one time to another. */
struct jit_state {
	const struct jit_function *function; /* as its compiler told; or NULL */
	const struct jit_function *captured; /* as the recorder found it; or NULL */
	u64 since;
	_Atomic u64 until;
};

/* A location with its private parts; variables call it a spot. */
struct binary_location {
	struct location location;
	const struct unwind_rule *_Atomic rule;
	struct binary_location *next; /* at the same offset; only JIT code has several */
	struct jit_state jit[];	      /* one, in JIT code */
};

DEFINE_INTEGER_MAP(location_map, struct binary_location *);
DEFINE_INTEGER_MAP(symbol_map, const struct symbol *);
DEFINE_INTEGER_MAP(path_map, const char *);
DEFINE_INTEGER_MAP(rule_map, const struct unwind_rule *);

struct binary {
	struct dso dso;
	struct symbol_context *context;
	const char *file; /* the path as recorded; for JIT code that of its jitdump, or NULL */
	s32 pid;	  /* of the first process that mapped it, and where */
	u64 start;
	u64 end;
	struct binary *parent; /* of JIT code: what the process inherited at its fork */
	bool is_offered;       /* to other recordings, so its identity is final */
	struct binary *older_offer;
	const struct bundle *archive; /* where its files are looked for first; or NULL */
	struct kernel *kernel;	      /* of the kernel, which owns it, and of a module */

	pthread_mutex_t lock; /* guards the rest, which is loaded step by step as needed */
	struct identity identity;
	struct byte_span image; /* of a vDSO, if the recording has it */
	struct error *problem;	/* the first */
	struct arena arena;
	struct location_map locations; /* by offset */
	struct symbol_map named;       /* by extent; in JIT code, by function */
	struct path_map paths;	       /* by the address of the raw name */

	struct rule_map rules; /* by hash */

	bool opened;
	struct elf_file *elf;
	struct jit_code jit;
	struct captured_code captured;
	struct mapped_file perf_map;
	struct mapped_file jitdump;
	struct buffer extracted; /* in place of those two, from the archive */

	bool has_sought_debug_file;
	struct elf_file *debug_file;

	bool has_symbols;
	struct elf_file *minidebuginfo;
	struct symbol_table symbols;
	bool has_plt;
	struct symbol_table plt;
	struct recovery recovery;

	bool has_debug_info;
	struct debug_info *debug_info;

	bool has_eh_frame;
	struct Dwarf_CFI_s *eh_frame;
	struct derived_frames *derived_frames;
};

static inline struct binary *binary_of(const struct dso *dso)
{
	return container_of(dso, struct binary, dso);
}

/* Settled once the binary has a location. */
static inline bool binary_has_archived_kernel(const struct binary *binary)
{
	return dso_in_kernel(&binary->dso) && binary->extracted.size;
}

static inline struct binary_location *binary_location_of(const struct location *location)
{
	return container_of(location, struct binary_location, location);
}

static inline bool location_exists_at(const struct binary_location *spot, u64 time)
{
	return spot->location.dso->kind != DSO_JIT ||
	       (time >= spot->jit->since && time <= spot->jit->until);
}

/* Outside the segments of an ELF file an offset is no address, and must not be taken for one. */
static inline bool location_in_segment(const struct binary_location *spot)
{
	const struct elf_file *file = binary_of(spot->location.dso)->elf;

	return file && elf_file_segment_at_offset(file, spot->location.offset);
}

/* @name and @path are raw. Returns NULL without memory. */
struct binary *binary_create(struct symbol_context *context, enum dso_kind kind, const char *name,
			     const char *path, const char *file);
void binary_destroy(struct binary *binary);

/* See captured_code_add() and captured_code_drop(). These take the lock. */
__must_check struct error *binary_add_captured(struct binary *binary, u64 address,
					       struct byte_span code, u64 time, bool continues);
__must_check struct error *binary_drop_captured(struct binary *binary, u64 address, u64 time);

/* Never NULL. @time matters in JIT code. Takes the lock; the rest need it held. */
struct binary_location *binary_locate(struct binary *binary, u64 offset, u64 time);

/* Keeps @err for machine_conclude(), and says whether there was one. */
bool binary_failed(struct binary *binary, struct error *err);

/* Passes on the result of an allocation, and notes if it failed. */
#define binary_allocated(binary, pointer)                        \
	({                                                       \
		typeof(pointer) allocated_ = (pointer);          \
		if (!allocated_)                                 \
			binary_failed(binary, &error_no_memory); \
		allocated_;                                      \
	})

/* These return NULL or false if there is none. */
const struct symbol *binary_symbol(struct binary *binary, const struct binary_location *spot);
const struct symbol *binary_recover_function(struct binary *binary,
					     const struct binary_location *spot);
const struct symbol *binary_new_symbol(struct binary *binary, const struct raw_symbol *raw,
				       bool inlined);
struct debug_info *binary_debug_info(struct binary *binary);
bool binary_has_debug_frame(struct binary *binary);

/* @file, under @directory if it is relative. It must stay where it is in memory. */
struct source_line binary_source_line(struct binary *binary, const char *directory,
				      const char *file, u32 line);
