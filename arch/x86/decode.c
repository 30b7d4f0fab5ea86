#include "arch/x86/decode.h"

#include "arch/x86/registers.h"
#include "arch/x86/vector_use.h"

static ZydisDecoder decoder_for(bool is_32bit)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_32bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 is_32bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	return decoder;
}

bool x86_decode_fully(struct byte_span code, bool is_32bit, struct decoded *ret)
{
	ZydisDecoder decoder = decoder_for(is_32bit);

	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(&decoder, code.data, code.size, &ret->insn, ret->operands));
}

static enum insn_flow flow_of(const ZydisDecodedInstruction *insn)
{
	bool relative = insn->raw.imm[0].is_relative;

	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return relative ? FLOW_JUMP : FLOW_INDIRECT;
	case ZYDIS_MNEMONIC_CALL:
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_VZEROUPPER:
	case ZYDIS_MNEMONIC_VZEROALL:
	case ZYDIS_MNEMONIC_FXRSTOR:
	case ZYDIS_MNEMONIC_FXRSTOR64:
	case ZYDIS_MNEMONIC_XRSTOR:
	case ZYDIS_MNEMONIC_XRSTOR64:
		return FLOW_BARRIER;
	default:
		return relative ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static enum insn_landmark landmark_of(const ZydisDecodedInstruction *insn)
{
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return LANDMARK_CALL;
	case ZYDIS_MNEMONIC_RET:
		return LANDMARK_RETURN;
	case ZYDIS_MNEMONIC_NOP:
		return LANDMARK_NOP;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD2:
		return LANDMARK_FILL;
	case ZYDIS_MNEMONIC_ADD:
		return insn->length == 2 && !insn->opcode && !insn->raw.modrm.mod &&
				       !insn->raw.modrm.reg && !insn->raw.modrm.rm ?
			       LANDMARK_FILL :
			       LANDMARK_NONE;
	default:
		return LANDMARK_NONE;
	}
}

static void set_flow(struct insn *insn, const ZydisDecodedInstruction *decoded)
{
	insn->length = decoded->length;
	insn->flow = flow_of(decoded);
	insn->landmark = landmark_of(decoded);
	if (decoded->raw.imm[0].is_relative)
		insn->target = decoded->raw.imm[0].value.s + decoded->length;
}

static bool decode_flow(struct byte_span code, bool is_32bit, struct insn *ret)
{
	ZydisDecoder decoder = decoder_for(is_32bit);
	ZydisDecodedInstruction decoded;

	*ret = (struct insn){};
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
	if (!ZYAN_SUCCESS(
		    ZydisDecoderDecodeInstruction(&decoder, NULL, code.data, code.size, &decoded)))
		return x86_decode_newer(code, is_32bit, ret);
	set_flow(ret, &decoded);
	if (decoded.mnemonic == ZYDIS_MNEMONIC_DIV || decoded.mnemonic == ZYDIS_MNEMONIC_IDIV)
		ret->op = OP_DIVIDE;
	return true;
}

static u32 gpr_bit(ZydisRegister reg)
{
	static const u8 first_eight[] = { X86_AX, X86_CX, X86_DX, X86_BX,
					  X86_SP, X86_BP, X86_SI, X86_DI };
	unsigned int n = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) -
			 ZYDIS_REGISTER_RAX;

	if (n >= 16)
		return 0;
	return BIT(n < 8 ? first_eight[n] : X86_R8 + n - 8);
}

static void note_register(struct insn *insn, ZydisRegister reg, bool written)
{
	u64 bit = BIT(ZydisRegisterGetId(reg) & 63);

	insn->gprs |= gpr_bit(reg);
	insn->width = max(insn->width, vector_width(reg));
	if (is_captured_vector(reg)) {
		insn->vectors_written |= written ? bit : 0;
	} else if (is_opmask(reg)) {
		insn->preds |= bit;
		insn->preds_written |= written ? bit : 0;
	} else if (gpr_bit(reg)) {
		insn->writes_gpr |= written;
	}
}

static void note_operand(struct insn *insn, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		note_register(insn, operand->mem.base, false);
		note_register(insn, operand->mem.index, false);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_no_mask(operand)) {
		note_register(insn, operand->reg.value,
			      operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
	}
}

/* Zydis calls an operand-size prefix effective, but vector instructions ignore it. */
static bool has_idle_prefix(const ZydisDecodedInstruction *insn)
{
	for (unsigned int i = 0; i < insn->raw.prefix_count; i++) {
		ZydisPrefixType type = insn->raw.prefixes[i].type;

		if (type == ZYDIS_PREFIX_TYPE_IGNORED ||
		    (type == ZYDIS_PREFIX_TYPE_EFFECTIVE && insn->raw.prefixes[i].value == 0x66))
			return true;
	}
	return false;
}

static bool decode(struct byte_span code, bool is_32bit, struct insn *ret)
{
	struct decoded decoded;

	*ret = (struct insn){};
	if (!x86_decode_fully(code, is_32bit, &decoded))
		return x86_decode_newer(code, is_32bit, ret);
	set_flow(ret, &decoded.insn);
	memcpy(ret->bytes, code.data, ret->length);
	ret->is_32bit = is_32bit;
	ret->op = operation_of(decoded.insn.mnemonic).op;
	ret->saturates = operation_of(decoded.insn.mnemonic).saturates;
	for (unsigned int i = 0; i < decoded.insn.operand_count; i++)
		note_operand(ret, &decoded.operands[i]);
	if (decoded.insn.meta.category == ZYDIS_CATEGORY_X87_ALU)
		describe_fpu_use(ret, &decoded);
	else if (ret->width == X86_TILE_BITS)
		ret->kind = INSN_OPAQUE;
	else if (ret->width)
		describe_vector_use(ret, &decoded);
	/* Prefetches, fences and crc32 came with SSE, but are general-purpose. */
	if (ret->kind != INSN_PLAIN || ret->preds)
		ret->isa = ret->width == 64 ? ISA_MMX : extension_of(decoded.insn.meta.isa_set);
	return true;
}

bool x86_is_lean_vector_insn(struct byte_span code, bool is_32bit)
{
	struct decoded decoded;
	struct insn insn;

	return decode(code, is_32bit, &insn) && insn_is_vector(&insn) &&
	       x86_decode_fully(code, is_32bit, &decoded) && !has_idle_prefix(&decoded.insn);
}

const struct insn_set x86_insn_set = {
	.decode = decode,
	.decode_flow = decode_flow,
	.may_start_with_vector = x86_may_start_with_vector,
	.may_end_with_work = x86_may_end_with_work,
	.find_start = x86_find_start,
	.visit_references = x86_visit_references,
	.name = x86_name,
	.format = x86_format,
	.cpu_widths = x86_cpu_widths,
	.fp_mode = x86_fp_mode,
	.find_mode_change = x86_find_mode_change,
	.formula = x86_formula,
	.find_fpu_denormal = x86_find_fpu_denormal,
	.variants = &x86_variant_rules,
	.fpu_name = "x87",
	.ftz_name = "FTZ",
	.daz_name = "DAZ",
	.wide_build_option = "-march=x86-64-v3",
	.wide_builds = "* -m@(avx2|avx512|arch=@(native|x86-64-v[34]|znver|core-avx2|"
		       "@(has|broad)well|+([a-z])@(lake|rapids)))*",
	.no_fpu_build_option = "-msse2 -mfpmath=sse",
	.flush_statement = "_mm_setcsr(_mm_getcsr() | 0x8040)",
	.silent_insns = "rsqrtps, vrcp14ps or one with {sae}",
	.exceptions = { .invalid = BIT(0),
			.denormal = BIT(1),
			.divzero = BIT(2),
			.overflow = BIT(3) },
	.no_gather_option = "-mtune-ctrl=^use_gather,^use_gather_2parts,^use_gather_4parts",
	.exception_names = x86_exception_names,
};
