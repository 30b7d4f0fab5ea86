/*
 * Records for what the kernel does not report, because it was there before the
 * recording or because there are no perf events. They end in struct record_trailer.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"
#include "lib/base/hash_map.h"
#include "lib/perf/sample.h"

/* The fixed part of a PERF_RECORD_MMAP2. */
struct mmap2_body {
	s32 pid;
	s32 tid;
	u64 start;
	u64 size;
	u64 offset;
	union {
		struct {
			u32 major;
			u32 minor;
			u64 inode;
			u64 generation;
		};
		struct {
			u8 build_id_size;
			u8 reserved[3];
			u8 build_id[20];
		};
	};
	u32 prot;
	u32 flags;
};

/* The mappings of a process that have been reported. */
DEFINE_INTEGER_MAP(reported_maps, u64);

void synthesize_name(struct buffer *out, pid_t pid, pid_t tid, const char *name, u64 time,
		     bool is_exec);

/* The executable mappings of @pid; with @reported, only those that are new. */
void synthesize_maps(struct buffer *out, pid_t pid, u64 time, struct reported_maps *reported);

/* The names of its threads, and its mappings. */
void synthesize_process(struct buffer *out, pid_t pid);

/* The kernel and its modules, if this user may see their addresses. */
void synthesize_kernel(struct buffer *out);

/* The @code of the JIT function at @address, or none if it is gone, as of @sample. */
void synthesize_pokes(struct buffer *out, const struct sample *sample, u64 address,
		      struct byte_span code);

void synthesize_lost(struct buffer *out, u64 count, u64 time);

/* The kernel's event @id has counted @value in a thread. */
void synthesize_count(struct buffer *out, pid_t pid, pid_t tid, u64 id, u64 value, u64 time);
