#include "arch/x86/decode.h"

#include "arch/x86/mnemonic.h"
#include "arch/x86/registers.h"

struct decoded {
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static ZydisDecoder decoder_for(bool is_32bit)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_32bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 is_32bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	return decoder;
}

static bool decode_fully(struct byte_span code, bool is_32bit, struct decoded *ret)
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
	return true;
}

static ZydisRegisterClass register_class(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
		       ZydisRegisterGetClass(operand->reg.value) :
		       ZYDIS_REGCLASS_INVALID;
}

/* In bits; 0 if @operand is no vector register. */
static unsigned int vector_width(const ZydisDecodedOperand *operand)
{
	switch (register_class(operand)) {
	case ZYDIS_REGCLASS_MMX:
		return 64;
	case ZYDIS_REGCLASS_XMM:
		return 128;
	case ZYDIS_REGCLASS_YMM:
		return 256;
	case ZYDIS_REGCLASS_ZMM:
		return 512;
	case ZYDIS_REGCLASS_TMM:
		return X86_TILE_BITS;
	default:
		return 0;
	}
}

static bool is_captured_vector(const ZydisDecodedOperand *operand)
{
	return vector_width(operand) >= 128 && vector_width(operand) < X86_TILE_BITS;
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

static void note_register(struct insn *insn, const ZydisDecodedOperand *operand)
{
	bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		insn->gprs |= gpr_bit(operand->mem.base) | gpr_bit(operand->mem.index);
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return;
	insn->gprs |= gpr_bit(operand->reg.value);
	insn->width = max(insn->width, vector_width(operand));
	if (!written)
		return;
	if (is_captured_vector(operand))
		insn->vectors_written |= BIT(ZydisRegisterGetId(operand->reg.value));
	else if (register_class(operand) == ZYDIS_REGCLASS_MASK)
		insn->preds_written |= BIT(ZydisRegisterGetId(operand->reg.value));
	else if (gpr_bit(operand->reg.value))
		insn->writes_gpr = true;
}

static enum lane_type element_type(const ZydisDecodedOperand *operand)
{
	unsigned int size = operand->element_size / 8;

	switch (operand->element_type) {
	case ZYDIS_ELEMENT_TYPE_FLOAT16:
		return LANE_F16;
	case ZYDIS_ELEMENT_TYPE_FLOAT32:
		return LANE_F32;
	case ZYDIS_ELEMENT_TYPE_FLOAT64:
		return LANE_F64;
	case ZYDIS_ELEMENT_TYPE_INT:
	case ZYDIS_ELEMENT_TYPE_UINT:
		if (count_bits(size) != 1 || size > 8)
			return LANE_NONE;
		return (operand->element_type == ZYDIS_ELEMENT_TYPE_INT ? LANE_I8 : LANE_U8) +
		       __builtin_ctz(size);
	default:
		return LANE_NONE;
	}
}

static enum operand_place place_of(const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM ? PLACE_MEMORY : PLACE_NONE;
	if (register_class(operand) == ZYDIS_REGCLASS_MASK)
		return PLACE_PRED;
	return is_captured_vector(operand) ? PLACE_VECTOR : PLACE_NONE;
}

static struct insn_operand convert_operand(const struct decoded *decoded, unsigned int index,
					   struct mnemonic traits)
{
	const ZydisDecodedOperand *from = &decoded->operands[index];
	unsigned int bytes = from->size / 8;
	struct insn_operand operand = {
		.place = place_of(from),
		.read = from->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
		.written = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
	};
	bool two_in_one = decoded->insn.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
			  operand.read && !(traits.flags & MNEMONIC_UNARY);

	operand.type = operand.written && !two_in_one ? traits.result : traits.source;
	/* Among floats, an integer register of a move is a control, such as the lanes to pick. */
	if (!operand.type || (traits.kind == INSN_MOVE && index && vector_width(from) &&
			      from->element_type == ZYDIS_ELEMENT_TYPE_UINT))
		operand.type = element_type(from);
	if (operand.place != PLACE_MEMORY)
		operand.reg = ZydisRegisterGetId(from->reg.value);
	if (operand.place == PLACE_VECTOR && traits.flags & MNEMONIC_WHOLE)
		bytes = vector_width(from) / 8;
	if (operand.place == PLACE_PRED ||
	    (traits.flags & MNEMONIC_UNTYPED && decoded->insn.avx.mask.reg <= ZYDIS_REGISTER_K0))
		operand.type = LANE_NONE;
	operand.nr_lanes = traits.flags & MNEMONIC_SCALAR ?
				   1 :
				   min(bytes, 8 * X86_MAX_VECTOR_QWORDS) / lane_size(operand.type);
	return operand;
}

/* Zydis counts as read what an instruction only passes through, or never looks at. */
static void keep_true_inputs(struct insn *insn, const struct decoded *decoded,
			     struct mnemonic traits)
{
	struct insn_operand *first = insn->operands, *last = first + insn->nr_operands - 1;
	bool merges_upper =
		!insn->legacy && insn->scalar && decoded->insn.operand_count_visible > 2;

	if (insn_is_float_arithmetic(insn) && first->written && !insn->legacy)
		first->read = traits.flags & MNEMONIC_ACCUMULATES;
	if (traits.flags & MNEMONIC_UNARY && first->written) {
		first->read = false;
		if (merges_upper)
			first[1].read = false;
	}
	if (traits.flags & MNEMONIC_IDIOM && last > first && last->place == last[-1].place &&
	    last->reg == last[-1].reg) {
		insn->kind = INSN_MOVE;
		last->read = last[-1].read = false;
	}
}

/* A conversion uses as many lanes of each operand as fit in the other. */
static void limit_lanes(struct insn *insn, const struct decoded *decoded, struct mnemonic traits)
{
	struct insn_operand *first = insn->operands, *last = first + insn->nr_operands - 1;

	if (traits.kind == INSN_CONVERT && !decoded->insn.avx.broadcast.mode)
		first->nr_lanes = last->nr_lanes = min(first->nr_lanes, last->nr_lanes);
	if (traits.flags & MNEMONIC_DOT) {
		unsigned int ignored = ~decoded->insn.raw.imm[0].value.u >> 4 & 0xf;

		for (struct insn_operand *operand = first; operand <= last; operand++)
			operand->ignored_lanes = operand->read ? ignored * 0x11 : 0;
	}
}

static void apply_mask(struct insn *insn)
{
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		struct insn_operand *operand = &insn->operands[i];
		bool lane_by_lane = insn->kind != INSN_MOVE || operand->written ||
				    insn->mask.place == PLACE_VECTOR;

		if (operand->place != PLACE_PRED && lane_by_lane &&
		    operand->nr_lanes % insn->mask.nr_lanes == 0)
			operand->lanes_per_bit = operand->nr_lanes / insn->mask.nr_lanes;
	}
}

static void find_mask(struct insn *insn, const struct decoded *decoded, struct mnemonic traits)
{
	const struct insn_operand *first = insn->operands;

	if (traits.flags & MNEMONIC_SIGN_MASK) {
		insn->mask = insn->operands[1];
		insn->mask.type = lane_size(first->type) == 4 ? LANE_I32 : LANE_I64;
		insn->mask_stride = 8 * lane_size(insn->mask.type);
		insn->mask_bit = insn->mask_stride - 1;
		insn->operands[1] = insn->operands[--insn->nr_operands];
	} else if (decoded->insn.avx.mask.reg > ZYDIS_REGISTER_K0 &&
		   !(traits.flags & MNEMONIC_NO_MASK)) {
		insn->mask = (struct insn_operand){
			.place = PLACE_PRED,
			.reg = decoded->insn.avx.mask.reg - ZYDIS_REGISTER_K0,
			.nr_lanes = first[first->place == PLACE_PRED].nr_lanes,
			.read = true,
		};
		insn->mask_stride = 1;
		/* Complex halves come in pairs, which Zydis takes for single floats. */
		if (first->type == LANE_F16 && !insn->scalar &&
		    decoded->operands[0].element_type == ZYDIS_ELEMENT_TYPE_FLOAT32)
			insn->mask.nr_lanes /= 2;
	}
	if (insn->mask.nr_lanes)
		apply_mask(insn);
}

/* The type of the first input that has one, but floats before integers. */
static enum lane_type working_type(const struct insn *insn, struct mnemonic traits)
{
	enum lane_type type = LANE_NONE;

	if (lane_is_float(traits.source) || lane_is_float(traits.result))
		return lane_is_float(traits.source) ? traits.source : traits.result;
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		type = insn->operands[i].type ?: type;
		if (type && insn->operands[i].read)
			break;
	}
	return type;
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

static void describe_vector_use(struct insn *insn, const struct decoded *decoded)
{
	struct mnemonic traits = mnemonic_lookup(decoded->insn.mnemonic);

	insn->kind = traits.kind;
	insn->scalar = traits.flags & MNEMONIC_SCALAR;
	insn->legacy =
		decoded->insn.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && insn->width == 128;
	for (unsigned int i = 0; i < decoded->insn.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (place_of(operand) && operand->encoding != ZYDIS_OPERAND_ENCODING_MASK &&
		    insn->nr_operands < INSN_MAX_OPERANDS)
			insn->operands[insn->nr_operands++] = convert_operand(decoded, i, traits);
	}
	if (insn->nr_operands) {
		keep_true_inputs(insn, decoded, traits);
		limit_lanes(insn, decoded, traits);
		find_mask(insn, decoded, traits);
	}
	insn->loads = traits.flags & MNEMONIC_COPY && insn->operands[1].place == PLACE_MEMORY &&
		      !insn->mask.place;
	insn->type = working_type(insn, traits);
	insn->result_type = insn->legacy && traits.result ? traits.result : insn->operands[0].type;
}

static bool decode(struct byte_span code, bool is_32bit, struct insn *ret)
{
	struct decoded decoded;

	*ret = (struct insn){};
	if (!decode_fully(code, is_32bit, &decoded))
		return x86_decode_newer(code, is_32bit, ret);
	set_flow(ret, &decoded.insn);
	memcpy(ret->bytes, code.data, ret->length);
	ret->is_32bit = is_32bit;
	for (unsigned int i = 0; i < decoded.insn.operand_count; i++)
		note_register(ret, &decoded.operands[i]);
	if (decoded.insn.meta.category == ZYDIS_CATEGORY_X87_ALU)
		ret->kind = INSN_FPU;
	else if (ret->width == X86_TILE_BITS)
		ret->kind = INSN_OPAQUE;
	else if (ret->width)
		describe_vector_use(ret, &decoded);
	/* Prefetches, fences and crc32 came with SSE, but are general-purpose. */
	if (ret->kind != INSN_PLAIN || ret->preds_written)
		ret->isa = ret->width == 64 ? ISA_MMX : extension_of(decoded.insn.meta.isa_set);
	return true;
}

bool x86_is_lean_vector_insn(struct byte_span code, bool is_32bit)
{
	struct decoded decoded;
	struct insn insn;

	return decode(code, is_32bit, &insn) && insn_is_vector(&insn) &&
	       decode_fully(code, is_32bit, &decoded) && !has_idle_prefix(&decoded.insn);
}

static void format_unknown(const struct insn *insn, struct buffer *out)
{
	buffer_printf(out, "(%s)", insn->isa ? insn_isa_name(insn->isa) : "unknown");
	for (unsigned int i = 0; i < insn->length; i++)
		buffer_printf(out, " %02x", insn->bytes[i]);
}

static void format(const struct insn *insn, u64 address, struct buffer *out)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} properties[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};
	ZydisFormatter formatter;
	struct decoded decoded;
	char text[256];

	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	array_for_each(setting, properties)
		ZydisFormatterSetProperty(&formatter, setting->property, setting->value);
	if (decode_fully((struct byte_span){ insn->bytes, insn->length }, insn->is_32bit,
			 &decoded) &&
	    ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
		    &formatter, &decoded.insn, decoded.operands, decoded.insn.operand_count_visible,
		    text, sizeof(text), address, NULL)))
		buffer_add_string(out, text);
	else if (insn->unknown)
		format_unknown(insn, out);
	else
		buffer_add_string(out, "(bad)");
}

const struct insn_set x86_insn_set = {
	.decode = decode,
	.decode_flow = decode_flow,
	.may_start_with_vector = x86_may_start_with_vector,
	.may_end_with_work = x86_may_end_with_work,
	.find_start = x86_find_start,
	.format = format,
	.cpu_widths = x86_cpu_widths,
	.fp_mode = x86_fp_mode,
	.fp_mode_hint = x86_fp_mode_hint,
	.fpu_name = "x87",
	.ftz_name = "FTZ",
	.daz_name = "DAZ",
	.wide_build_option = "-march=x86-64-v3",
	.exception_names = x86_exception_names,
};
