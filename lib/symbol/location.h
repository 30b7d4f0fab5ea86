/*
 * A place in a binary. Each exists once, whatever process or address it was
 * seen at, so its pointer is a key. What is costly is found on first use. Any
 * thread may call these functions.
 */
#pragma once

#include <stdatomic.h>

#include "lib/perf/sample.h"

enum dso_kind {
	DSO_UNKNOWN, /* stands for every address that is in no map */
	DSO_FILE,
	DSO_VDSO,
	DSO_JIT,    /* a process's anonymous memory */
	DSO_AGENT,  /* xperf's own code in the workload */
	DSO_PYTHON, /* stands for all Python code; see python_line.h */
	DSO_KERNEL,
	DSO_MODULE,
};

/* A binary. Two versions of one path are two of these. */
struct dso {
	enum dso_kind kind;
	const char *name; /* as in perf report: "libc.so.6", "[kernel.kallsyms]", "[JIT] tid 7" */
	const char *path; /* as in perf script: "/usr/lib/libc.so.6", "/tmp/perf-7.map" */
	size_t path_size;
	const char *naming_option; /* of JIT code, after the pass: see jit_naming_option() */
};

/* A function. Each exists once. */
struct symbol {
	u64 start; /* in the terms of location->address; start and end are 0 if inlined */
	u64 end;
	u64 key;	  /* its start, unless it is a JIT's, which may put several there in turn */
	const char *name; /* demangled */
	u32 name_size;
	bool is_label;	  /* its end is only where the next symbol starts */
	bool inlined;	  /* stands for every inlined copy of a function in its dso */
	bool is_unnamed;  /* it was recovered from the code, and is called by its start: "0x..." */
	bool is_doubtful; /* its start may be a label in some function, as a jump table's case is */
};

struct source_line {
	const char *path; /* in full, as the compiler saw it; NULL if unknown */
	const char *name; /* its last component */
	u32 line;
	bool is_intrinsic; /* it is in one of the compiler's headers of vector functions */
	bool is_standard;  /* in the standard library of C++ or Rust */
};

/* One of the functions that were running at a location. */
struct source_frame {
	const struct symbol *symbol; /* NULL if unknown */
	struct source_line line;
};

struct source_frames {
	/* What the source calls the last function, if its symbol differs: "f" for "f.cold". */
	const struct symbol *declared;
	size_t nr;		     /* at least 1 */
	struct source_frame items[]; /* the innermost first; the last has location_symbol() */
};

struct location {
	const struct dso *dso; /* never NULL */
	u64 offset;	       /* in the file; in the kernel, JIT code or no map, the IP */
	u64 address;	       /* as objdump shows it; the offset if there is no file to ask */
	u32 id;		       /* dense from 0, but in no fixed order: never sort by it */

	/* Private. */
	atomic_bool has_symbol;
	atomic_bool has_recovered;
	atomic_bool has_line;
	const struct symbol *symbol;
	const struct symbol *recovered;
	struct source_line line;
	const struct source_frames *_Atomic frames;
	const struct source_frames *_Atomic functions;
};

/* Room for so many costs nothing until it is used, and spares a table's growing by copies. */
#define USUAL_NR_LOCATIONS 16384

static inline bool dso_in_kernel(const struct dso *dso)
{
	return dso->kind == DSO_KERNEL || dso->kind == DSO_MODULE;
}

/* Whether a function of this name is among the symbols that have been loaded for @dso. */
bool dso_has_symbol(const struct dso *dso, const char *name);

const struct symbol *location_find_symbol(const struct location *location);

/*
 * The symbol that covers @location, or NULL; see also location_function(). In the kernel
 * this may wait for kallsyms, so count by location and ask late where that is possible.
 */
static inline const struct symbol *location_symbol(const struct location *location)
{
	if (atomic_load_explicit(&location->has_symbol, memory_order_acquire))
		return location->symbol;
	return location_find_symbol(location);
}

/* The function that unwind rules or the code itself show to hold @location, or NULL. */
const struct symbol *location_recovered(const struct location *location);

/* What samples at @location are grouped by: its symbol, or else what was recovered; or NULL. */
static inline const struct symbol *location_function(const struct location *location)
{
	return location_symbol(location) ?: location_recovered(location);
}

/* In the C library, or in what of it starts a static program or its threads. */
bool location_in_c_runtime(const struct location *location);

/* The line of the innermost function. Never NULL, and cheaper than location_frames(). */
const struct source_line *location_line(const struct location *location);

/* The functions inlined at @location, then the one that holds them. Never NULL. */
const struct source_frames *location_frames(const struct location *location);

/* The same without the lines, which cost most of the time. */
const struct source_frames *location_functions(const struct location *location);

/* What the compiler of @location calls itself, often with its options; or NULL. Untrusted text. */
const char *location_producer(const struct location *location);

/* The location of @address in the binary that @known is in, to walk over a function. */
const struct location *location_at(const struct location *known, u64 address);

/* Code from a file, a jitdump or the recording. */
struct code {
	struct byte_span bytes; /* empty if the code cannot be had, or has changed */
	u64 address;		/* of the first byte, in the terms of location->address */
	bool is_32bit;
};

/* The whole run of code, such as a segment, that holds @location. */
struct code location_code(const struct location *location);

/* The extent of the function that holds @location: its symbol's, unless that has no size. */
const struct symbol *location_extent(const struct location *location);
bool location_function_range(const struct location *location, u64 *ret_start, u64 *ret_end);

/* Fills the empty @contents with the source file of @line. Honours symfs. */
__must_check struct error *location_read_source(const struct location *location,
						const struct source_line *line,
						struct buffer *contents);
