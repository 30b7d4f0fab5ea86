/*
 * Instructions that are newer than Zydis. Their encodings are regular enough to give
 * the length, the extension and mostly the width; what they do stays unknown.
 */
#include "arch/x86/decode.h"
#include "arch/x86/registers.h"

enum {
	BYTE_EVEX = 0x62,
	BYTE_VEX3 = 0xc4,
	BYTE_REX2 = 0xd5,
	MAP_APX = 4,
};

/* A bit for each value of the field that stands for a mandatory prefix. */
enum {
	PP_NONE = 1,
	PP_66 = 2,
	PP_F3 = 4,
	PP_F2 = 8,
	PP_ANY = 15
};

enum shape {
	NO_VECTORS,
	PACKED,
	SCALAR,
	TILES,
};

/* The first row to match decides. What Zydis decodes never gets here, so a range may span it. */
static const struct opcode_range {
	u8 escape, map, first, last, prefixes;
	enum insn_isa isa;
	enum shape shape;
} opcode_ranges[] = {
	{ BYTE_VEX3, 2, 0x48, 0x4a, PP_ANY, ISA_AMX, TILES },
	{ BYTE_VEX3, 2, 0x50, 0x51, PP_ANY, ISA_AVX_VNNI_INT8, PACKED },
	{ BYTE_VEX3, 2, 0x5c, 0x6f, PP_ANY, ISA_AMX, TILES },
	{ BYTE_VEX3, 2, 0x72, 0x72, PP_F3, ISA_AVX_NE_CONVERT, PACKED },
	{ BYTE_VEX3, 2, 0xb0, 0xb1, PP_ANY, ISA_AVX_NE_CONVERT, PACKED },
	{ BYTE_VEX3, 2, 0xb4, 0xb5, PP_66, ISA_AVX_IFMA, PACKED },
	{ BYTE_VEX3, 2, 0xcb, 0xcd, PP_F2, ISA_SHA512, PACKED },
	{ BYTE_VEX3, 2, 0xd2, 0xd3, PP_ANY, ISA_AVX_VNNI_INT16, PACKED },
	{ BYTE_VEX3, 2, 0xda, 0xda, PP_NONE | PP_66, ISA_SM3, PACKED },
	{ BYTE_VEX3, 2, 0xda, 0xda, PP_F3 | PP_F2, ISA_SM4, PACKED },
	{ BYTE_VEX3, 3, 0xde, 0xde, PP_66, ISA_SM3, PACKED },
	{ BYTE_VEX3, 5, 0xfd, 0xfd, PP_ANY, ISA_AMX, TILES },

	{ BYTE_EVEX, 1, 0x2e, 0x2f, PP_F3 | PP_F2, ISA_AVX10_2, SCALAR },
	{ BYTE_EVEX, 1, 0x7e, 0x7e, PP_F3, ISA_AVX10_2, SCALAR },
	{ BYTE_EVEX, 1, 0x90, 0x93, PP_ANY, ISA_APX, NO_VECTORS },
	{ BYTE_EVEX, 1, 0xd6, 0xd6, PP_66, ISA_AVX10_2, SCALAR },
	{ BYTE_EVEX, 2, 0x49, 0x4b, PP_ANY, ISA_AMX, TILES },
	{ BYTE_EVEX, 2, 0x50, 0x52, PP_ANY, ISA_AVX10_2, PACKED },
	{ BYTE_EVEX, 2, 0x67, 0x67, PP_66, ISA_AVX10_2, PACKED },
	{ BYTE_EVEX, 2, 0x6d, 0x6d, PP_ANY, ISA_AMX, TILES },
	{ BYTE_EVEX, 2, 0x74, 0x74, PP_ANY, ISA_AVX10_2, PACKED },
	{ BYTE_EVEX, 2, 0xd2, 0xd3, PP_ANY, ISA_AVX10_2, PACKED },
	{ BYTE_EVEX, 2, 0xda, 0xda, PP_F3 | PP_F2, ISA_SM4, PACKED },
	{ BYTE_EVEX, 2, 0xe0, 0xf7, PP_ANY, ISA_APX, NO_VECTORS },
	{ BYTE_EVEX, 3, 0x07, 0x07, PP_ANY, ISA_AMX, TILES },
	{ BYTE_EVEX, 3, 0x77, 0x77, PP_ANY, ISA_AMX, TILES },
	{ BYTE_EVEX, 3, 0xf0, 0xf0, PP_F2, ISA_APX, NO_VECTORS },
	{ BYTE_EVEX, 3, 0x08, 0xc2, PP_F2, ISA_AVX10_2, PACKED },
	{ BYTE_EVEX, 3, 0x42, 0x42, PP_F3, ISA_AVX10_2, PACKED },
	{ BYTE_EVEX, 3, 0x52, 0x52, PP_ANY, ISA_AVX10_2, PACKED },
	{ BYTE_EVEX, 3, 0x53, 0x53, PP_ANY, ISA_AVX10_2, SCALAR },
	{ BYTE_EVEX, MAP_APX, 0x00, 0xff, PP_ANY, ISA_APX, NO_VECTORS },
	{ BYTE_EVEX, 5, 0x2e, 0x2f, PP_ANY, ISA_AVX10_2, SCALAR },
	{ BYTE_EVEX, 5, 0x6c, 0x6e, PP_F3 | PP_F2, ISA_AVX10_2, SCALAR },
	{ BYTE_EVEX, 5, 0x7e, 0x7e, PP_F3, ISA_AVX10_2, SCALAR },
	{ BYTE_EVEX, 5, 0x18, 0x74, PP_ANY, ISA_AVX10_2, PACKED },
	{ BYTE_EVEX, 6, 0x2c, 0xbe, PP_NONE, ISA_AVX10_2, PACKED },

	/* The maps that have room for more. */
	{ BYTE_VEX3, 2, 0x00, 0xff, PP_ANY, ISA_NONE, NO_VECTORS },
	{ BYTE_VEX3, 3, 0x00, 0xff, PP_ANY, ISA_NONE, NO_VECTORS },
	{ BYTE_EVEX, 2, 0x00, 0xff, PP_ANY, ISA_NONE, NO_VECTORS },
	{ BYTE_EVEX, 3, 0x00, 0xff, PP_ANY, ISA_NONE, NO_VECTORS },
	{ BYTE_EVEX, 5, 0x00, 0xff, PP_ANY, ISA_NONE, NO_VECTORS },
	{ BYTE_EVEX, 6, 0x00, 0xff, PP_ANY, ISA_NONE, NO_VECTORS },
};

/* What VEX and EVEX have in common. */
struct vex_fields {
	u8 escape, map, prefix;
	bool wide;
	u16 width;
	const u8 *opcode; /* ModRM follows */
};

static struct vex_fields read_fields(const u8 *bytes)
{
	bool is_evex = bytes[0] == BYTE_EVEX;
	/* Embedded rounding takes the place of the length, and implies the greatest. */
	bool rounds = bytes[3] & 0x10 && bytes[5] >> 6 == 3;
	unsigned int length = !is_evex ? bytes[2] >> 2 & 1 : rounds ? 2 : bytes[3] >> 5 & 3;

	return (struct vex_fields){
		.escape = bytes[0],
		.map = bytes[1] & (is_evex ? 7 : 31),
		.prefix = BIT(bytes[2] & 3),
		.wide = bytes[2] >> 7,
		.width = 128 << length,
		.opcode = bytes + 3 + is_evex,
	};
}

static const struct opcode_range *find_range(const struct vex_fields *vex)
{
	array_for_each(range, opcode_ranges) {
		if (range->escape == vex->escape && range->map == vex->map &&
		    range->prefixes & vex->prefix && range->first <= *vex->opcode &&
		    *vex->opcode <= range->last)
			return range;
	}
	return NULL;
}

/* Of ModRM, SIB and the displacement. */
static unsigned int address_size(const u8 *modrm)
{
	unsigned int mod = modrm[0] >> 6, has_sib = mod != 3 && (modrm[0] & 7) == 4;
	bool has_no_base = !mod && (modrm[has_sib] & 7) == 5;

	return 1 + has_sib + (mod == 1 ? 1 : mod == 2 || has_no_base ? 4 : 0);
}

static unsigned int immediate_size(const struct vex_fields *vex)
{
	unsigned int full = vex->prefix == PP_66 && !vex->wide ? 2 : 4;
	bool is_test = !(vex->opcode[1] & 0x30);

	if (vex->map != MAP_APX)
		return vex->map == 3;
	switch (*vex->opcode) {
	case 0x24: /* shld */
	case 0x2c: /* shrd */
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0:
	case 0xc1:
		return 1;
	case 0x69:
	case 0x81:
		return full;
	case 0xf6:
		return is_test;
	case 0xf7:
		return is_test ? full : 0;
	default:
		return 0;
	}
}

static bool decode_by_range(const u8 *bytes, size_t at, bool is_32bit, struct insn *ret)
{
	struct vex_fields vex = read_fields(bytes + at);
	const struct opcode_range *range = find_range(&vex);

	if (!range || vex.width > 512 ||
	    (is_32bit && (bytes[at + 1] < 0xc0 || range->isa == ISA_APX)))
		return false;
	*ret = (struct insn){
		.length = vex.opcode + 1 - bytes + address_size(vex.opcode + 1) +
			  immediate_size(&vex),
		.isa = range->isa,
		.kind = range->shape == NO_VECTORS ? INSN_PLAIN : INSN_OPAQUE,
		.width = range->shape == NO_VECTORS ? 0 :
			 range->shape == TILES	    ? X86_TILE_BITS :
						      vex.width,
		.scalar = range->shape == SCALAR,
	};
	return true;
}

/* APX adds bits to the numbers of registers. Without those, @twin is of the same sort. */
static bool decode_by_twin(const u8 twin[INSN_MAX_LENGTH], struct insn *ret)
{
	struct insn old;

	if (!x86_insn_set.decode((struct byte_span){ twin, INSN_MAX_LENGTH }, false, &old))
		return false;
	*ret = (struct insn){
		.length = old.length,
		.isa = old.unknown ? old.isa : ISA_APX,
		.kind = insn_computes(&old) && old.width ? INSN_OPAQUE : old.kind,
		.flow = old.flow,
		.landmark = old.landmark,
		.width = old.width,
		.scalar = old.scalar,
	};
	return true;
}

static bool decode_evex(u8 *bytes, size_t at, bool is_32bit, struct insn *ret)
{
	const u8 base_bit = 0x08, inverted_reg_bit = 0x10, inverted_index_bit = 0x04;
	u8 *evex = bytes + at;

	if (!(evex[1] & base_bit) && evex[1] & inverted_reg_bit && evex[2] & inverted_index_bit)
		return decode_by_range(bytes, at, is_32bit, ret);
	/* Only an address has an index. */
	if (is_32bit || (!(evex[2] & inverted_index_bit) && evex[5] >> 6 == 3))
		return false;
	evex[1] = (evex[1] & ~base_bit) | inverted_reg_bit;
	evex[2] |= inverted_index_bit;
	return decode_by_twin(bytes, ret);
}

/* REX2 stands for REX and, with its highest bit, for the escape 0f. */
static bool decode_rex2(u8 *bytes, size_t at, struct insn *ret)
{
	u8 *rex2 = bytes + at, opcode = rex2[2];
	bool is_escaped = rex2[1] >> 7, is_jmpabs = !is_escaped && opcode == 0xa1;
	const u16 reserved_rows =
		is_escaped ? BIT(3) | BIT(8) : BIT(4) | BIT(7) | BIT(10) | BIT(14);

	if ((reserved_rows & BIT(opcode >> 4) && !is_jmpabs) ||
	    (!is_escaped && (opcode == 0x0f || x86_is_prefix(opcode))))
		return false;
	rex2[!is_escaped] = 0x40 | (rex2[1] & 0x0f);
	rex2[is_escaped] = is_escaped ? 0x0f : 0x40; /* of two REX, the first is ignored */
	if (!decode_by_twin(bytes, ret))
		return false;
	if (is_jmpabs)
		ret->flow = FLOW_INDIRECT;
	return true;
}

static bool decode_padded(u8 *bytes, bool is_32bit, struct insn *ret)
{
	bool allows_vex = true;
	size_t at = 0;

	for (; at < INSN_MAX_LENGTH && x86_is_prefix(bytes[at]); at++) {
		if ((bytes[at] & 0xf0) == 0x40)
			return false;
		/* 16-bit addresses have another form. */
		allows_vex &= bytes[at] < 0x66 || (bytes[at] == 0x67 && !is_32bit);
	}
	switch (bytes[at]) {
	case BYTE_VEX3:
		return allows_vex && decode_by_range(bytes, at, is_32bit, ret);
	case BYTE_EVEX:
		return allows_vex && decode_evex(bytes, at, is_32bit, ret);
	case BYTE_REX2:
		return !is_32bit && decode_rex2(bytes, at, ret);
	default:
		return false;
	}
}

bool x86_decode_newer(struct byte_span code, bool is_32bit, struct insn *ret)
{
	size_t size = min(code.size, INSN_MAX_LENGTH);
	u8 padded[2 * INSN_MAX_LENGTH] = {};
	struct insn insn;

	if (!size)
		return false;
	memcpy(padded, code.data, size);
	if (!decode_padded(padded, is_32bit, &insn) || insn.length > size)
		return false;
	memcpy(insn.bytes, code.data, insn.length);
	insn.is_32bit = is_32bit;
	insn.unknown = true;
	insn.vectors_written = X86_ALL_VECTORS;
	insn.preds_written = X86_ALL_OPMASKS;
	insn.writes_gpr = true;
	*ret = insn;
	return true;
}
