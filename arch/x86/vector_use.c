#include "arch/x86/vector_use.h"

static enum lane_type element_type(const ZydisDecodedOperand *operand, bool is_scalar)
{
	/* Zydis has the 64-bit integer that cvtsi2ss loads as two of 32 bits. */
	unsigned int size =
		(is_scalar && operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? operand->size :
									   operand->element_size) /
		8;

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

static bool is_indexed_by_vector(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
}

/* The memory of a gather or a scatter is in no one place, so its indices stand for it. */
static ZydisRegister register_of(const ZydisDecodedOperand *operand)
{
	if (is_indexed_by_vector(operand))
		return operand->mem.index;
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value :
							      ZYDIS_REGISTER_NONE;
}

static enum operand_place place_of(const ZydisDecodedOperand *operand)
{
	if (is_captured_vector(register_of(operand)))
		return PLACE_VECTOR;
	if (is_opmask(register_of(operand)))
		return PLACE_PRED;
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? PLACE_MEMORY : PLACE_NONE;
}

/* An instruction on its way from Zydis's terms to ours. */
struct translation {
	const struct decoded *decoded;
	struct mnemonic traits;
	bool is_legacy;
	bool is_masked;	 /* by an opmask */
	bool broadcasts; /* one lane in memory stands for all */
};

/* The one instruction whose first input is the data in one form, and the indices in another. */
static bool picks_by_immediate(const struct translation *how)
{
	const ZydisDecodedInstruction *insn = &how->decoded->insn;

	return insn->mnemonic == ZYDIS_MNEMONIC_VPERMPD && insn->raw.imm[0].size;
}

static enum lane_type type_of(const struct translation *how, const ZydisDecodedOperand *from,
			      enum position position)
{
	const struct mnemonic *traits = &how->traits;

	if (place_of(from) == PLACE_PRED ||
	    (traits->flags & MNEMONIC_UNTYPED && !how->is_masked && !how->broadcasts))
		return LANE_NONE;
	if (position == traits->other.at && !picks_by_immediate(how))
		return traits->other.type;
	/* What is left of a gather's operands is its mask, which it clears as it goes. */
	if (traits->kind == INSN_GATHER && position == AT_SECOND)
		return lane_size(traits->source) == 4 ? LANE_I32 : LANE_I64;
	return (position == AT_DESTINATION ? traits->result : traits->source) ?:
		       element_type(from, traits->flags & MNEMONIC_SCALAR);
}

/* Of the first input, as in vsqrtss. */
static bool only_lends_upper_lanes(const struct translation *how)
{
	const struct decoded *decoded = how->decoded;
	const unsigned int nr = decoded->insn.operand_count_visible;

	if (!(how->traits.flags & MNEMONIC_SCALAR) || how->is_legacy || nr <= 2)
		return false;
	/* A move has three vectors only in the form that merges two. */
	return how->traits.flags & MNEMONIC_UNARY ||
	       (how->traits.flags & MNEMONIC_COPY &&
		place_of(&decoded->operands[nr - 2]) == PLACE_VECTOR &&
		place_of(&decoded->operands[0]) == PLACE_VECTOR);
}

static struct insn_operand convert_operand(const struct translation *how,
					   const ZydisDecodedOperand *from, enum position position)
{
	unsigned int flags = how->traits.flags, bits = from->size;
	struct insn_operand operand = {
		.place = place_of(from),
		.type = type_of(how, from, position),
		.read = from->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
		.written = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
	};

	if (operand.place != PLACE_MEMORY)
		operand.reg = ZydisRegisterGetId(register_of(from));
	if (operand.place == PLACE_VECTOR && flags & MNEMONIC_WHOLE)
		bits = vector_width(register_of(from));
	if (flags & MNEMONIC_SCALAR)
		operand.nr_lanes = flags & MNEMONIC_COMPLEX ? 2 : 1;
	else if (flags & MNEMONIC_ONE_COUNT && position == AT_SECOND)
		operand.nr_lanes = 1;
	else
		operand.nr_lanes =
			min(bits / 8, 8 * X86_MAX_VECTOR_QWORDS) / lane_size(operand.type);

	if (position == AT_INDEX) {
		operand.read = true;
		operand.written = false;
	}
	/* Zydis counts as read what an instruction only passes through. */
	if (position == AT_DESTINATION)
		operand.read = flags & MNEMONIC_ACCUMULATES && operand.place == PLACE_VECTOR;
	if (position == AT_FIRST)
		operand.read = !only_lends_upper_lanes(how);
	return operand;
}

/* In the legacy encodings, the first input is also the destination. */
static enum position first_position(const struct translation *how)
{
	const ZydisDecodedOperand *first = how->decoded->operands;
	bool is_read = first->actions & ZYDIS_OPERAND_ACTION_MASK_READ ||
		       (how->traits.flags & MNEMONIC_WHOLE && place_of(first) == PLACE_VECTOR);
	bool two_in_one = how->is_legacy && is_read && !(how->traits.flags & MNEMONIC_UNARY);

	return first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE && !two_in_one ? AT_DESTINATION :
										 AT_FIRST;
}

static void list_operands(struct insn *insn, const struct translation *how)
{
	const struct decoded *decoded = how->decoded;
	enum position position = first_position(how);

	for (const ZydisDecodedOperand *from = decoded->operands;
	     from < decoded->operands + decoded->insn.operand_count; from++) {
		struct insn_operand *operand = &insn->operands[insn->nr_operands];

		if (from->encoding == ZYDIS_OPERAND_ENCODING_MASK)
			continue;
		if (place_of(from) && insn->nr_operands < INSN_MAX_OPERANDS) {
			*operand = convert_operand(
				how, from, is_indexed_by_vector(from) ? AT_INDEX : position);
			insn->nr_operands++;
		}
		position++;
	}
}

/* Such as a register minus itself. */
static void find_idiom(struct insn *insn, const struct translation *how)
{
	const struct decoded *decoded = how->decoded;
	const ZydisDecodedOperand *last =
		&decoded->operands[decoded->insn.operand_count_visible - 1];

	if (!(how->traits.flags & MNEMONIC_IDIOM) || register_of(last) != register_of(last - 1))
		return;
	insn->kind = INSN_MOVE;
	for (unsigned int i = 0; i < insn->nr_operands; i++)
		insn->operands[i].read = false;
}

static bool is_broadcast(const struct translation *how, const struct insn_operand *operand)
{
	return how->broadcasts && operand->place == PLACE_MEMORY;
}

/* Where lanes change their size, as many take part as fit in the widest operand. */
static void limit_lanes(struct insn *insn, const struct translation *how)
{
	unsigned int bits = how->decoded->insn.avx.vector_length ?: 128, nr = UINT16_MAX;

	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		const struct insn_operand *operand = &insn->operands[i];

		nr = min(nr, is_broadcast(how, operand) ? bits / 8 / lane_size(operand->type) :
							  operand->nr_lanes);
	}
	for (unsigned int i = 0; i < insn->nr_operands; i++)
		insn->operands[i].nr_lanes = min(insn->operands[i].nr_lanes, nr);
	/* That operand may be in memory. */
	if (!insn->scalar)
		insn->width = max(insn->width, bits);
}

static void ignore_lanes(struct insn *insn, const struct translation *how)
{
	unsigned int ignored = 0;

	if (how->traits.flags & MNEMONIC_DOT)
		ignored = (~how->decoded->insn.raw.imm[0].value.u >> 4 & 0xf) * 0x11;
	if (how->traits.flags & MNEMONIC_EVEN_LANES)
		ignored = 0xaaaa;
	for (unsigned int i = 0; i < insn->nr_operands; i++)
		insn->operands[i].ignored_lanes = insn->operands[i].read ? ignored : 0;
}

/* A bit of an opmask stands for a lane of the result, or of what a comparison compares. */
static unsigned int opmask_lanes(const struct insn *insn, const struct translation *how)
{
	unsigned int nr = insn->operands[0].nr_lanes;

	if (insn->operands[0].place == PLACE_PRED && !insn->scalar)
		nr = how->decoded->insn.avx.vector_length / 8 /
		     lane_size(insn->operands[insn->nr_operands - 1].type);
	return how->traits.flags & MNEMONIC_COMPLEX ? nr / 2 : nr;
}

static void find_mask(struct insn *insn, const struct translation *how)
{
	if (how->traits.flags & MNEMONIC_SIGN_MASK) {
		unsigned int size = lane_size(insn->operands[0].type);

		insn->mask = insn->operands[1];
		insn->mask.type = size == 1 ? LANE_I8 : size == 4 ? LANE_I32 : LANE_I64;
		insn->mask_stride = 8 * lane_size(insn->mask.type);
		insn->mask_bit = insn->mask_stride - 1;
		insn->operands[1] = insn->operands[--insn->nr_operands];
	} else if (how->is_masked && !(how->traits.flags & MNEMONIC_NO_MASK)) {
		insn->mask = (struct insn_operand){
			.place = PLACE_PRED,
			.reg = how->decoded->insn.avx.mask.reg - ZYDIS_REGISTER_K0,
			.nr_lanes = insn->pred_bits,
			.read = true,
		};
		insn->mask_stride = 1;
	}
}

static void apply_mask(struct insn *insn, const struct translation *how)
{
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		struct insn_operand *operand = &insn->operands[i];
		bool stays = !(how->traits.flags & MNEMONIC_CROSSES) && !is_broadcast(how, operand);

		/* A table that is also the destination is read whole. */
		if (operand->place != PLACE_PRED &&
		    (stays || (operand->written && !operand->read)) &&
		    operand->nr_lanes % insn->mask.nr_lanes == 0)
			operand->lanes_per_bit = operand->nr_lanes / insn->mask.nr_lanes;
	}
}

/* That of its inputs, but floats before integers. */
static enum lane_type working_type(const struct insn *insn, const struct translation *how)
{
	const struct mnemonic *traits = &how->traits;
	enum lane_type type = LANE_NONE;

	if (lane_is_float(traits->result) && !lane_is_float(traits->source))
		return traits->result;
	if (traits->source)
		return traits->source;
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		type = insn->operands[i].type ?: type;
		if (type && insn->operands[i].read)
			break;
	}
	return type;
}

/* The half-precision types never flush, or always do; and so do the estimates of SSE. */
static bool ignores_flushing(const struct insn *insn, const struct translation *how)
{
	return insn->type == LANE_F16 || insn->type == LANE_BF16 ||
	       insn->result_type == LANE_BF16 ||
	       (insn->op == OP_ESTIMATE &&
		how->decoded->insn.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX);
}

void describe_fpu_use(struct insn *insn, const struct decoded *decoded)
{
	insn->kind = INSN_FPU;
	for (const ZydisDecodedOperand *from = decoded->operands;
	     from < decoded->operands + decoded->insn.operand_count_visible; from++) {
		enum lane_type type = element_type(from, true);

		if (place_of(from) != PLACE_MEMORY || !lane_is_float(type))
			continue;
		insn->result_type = type;
		insn->operands[insn->nr_operands++] = (struct insn_operand){
			.place = PLACE_MEMORY,
			.type = type,
			.nr_lanes = 1,
			.read = from->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
			.written = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
		};
	}
}

void describe_vector_use(struct insn *insn, const struct decoded *decoded)
{
	struct translation how = {
		.decoded = decoded,
		.traits = mnemonic_lookup(decoded->insn.mnemonic),
		.is_legacy = decoded->insn.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY,
		.is_masked = decoded->insn.avx.mask.reg > ZYDIS_REGISTER_K0,
		.broadcasts =
			decoded->insn.avx.broadcast.mode && !decoded->insn.avx.broadcast.is_static,
	};
	const struct mnemonic *traits = &how.traits;

	insn->kind = traits->kind;
	insn->scalar = traits->flags & MNEMONIC_SCALAR && insn->width > 64;
	insn->legacy = how.is_legacy && insn->width == 128;
	if (traits->flags & MNEMONIC_PAIR)
		insn->preds_written |= BIT(ZydisRegisterGetId(decoded->operands[0].reg.value) ^ 1);
	if (insn->kind == INSN_OPAQUE)
		return;
	list_operands(insn, &how);
	find_idiom(insn, &how);
	if (traits->flags & MNEMONIC_RESIZES)
		limit_lanes(insn, &how);
	ignore_lanes(insn, &how);
	if (how.is_masked || insn->operands[0].place == PLACE_PRED)
		insn->pred_bits = opmask_lanes(insn, &how);
	find_mask(insn, &how);
	if (insn->mask.nr_lanes)
		apply_mask(insn, &how);
	insn->loads = traits->flags & MNEMONIC_COPY && insn->operands[1].place == PLACE_MEMORY &&
		      !insn->mask.place;
	insn->type = working_type(insn, &how);
	insn->result_type =
		insn->operands[0].type ? traits->result ?: insn->operands[0].type : LANE_NONE;
	insn->is_silent =
		decoded->insn.avx.has_sae || insn->op == OP_ESTIMATE || insn->type == LANE_BF16;
	insn->ignores_flushing = ignores_flushing(insn, &how);
}
