/* From the name of floating-point arithmetic to how it computes a lane. */
#include "arch/x86/decode.h"
#include "arch/x86/vector_use.h"

enum {
	EVEN_LANES = 1,
	ODD_LANES = 2,
};

static u8 lanes_that_subtract(const char *name)
{
	if (strstr(name, "addsub"))
		return EVEN_LANES;
	if (strstr(name, "subadd"))
		return ODD_LANES;
	return strstr(name, "sub") ? EVEN_LANES | ODD_LANES : 0;
}

/* The last digit of 132, 213 or 231 names it. FMA4 has it last. */
static u8 addend_of(const char *name)
{
	const char *digits = strpbrk(name, "123");

	return digits && strspn(digits, "123") == 3 ? digits[2] - '1' : 2;
}

struct lane_formula x86_formula(const struct insn *insn)
{
	struct lane_formula formula = { .crosses_lanes = true, .result = insn->result_type };
	struct decoded decoded;
	const char *name;

	if (!x86_decode_fully((struct byte_span){ insn->bytes, insn->length }, insn->is_32bit,
			      &decoded))
		return formula;
	name = ZydisMnemonicGetString(decoded.insn.mnemonic);
	formula.crosses_lanes =
		mnemonic_lookup(decoded.insn.mnemonic).flags & (MNEMONIC_DOT | MNEMONIC_COMPLEX) ||
		insn->op == OP_SHUFFLE || insn->type == LANE_BF16;
	formula.addend = addend_of(name);
	formula.subtracts = lanes_that_subtract(name);
	formula.negates_product = strstr(name, "fnm");
	if (insn->writes_gpr)
		formula.result = decoded.operands[0].size == 64 ? LANE_I64 : LANE_I32;
	return formula;
}
