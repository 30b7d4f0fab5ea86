/* From a sample to its location and its stack. Each worker thread has a resolver of its own. */
#pragma once

#include "lib/symbol/machine.h"
#include "lib/symbol/python_line.h"

struct resolver;

enum {
	STACK_MAX_FRAMES = 8192
};

/* In a call chain: a cookie follows, or else the user frames that it stood for. */
#define CONTEXT_USER_DEFERRED ((u64)-640)

struct frame {
	const struct location *location;
	u64 ip; /* in the process */
	/*
	 * 1 if ip is a return address from the kernel's call chain: the location is
	 * then the byte before it, in the call. Add it to print offsets as perf does.
	 */
	u32 past;
};

enum stack_end {
	STACK_WHOLE,
	STACK_DUMP_TOO_SMALL,	/* the sample holds too little of the user stack */
	STACK_OUT_OF_REACH,	/* and so would one with the largest dump */
	STACK_UNREADABLE,	/* the kernel could not copy the user stack */
	STACK_NO_UNWIND_INFO,	/* the outermost frame found has no rule, or no binary */
	STACK_NO_UNWINDER,	/* xperf knows no ABI of the architecture */
	STACK_NO_FRAME_POINTER, /* the kernel's chain ends in a function that has a caller */
	STACK_TOO_DEEP,		/* the kernel's limit on call chains, or STACK_MAX_FRAMES */
	STACK_NEVER_CAME,	/* the kernel deferred the user frames, and they are missing */
	STACK_PYTHON_CUT,	/* a woven one, whose outer Python frames were not kept */
	NR_STACK_ENDS
};

/* What marks the outer end of a stack that is not whole, in any output. */
#define STACK_CUT_NAME "[truncated]"

struct stack {
	const struct frame *frames; /* the innermost first; see location_frames() for inlines */
	size_t nr;		    /* at least 1 */
	enum stack_end end;
};

/* The innermost @limit frames, or all for 0. What the user leaves out does not count as cut. */
static inline struct stack stack_innermost(struct stack stack, u64 limit)
{
	return limit && stack.nr >= limit ? (struct stack){ stack.frames, limit, STACK_WHOLE } :
					    stack;
}

__must_check struct error *resolver_create(struct machine *machine, struct resolver **ret);
void resolver_destroy(struct resolver *resolver);
DEFINE_CLEANUP(struct resolver, resolver_destroy)

/* Starts to load what a lookup of @ip will read. */
void resolver_prefetch(const struct resolver *resolver, u64 ip);

/* Where the sample's IP is. Never NULL. */
const struct location *resolver_locate(struct resolver *resolver, const struct thread_view *view,
				       const struct sample *sample);

/* The same for any address of code, in the kernel or the process, such as a branch's target. */
const struct location *resolver_locate_address(struct resolver *resolver,
					       const struct thread_view *view, u64 address,
					       u64 time);

/*
 * The sample's call chain, continued by unwinding its user stack if it has one;
 * with neither, its IP alone. Valid until the next call. Each call counts
 * towards the share of stacks cut short that machine_conclude() reports.
 */
struct stack resolver_stack(struct resolver *resolver, const struct thread_view *view,
			    const struct event_attr *attr, const struct sample *sample);

struct python_place resolver_python(struct resolver *resolver, const struct sample *sample);

/*
 * The @native stack of @sample with its Python frames in place of the interpreter's. Valid until
 * the next call. It then counts in place of that one, as whole or cut short.
 */
struct stack resolver_weave(struct resolver *resolver, struct stack native,
			    const struct sample *sample);
