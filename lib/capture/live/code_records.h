/*
 * The records that say where a process has code: maps, or what a JIT made. Nothing tells of the
 * end of either, so they are held against the process itself now and then. All zeros is empty.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"
#include "lib/base/vector.h"
#include "lib/perf/format.h"

/* How COMM, MMAP and MMAP2 start. Only the last two go on like this. */
struct task_record {
	struct record_header header;
	s32 pid;
	s32 tid;
	u64 start;
	u64 size;
} __packed;

/* The ids follow the code. */
struct poke_record {
	struct record_header header;
	u64 start;
	u16 old_size;
	u16 size;
} __packed;

struct extent {
	u64 start;
	u64 end;
};

struct code_records {
	struct buffer records;

	/* Private. */
	VECTOR(struct extent) mapped; /* at the last look, by address */
	u64 time_of_look;	      /* 0 if that has been acted on */
	size_t size_at_look;
	size_t size_kept;
};

/* Leaves it empty. */
void code_records_deinit(struct code_records *code);

/*
 * If they have grown much, looks what @pid has mapped @now. A later call, for which that is
 * before @limit, drops those that were not mapped then, or were hidden by newer ones.
 */
__must_check struct error *code_records_tidy(struct code_records *code, pid_t pid, u64 now,
					     u64 limit);
