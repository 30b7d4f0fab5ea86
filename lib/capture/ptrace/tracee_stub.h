/*
 * A few instructions in a traced process that make a system call, add its count to an earlier
 * one, and go back as if from that earlier call. They stay right when the tracer has gone.
 */
#pragma once

#include "lib/capture/ptrace/tracee_call.h"

/* What the stub expects at the stack pointer, in the order in which it pops it. */
struct stub_frame {
	u64 count, rsi, rdx, r10, flags, rip, rsp;
};

static inline struct stub_frame stub_frame_of(const struct user_regs_struct *regs)
{
	return (struct stub_frame){ regs->rax,	  regs->rsi, regs->rdx, regs->r10,
				    regs->eflags, regs->rip, regs->rsp };
}

/* Its address in the process of stopped thread @tid, or 0 if there is no room for it. */
u64 stub_install(pid_t tid);
