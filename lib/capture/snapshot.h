/*
 * A thread's state at one instant, as the agent or the tracer saw it. It has no
 * pointers, because it crosses from one process to another.
 */
#pragma once

#include "arch/host.h"
#include "lib/capture/python/python_stack.h"

enum snapshot_kind {
	SNAPSHOT_OF_SAMPLE, /* may join a sample of the kernel's */
	SNAPSHOT_OF_TIMER,  /* is a sample itself */
	SNAPSHOT_OF_TRAP,   /* is a sample of the fp-trap event */
	NR_SNAPSHOT_KINDS
};

enum {
	SNAPSHOT_CODE_REACH = HOST_CODE_REACH, /* bytes on each side of the IP */
	THREAD_NAME_SIZE = 16,
	SNAPSHOT_MAX_STACK_WORDS = 3072,
	SNAPSHOT_MAX_SIZE = UINT16_MAX & ~7, /* it travels as a record */
};

struct snapshot_operand {
	s8 insn_offset;
	u16 size;
	u8 bytes[HOST_MAX_VECTOR_QWORDS * sizeof(u64)];
};

/* What a snapshot takes besides the registers. */
struct snapshot_shape {
	u32 vector_qwords;
	u32 stack_size;	   /* for the kinds that are samples themselves */
	u32 scanned_kinds; /* a bit for each kind that gets stack words */
	u32 python_kinds;  /* and for each that gets the whole Python stack */
};

struct snapshot {
	struct record_header header; /* for the ring from the monitor */
	u32 kind;
	s32 pid;
	s32 tid;
	u64 time;
	u64 previous_time; /* of the thread's last signal: older samples are not this one's */
	u64 end_time;	   /* when all of it had been read */
	u64 period;
	u32 trap_flags;
	u32 stack_size;
	u32 stack_reach; /* this and the next as in struct stack_words */
	u32 nr_stack_words;
	u32 python_outcome;
	u32 python_size;
	char name[THREAD_NAME_SIZE]; /* with SNAPSHOT_OF_TIMER */
	u64 gprs[HOST_NR_GPRS];
	u8 code_size;
	u8 code_before;
	u8 nr_operands;
	u8 lacks_decoder; /* so nobody looked for operands */
	u8 code[2 * SNAPSHOT_CODE_REACH];
	struct snapshot_operand operands[SAMPLE_MAX_OPERANDS];
	/* It ends after the vectors in use. Then come the Python frames, the stack and its words.
	 */
	struct vector_state state;
};

static inline size_t snapshot_python_offset(unsigned int vector_qwords)
{
	return offsetof(struct snapshot, state.vectors) +
	       sizeof(u64) * host_nr_vectors(vector_qwords) * vector_qwords;
}

static inline size_t snapshot_stack_offset(const struct snapshot *snapshot)
{
	return snapshot_python_offset(snapshot->state.vector_qwords) + snapshot->python_size;
}

static inline size_t snapshot_words_offset(const struct snapshot *snapshot)
{
	return snapshot_stack_offset(snapshot) + snapshot->stack_size;
}

/* The room for a snapshot of @shape. */
static inline size_t snapshot_capacity(const struct snapshot_shape *shape)
{
	size_t size = snapshot_python_offset(shape->vector_qwords) + shape->stack_size +
		      (shape->python_kinds ? PYTHON_STACK_SIZE : PYTHON_LINE_SIZE);

	if (shape->scanned_kinds)
		size += SNAPSHOT_MAX_STACK_WORDS * sizeof(struct stack_word);
	return ALIGN(max(sizeof(struct snapshot), size), 64);
}

static inline size_t snapshot_size(const struct snapshot *snapshot)
{
	return ALIGN(snapshot_words_offset(snapshot) +
			     snapshot->nr_stack_words * sizeof(struct stack_word),
		     8);
}

/*
 * Given the registers, these add in turn the code around the IP, the Python frames, and the memory
 * operands with the stack. What cannot be read is left out, and nothing can fault. @python and
 * @decoder may be NULL. Async-signal-safe.
 */
void snapshot_read_code(struct snapshot *snapshot);
void snapshot_read_python(struct snapshot *snapshot, const struct snapshot_shape *shape,
			  struct python_request *python);
void snapshot_read_data(struct snapshot *snapshot, const struct snapshot_shape *shape,
			const struct operand_decoder *decoder);
