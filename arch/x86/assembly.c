/* Instructions as text, in Intel's syntax or in AT&T's. */
#include <pthread.h>

#include "arch/arch.h"
#include "arch/x86/att_names.h"
#include "arch/x86/decode.h"

void x86_name(const struct insn *insn, struct buffer *out)
{
	struct decoded decoded;

	if (x86_decode_fully((struct byte_span){ insn->bytes, insn->length }, insn->is_32bit,
			     &decoded))
		buffer_add_string(out, ZydisMnemonicGetString(decoded.insn.mnemonic));
	else
		buffer_printf(out, "(%s)", insn->isa ? insn_isa_name(insn->isa) : "unknown");
}

static void format_unknown(const struct insn *insn, struct buffer *out)
{
	if (!insn->unknown) {
		buffer_add_string(out, "(bad)");
		return;
	}
	x86_name(insn, out);
	for (unsigned int i = 0; i < insn->length; i++)
		buffer_printf(out, " %02x", insn->bytes[i]);
}

static void format(const struct insn *insn, u64 address, ZydisFormatterStyle style,
		   struct buffer *out)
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

	ZydisFormatterInit(&formatter, style);
	array_for_each(setting, properties)
		ZydisFormatterSetProperty(&formatter, setting->property, setting->value);
	if (!x86_decode_fully((struct byte_span){ insn->bytes, insn->length }, insn->is_32bit,
			      &decoded) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &decoded.insn, decoded.operands,
							decoded.insn.operand_count_visible, text,
							sizeof(text), address, NULL)))
		format_unknown(insn, out);
	else if (style == ZYDIS_FORMATTER_STYLE_ATT)
		x86_amend_att(&decoded, text, out);
	else
		buffer_add_string(out, text);
}

void x86_format(const struct insn *insn, u64 address, struct buffer *out)
{
	format(insn, address, ZYDIS_FORMATTER_STYLE_INTEL, out);
}

static void format_att(const struct insn *insn, u64 address, struct buffer *out)
{
	format(insn, address, ZYDIS_FORMATTER_STYLE_ATT, out);
}

static struct arch att_arch;

static void make_att_arch(void)
{
	static struct insn_set insns;

	insns = x86_insn_set;
	insns.format = format_att;
	att_arch = arch_x86;
	att_arch.insns = &insns;
}

const struct arch *x86_in_att_syntax(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_att_arch);
	return &att_arch;
}
