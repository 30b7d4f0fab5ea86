#include "arch/x86/att_names.h"

#include "lib/base/text.h"

static const char *const renamed[][2] = {
	{ "cbw", "cbtw" }, { "cwde", "cwtl" }, { "cdqe", "cltq" },
	{ "cwd", "cwtd" }, { "cdq", "cltd" },  { "cqo", "cqto" },
};

static const char *const conditions[][2] = {
	{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" },
	{ "nbe", "a" }, { "nl", "ge" }, { "nle", "g" },
};

/* Unless a register tells it, these need the size of their memory operand. */
static const char sized_names[] =
	"adc add and bt btc btr bts cmp dec div idiv imul inc mov mul neg "
	"not or sbb sub test xor";
/* For these no register does. */
static const char always_sized_names[] = "crc32 cvtsi2sd cvtsi2ss nop rcl rcr rol ror sar shl shr "
					 "vcvtsi2sd vcvtsi2ss vcvtusi2sd vcvtusi2ss";

static const char *integer_suffix(unsigned int bits)
{
	return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : "q";
}

static const char *x87_suffix(const char *name, const ZydisDecodedOperand *memory)
{
	switch (memory->element_type) {
	case ZYDIS_ELEMENT_TYPE_FLOAT32:
		return "s";
	case ZYDIS_ELEMENT_TYPE_FLOAT64:
		return "l";
	case ZYDIS_ELEMENT_TYPE_FLOAT80:
		return "t";
	default:
		return name[1] != 'i'	  ? "" :
		       memory->size == 16 ? "s" :
		       memory->size == 32 ? "l" :
					    "ll";
	}
}

static const ZydisDecodedOperand *find_operand(const struct decoded *decoded, ZydisOperandType type)
{
	for (unsigned int i = 0; i < decoded->insn.operand_count_visible; i++) {
		if (decoded->operands[i].type == type)
			return &decoded->operands[i];
	}
	return NULL;
}

static const char *suffix_of(const struct decoded *decoded, const char *name)
{
	const ZydisDecodedOperand *memory = find_operand(decoded, ZYDIS_OPERAND_TYPE_MEMORY);
	const ZydisDecodedOperand *reg = find_operand(decoded, ZYDIS_OPERAND_TYPE_REGISTER);

	if (!memory)
		return "";
	if (text_has_word(always_sized_names, name, false) ||
	    (!reg && text_has_word(sized_names, name, false)))
		return integer_suffix(memory->size);
	if (name[0] == 'f')
		return x87_suffix(name, memory);
	/* A narrowing conversion fills an XMM register from 128 bits as from 256. */
	if (text_starts_with(name, "vcvt") && reg == decoded->operands && reg->size == 128 &&
	    memory->element_size > reg->element_size && memory->size >= 128)
		return memory->size == 128 ? "x" : memory->size == 256 ? "y" : "z";
	return "";
}

static bool add_conditional(const char *name, struct buffer *out)
{
	static const char *const stems[] = { "j", "set", "cmov" };

	array_for_each(stem, stems) {
		array_for_each(pair, conditions) {
			if (text_starts_with(name, *stem) &&
			    !strcmp(name + strlen(*stem), (*pair)[0])) {
				buffer_printf(out, "%s%s", *stem, (*pair)[1]);
				return true;
			}
		}
	}
	return false;
}

static void add_name(const struct decoded *decoded, const char *name, struct buffer *out)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;

	array_for_each(pair, renamed) {
		if (!strcmp(name, (*pair)[0]))
			name = (*pair)[1];
	}
	if (text_has_word("movzx movsx movsxd", name, false))
		buffer_printf(out, "%.4s%s%s", name, integer_suffix(decoded->operands[1].size),
			      integer_suffix(decoded->operands[0].size));
	else if (insn->meta.category == ZYDIS_CATEGORY_STRINGOP)
		buffer_printf(out, "%.4s%s", name, integer_suffix(insn->operand_width));
	/* Where the result is not in st(0), AT&T has always had the reverse forms swapped. */
	else if ((text_starts_with(name, "fsub") || text_starts_with(name, "fdiv")) &&
		 insn->opcode != 0xd8 && insn->raw.modrm.mod == 3)
		buffer_printf(out, "%.4s%s%s", name, name[4] == 'r' ? "" : "r",
			      name + 4 + (name[4] == 'r'));
	else if (!add_conditional(name, out))
		buffer_printf(out, "%s%s", name, suffix_of(decoded, name));
}

void x86_amend_att(const struct decoded *decoded, const char *text, struct buffer *out)
{
	const char *name = ZydisMnemonicGetString(decoded->insn.mnemonic);
	const char *rest = strstr(text, name) ?: text;

	buffer_add(out, text, rest - text);
	add_name(decoded, name, out);
	rest += strcspn(rest, " ");
	if (text_has_word("call jmp", name, false) && *rest &&
	    !find_operand(decoded, ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
		buffer_add_string(out, " *");
		rest += strspn(rest, " *");
	}
	/* Zydis gives a long nop a register that it does not use. */
	if (!strcmp(name, "nop") && text_starts_with(rest, " %") && strstr(rest, ", "))
		rest = strstr(rest, ", ") + 1;
	for (const char *st; (st = strstr(rest, "%st")); rest = st + strlen("%st0"))
		buffer_printf(out, "%.*s%%st(%c)", (int)(st - rest), rest, st[strlen("%st")]);
	buffer_add_string(out, rest);
}
