/*
 * arch/x86/host: x86-64 for the agent and the tracer: signal frames, ptrace, XSAVE, system calls.
 *
 * The constants and types that arch/host.h asks for.
 */
#pragma once

#include <Zydis/Decoder.h>
#include <sys/user.h>

#include "arch/x86/registers.h"

#define HOST_GPR_MASK X86_GPR_MASK
#define HOST_EXTRA_GPR_MASK X86_EGPR_MASK

enum {
	HOST_NR_GPRS = X86_R16,
	HOST_IP = X86_IP,
	HOST_SP = X86_SP,
	HOST_FP = X86_BP,
	HOST_NR_EXTRA_GPRS = X86_SSP - X86_R16,
	HOST_MAX_VECTORS = X86_MAX_VECTORS,
	HOST_MAX_VECTOR_QWORDS = X86_MAX_VECTOR_QWORDS,
	HOST_PRED_QWORDS = X86_NR_OPMASKS,
	HOST_CODE_REACH = 16,
	HOST_PAGE_SIZE = 4096,
	HOST_ADDRESS_BITS = 47,
	HOST_RED_ZONE = 128,
	HOST_SYSCALL_SIZE = 2,
	HOST_CALL_SIZE = 7,
	HOST_FPU_SIZE = sizeof(struct x87_state),
	HOST_STUB_SIZE = 24,

	X86_USER_CS_64 = 0x33, /* the code segment of a 64-bit program */
};

enum xsave_component {
	XSAVE_X87 = 0,
	XSAVE_SSE = 1,
	XSAVE_YMM_HIGH = 2,
	XSAVE_OPMASK = 5,
	XSAVE_ZMM_HIGH = 6, /* bits 256-511 of ZMM0-15 */
	XSAVE_ZMM_16 = 7,   /* all of ZMM16-31 */
	XSAVE_APX = 19,
	NR_XSAVE_COMPONENTS
};

/* Vendors place the components differently. */
struct host_layout {
	u64 enabled; /* XCR0 */
	u32 offsets[NR_XSAVE_COMPONENTS];
	u32 size; /* enough for every component above */
};

struct host_regs {
	struct user_regs_struct user;
};

/* The agent loads Zydis privately, so it is called through a pointer. */
struct operand_decoder {
	ZydisDecoder zydis;
	ZydisDecoder zydis_32;
	typeof(ZydisDecoderDecodeFull) *decode;
};

/* In the order in which the stub pops it. */
struct stub_frame {
	u64 count, rsi, rdx, r10, flags, rip, rsp;
};

static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}
