#include "arch/x86/registers.h"

#include "arch/arch.h"
#include "arch/x86/decode.h"
#include "arch/x86/register_flow.h"

static const char *const reg_names[X86_NR_REGS] = {
	"AX",  "BX",  "CX",  "DX",  "SI",  "DI",  "BP",	 "SP",	"IP",  "FLAGS", "CS",
	"SS",  "DS",  "ES",  "FS",  "GS",  "R8",  "R9",	 "R10", "R11", "R12",	"R13",
	"R14", "R15", "R16", "R17", "R18", "R19", "R20", "R21", "R22", "R23",	"R24",
	"R25", "R26", "R27", "R28", "R29", "R30", "R31", "SSP",
};

static const struct reg_alias aliases[] = {
	{ "RAX", X86_AX }, { "RBX", X86_BX },	    { "RCX", X86_CX },	     { "RDX", X86_DX },
	{ "RSI", X86_SI }, { "RDI", X86_DI },	    { "RBP", X86_BP },	     { "RSP", X86_SP },
	{ "RIP", X86_IP }, { "RFLAGS", X86_FLAGS }, { "EFLAGS", X86_FLAGS }, {},
};

static const char *legacy_reg_name(unsigned int n)
{
	static const char *const xmm_names[NR_LEGACY_XMM] = {
		"XMM0", "XMM1", "XMM2",	 "XMM3",  "XMM4",  "XMM5",  "XMM6",  "XMM7",
		"XMM8", "XMM9", "XMM10", "XMM11", "XMM12", "XMM13", "XMM14", "XMM15",
	};

	if (n >= LEGACY_XMM_BIT && n < 64)
		return xmm_names[(n - LEGACY_XMM_BIT) / 2];
	return n >= X86_R16 ? UNKNOWN_REG_NAME : NULL;
}

static void unpack_legacy_regs(struct sample_regs *regs)
{
	struct simd_regs *simd = &regs->simd;
	u64 halves = regs->mask >> LEGACY_XMM_BIT;

	if (!halves)
		return;
	regs->mask &= low_bits(LEGACY_XMM_BIT);
	simd->vectors = regs->values + count_bits(regs->mask);
	simd->vector_qwords = 2;
	/* No tool asks for half a register, which would put the later ones out of step. */
	for (; halves && count_bits(halves & 3) != 1; halves >>= 2, simd->nr_vectors++)
		regs->vector_gaps |= halves & 3 ? 0 : BIT(simd->nr_vectors);
	if (regs->vector_gaps == low_bits(simd->nr_vectors))
		simd->nr_vectors = 0;
}

const struct arch arch_x86 = {
	.name = "x86",
	.machines = "@(x86*|i?86)",
	.reg_names = reg_names,
	.nr_regs = X86_NR_REGS,
	.aliases = aliases,
	.list_example = "AX,YMM0-15",
	.range_example = "YMM0-7 or R8-R15",
	.legacy_reg_name = legacy_reg_name,
	.unpack_legacy_regs = unpack_legacy_regs,
	.abis = x86_abis,
	.vector_classes = { { "XMM", 2, .whole = X86_LOW_VECTORS },
			    { "YMM", 4, .whole = X86_LOW_VECTORS },
			    { "ZMM", 8, .whole = X86_ALL_VECTORS } },
	.nr_vectors = X86_MAX_VECTORS,
	.pred_name = "OPMASK",
	.pred_alias = "K",
	.nr_preds = X86_NR_OPMASKS,
	.fp_control_name = "MXCSR",
	.insns = &x86_insn_set,
	.flow = &x86_register_flow,
	.intrinsic_headers = "*intrin.h",
	.in_att_syntax = x86_in_att_syntax,
};
