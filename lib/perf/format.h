/* What perf and xperf add to the kernel's records in a perf.data. See xperf-format(5). */
#pragma once

#include "lib/perf/attr.h"

#define PERF_MAGIC "PERFILE2"

struct pipe_header {
	char magic[8];
	u64 size;
} __packed;

struct file_section {
	u64 offset;
	u64 size;
} __packed;

struct file_header {
	struct pipe_header start;
	u64 attr_entry_size; /* an attr, and the section of its ids */
	struct file_section attrs;
	struct file_section data;
	struct file_section event_types;
	u64 features[4]; /* their table follows the data */
} __packed;

/*
 * How xperf's file layout starts. Until the file is finished, this is a pipe header and a record
 * that says nothing. Either way, the records of the pipe layout follow.
 */
struct own_header {
	struct file_header file;
	char magic[8]; /* NOTE_MAGIC */
} __packed;

/* A perf_event_header at any address. */
struct record_header {
	u32 type;
	u16 misc;
	u16 size;
} __packed;

enum {
	RECORD_USER_START = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_KNOWN = 86,
};

/* Tracing data, in trace-cmd's format, starts with these; the version ends in a NUL. */
#define TRACING_MAGIC "\027\010Dtracing"
#define TRACING_VERSION "0.6"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_GROUP_DESC = 17,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_LAST_KNOWN = 35,
};

enum {
	BUILD_ID_MAX = 20,
	RECORDS_IN_ZSTD = 1,
	EVENT_UPDATE_NAME = 2,
};

/* In a RECORD_BUILD_ID's misc: the size field is valid. */
#define BUILD_ID_HAS_SIZE BIT(15)

struct build_id_record {
	struct record_header header;
	s32 pid;
	u8 id[BUILD_ID_MAX];
	u8 size;
	u8 reserved[3];
	char path[];
} __packed;

/*
 * A PERF_RECORD_TEXT_POKE of user mode holds a function that a JIT made. With this in its misc,
 * it holds more of the function that the record before it holds. One without new bytes says that
 * the function at its address is gone.
 */
#define POKE_CONTINUES BIT(13)

#define XPERF_FORMAT_VERSION 2

/* Samples of event @index carry this id, whichever descriptor they came from. */
static inline u64 file_event_id(size_t index)
{
	return index + 1;
}

/* What xperf adds is a list of items. A reader skips tags that it does not know. */
struct item_header {
	u32 tag;
	u32 size; /* of the payload that follows, which is padded to 8 bytes */
} __packed;

/*
 * perf refuses unknown record types but ignores the tail of a known one, so a note is a
 * RECORD_ID_INDEX without entries, followed by this magic and items. In version 1 it is the tail
 * of a RECORD_FINISHED_ROUND, which samply does not step over.
 */
#define NOTE_MAGIC "XPERFNOT"

enum note_tag {
	NOTE_VERSION = 1,     /* u32; comes first, and declares that samples end in items */
	NOTE_CAPTURE = 2,     /* u32 enum capture_path, as planned */
	NOTE_CPU_FLAGS = 3,   /* string: the flags of /proc/cpuinfo */
	NOTE_SHOWN_REGS = 4,  /* two struct note_reg_set: intr, user */
	NOTE_RANK = 5,	      /* u32: the rank in an MPI job */
	NOTE_FILE_STAMP = 6,  /* only read: the start of a struct file_stamp, and a path */
	NOTE_VDSO = 7,	      /* the vDSO's ELF image */
	NOTE_END = 8,	      /* struct note_end; a recording without it was cut off */
	NOTE_GAPS = 9,	      /* struct note_gaps; may repeat, and the last one counts */
	NOTE_CPU_COSTS = 10,  /* struct cpu_costs, with more or fewer costs */
	NOTE_FP_SETUP = 11,   /* struct note_fp_setup */
	NOTE_CLOCK_LEAD = 12, /* s64: the file's times less CLOCK_MONOTONIC, at the start */
};

enum capture_path {
	CAPTURE_AUTO = 0,
	CAPTURE_KERNEL = 1,
	CAPTURE_AGENT = 2,
	CAPTURE_PTRACE = 3,
	CAPTURE_TIMER = 4, /* no perf events: CPU-time timers */
	CAPTURE_PLAIN = 5, /* no vector state */
	NR_CAPTURE_PATHS
};

static inline const char *capture_path_name(enum capture_path path)
{
	static const char *const names[] = {
		"auto", "kernel", "agent", "ptrace", "timer", "plain"
	};

	return path < NR_CAPTURE_PATHS ? names[path] : "unknown";
}

struct note_reg_set {
	u64 gprs;
	u32 vectors[3];
	u16 preds;
	u16 fp_control;
} __packed;

/* After its path, an MMAP2 record without a build id may have NOTE_MAGIC and one of these. */
enum map_tag {
	MAP_BUILD_ID = 1,
	MAP_STAMP = 2, /* struct file_stamp */
};

/* Stands in for a missing build id. All zeros matches no file. */
struct file_stamp {
	u64 size;
	u64 mtime;  /* nanoseconds since the epoch */
	u64 digest; /* of the file's two ends; 0 if unknown */
} __packed;

struct note_end {
	u32 paths;	 /* a bit for each enum capture_path that was used */
	u32 timer_rate;	 /* samples per CPU second reached by CAPTURE_TIMER, else 0 */
	u64 lost_states; /* vector states dropped by a full ring; their samples remain */
} __packed;

struct note_gaps {
	u64 unsampled_threads;
	u64 dropped_traps;
	u64 unread_operands; /* samples whose memory operands could not be looked for */
	u64 cpu_time; /* nanoseconds that the kernel accounted in the sampled modes; 0 if unknown */
	u64 sampled_time; /* the sum of the clock samples' periods */

	/* Samples, which older recordings do not count. */
	u64 with_python;    /* frames */
	u64 unknown_python; /* in an interpreter whose frames cannot be found */
	u64 unread_python;  /* whose frames were half built, or too slow to read */
} __packed;

#define TRAP_EVENT_NAME "fp-trap"
/* A thread that has dropped so many traps stops trapping for a while. */
#define TRAPS_BEFORE_PAUSE 8192

/* What the recorder did to the program's floating-point environment. */
struct note_fp_setup {
	u32 traps;	 /* the exceptions that it unmasked, as in ITEM_TRAP */
	u32 forced_mode; /* the FP_MODE_ bits that it turned on */
} __packed;

enum sample_tag {
	ITEM_FP_STATE = 1,  /* struct item_fp_state */
	ITEM_INTR_SIMD = 2, /* a SIMD block that perf would stumble over in its own place */
	ITEM_USER_SIMD = 3, /* the same; empty if it equals the intr block */
	ITEM_CODE = 4,	    /* struct item_code */
	ITEM_OPERAND = 5,   /* struct item_operand; may repeat */
	ITEM_TRAP = 6,	    /* u32: the exceptions that this instruction raised, a bit for each */
	ITEM_FAR_STACK = 7, /* u32, how far the stack was scanned; then each struct stack_word */
	ITEM_FPU = 8,	    /* the state of the unit that INSN_FPU is for, in a form of its own */
	ITEM_PYTHON = 9,    /* see python_frames.h */
};

/* The bits of both are the architecture's own. */
struct item_fp_state {
	u64 in_use;  /* the parts of the state that the CPU takes to be in use */
	u32 control; /* the floating-point control register */
} __packed;

struct item_code {
	u8 before; /* how many of the bytes precede the IP */
	u8 bytes[];
} __packed;

struct item_operand {
	s8 insn_offset; /* where its instruction starts, from the IP */
	u8 bytes[];
} __packed;

struct stack_word {
	u32 offset; /* from the user stack pointer */
	u64 value;
} __packed;
