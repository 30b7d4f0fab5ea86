/*
 * arch/x86: x86 for those who read a recording: registers, instructions and binaries.
 *
 * x86 register numbers, as bits of sample_regs_intr and sample_regs_user.
 */
#pragma once

#include "lib/base/util.h"

enum x86_reg {
	X86_AX,
	X86_BX,
	X86_CX,
	X86_DX,
	X86_SI,
	X86_DI,
	X86_BP,
	X86_SP,
	X86_IP,
	X86_FLAGS,
	X86_CS,
	X86_SS,
	X86_DS,
	X86_ES,
	X86_FS,
	X86_GS,
	X86_R8,
	X86_R16 = 24, /* from here on, only under the SIMD interface */
	X86_SSP = 40,
	X86_NR_REGS
};

/* What every x86-64 kernel can dump: all but the data segments. */
#define X86_GPR_MASK UINT64_C(0xff0fff)
#define X86_EGPR_MASK UINT64_C(0xffff000000)

/* Vector registers 16-31, of any width, come with AVX-512. */
#define X86_LOW_VECTORS 0xffffu
#define X86_HIGH_VECTORS 0xffff0000u
#define X86_ALL_VECTORS 0xffffffffu
#define X86_ALL_OPMASKS 0xffu

/* Before the SIMD interface, the kernel dumped XMMn as bits 32 + 2n and 33 + 2n of the mask. */
enum {
	LEGACY_XMM_BIT = 32,
	NR_LEGACY_XMM = 16,
};

enum {
	X86_NR_OPMASKS = 8,
	X86_MAX_VECTORS = 32,
	X86_MAX_VECTOR_QWORDS = 8,
	X86_TILE_BITS = 8192,
};

enum {
	MXCSR_DAZ = 1 << 6,
	MXCSR_FTZ = 1 << 15,
};

struct x87_register {
	u64 significand;
	u16 sign_and_exponent;
} __packed;

/* The payload of ITEM_FPU. It ends after the registers that hold a value. */
struct x87_state {
	u16 status;
	u8 valid; /* bit n for ST(n) */
	struct x87_register values[8];
} __packed;
