#include "arch/x86/mnemonic.h"

#include <fnmatch.h>
#include <stdatomic.h>

#define FLOAT_SUFFIX "[ps][hsd]"

/* In each table, the first pattern to match the name, less any leading v, decides. */
static const struct kind_rule {
	const char *pattern;
	enum insn_kind kind;
	u16 flags;
} kind_rules[] = {
	{ "@(aes*|sha*|pclmul*|gf2p8*|encodekey*|loadiwkey)", INSN_CRYPTO, MNEMONIC_UNTYPED },

	{ "f?(n)m+(add|sub)@(132|213|231)" FLOAT_SUFFIX, INSN_FLOAT, MNEMONIC_ACCUMULATES },
	{ "@(f?(c)maddc[ps]h|dpbf16ps)", INSN_FLOAT, MNEMONIC_ACCUMULATES },
	{ "dpp[sd]", INSN_FLOAT, MNEMONIC_DOT },
	{ "@(?(h|fm|fnm)+(add|sub)|mul|f?(c)mulc|div|scalef)" FLOAT_SUFFIX, INSN_FLOAT, 0 },
	{ "@(sqrt|rcp*|rsqrt*|round|rndscale|reduce|getexp|getmant|exp2|frcz)" FLOAT_SUFFIX,
	  INSN_FLOAT, MNEMONIC_UNARY },
	{ "@(min|max|range)" FLOAT_SUFFIX, INSN_SELECT, 0 },
	{ "@(cmp|?(u)comi|fpclass)" FLOAT_SUFFIX, INSN_COMPARE, 0 },
	{ "cvtne2*", INSN_MOVE, 0 }, /* packs two registers, so its lanes do not line up */
	{ "cvt*2?(u)s[hsdi]", INSN_CONVERT, MNEMONIC_UNARY | MNEMONIC_SCALAR },
	{ "cvt*", INSN_CONVERT, MNEMONIC_UNARY },

	{ "@(xor|andn)p[sd]", INSN_MOVE, MNEMONIC_IDIOM },
	{ "@(maskmovp[sd]|pmaskmov[dq])", INSN_MOVE, MNEMONIC_SIGN_MASK },
	{ "?(p)@(gather|scatter|blendm|compress|expand)*", INSN_MOVE, MNEMONIC_NO_MASK },
	{ "@(mov@(h|l|hl|lh)p[sd]|?(p)unpck*)", INSN_MOVE, MNEMONIC_WHOLE },
	{ "mov@([au]p|s)[hsd]", INSN_MOVE, MNEMONIC_COPY },
	{ "mov[dqw]", INSN_MOVE, MNEMONIC_COPY | MNEMONIC_UNTYPED | MNEMONIC_SCALAR },
	{ "@(movdq*|movntdq*|lddqu)", INSN_MOVE, MNEMONIC_COPY | MNEMONIC_UNTYPED },
	{ "@(*[fi]128|ptest|ps[lr]ldq)", INSN_MOVE, MNEMONIC_UNTYPED },
	{ "p@(shuf|blend|erm|broadcast|insr|extr|alignr|mov|cmp?str)*", INSN_MOVE, 0 },

	{ "p@(xor|andn)?([dq])", INSN_INTEGER, MNEMONIC_UNTYPED | MNEMONIC_IDIOM },
	{ "p@(and|or|ternlog)?([dq])", INSN_INTEGER, MNEMONIC_UNTYPED },
	{ "p@(cmpeq|cmpgt|sub)?", INSN_INTEGER, MNEMONIC_IDIOM },
	{ "@(p*|mpsadbw|dbpsadbw)", INSN_INTEGER, 0 },
	{ "*", INSN_MOVE, 0 },
};

/* Zydis takes most of SSE's integer operands for i32, and errs on these others too. */
static const struct type_rule {
	const char *pattern;
	enum lane_type source;
	enum lane_type result;
} type_rules[] = {
	{ "dpbf16ps", LANE_BF16, LANE_F32 },
	{ "movddup", LANE_F64, LANE_F64 },
	{ "packsswb", LANE_I16, LANE_I8 },
	{ "packuswb", LANE_I16, LANE_U8 },
	{ "packssdw", LANE_I32, LANE_I16 },
	{ "packusdw", LANE_I32, LANE_U16 },
	{ "pmaddwd", LANE_I16, LANE_I32 },
	{ "pmaddubsw", LANE_U8, LANE_I16 },
	{ "pmuldq", LANE_I32, LANE_I64 },
	{ "pmuludq", LANE_U32, LANE_U64 },
	{ "psadbw", LANE_U8, LANE_U64 },
	{ "p@(unpck?bw|alignr|shufb|extrb|insrb|*usb|m??ub)", LANE_U8, LANE_U8 },
	{ "p@(unpck?wd|blendw|extrw|insrw|*usw|m??uw|hminposuw)", LANE_U16, LANE_U16 },
	{ "p@(unpck?dq|extrd|insrd|m??ud)", LANE_U32, LANE_U32 },
	{ "p@(unpck?qdq|extrq|insrq|s[lr]lvq)", LANE_U64, LANE_U64 },
	{ "p@(abs|add|sub|cmpeq|cmpgt|sign|max|min|blendv)?(s)b", LANE_I8, LANE_I8 },
	{ "p@(abs|?(h)add|?(h)sub|cmpeq|sign|max|min|mull|mulhr|srav)?(s)w", LANE_I16, LANE_I16 },
	{ "p@(add|sub|cmpeq|cmpgt|sra|srav)q", LANE_I64, LANE_I64 },
};

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

/* The type that starts @text, in the name of a conversion or as a suffix. */
static enum lane_type named_type(const char *text)
{
	static const struct {
		const char *pattern;
		enum lane_type type;
	} types[] = {
		{ "[ps]h*", LANE_F16 }, { "[ps]s*", LANE_F32 },	   { "[ps]d*", LANE_F64 },
		{ "bf16*", LANE_BF16 }, { "@(dq|pi)*", LANE_I32 }, { "udq*", LANE_U32 },
		{ "qq*", LANE_I64 },	{ "uqq*", LANE_U64 },	   { "w*", LANE_I16 },
		{ "uw*", LANE_U16 },
	};

	array_for_each(known, types) {
		if (matches(known->pattern, text))
			return known->type;
	}
	return LANE_NONE;
}

static struct mnemonic describe(const char *name)
{
	const struct kind_rule *rule = kind_rules;
	struct mnemonic traits;

	name += *name == 'v';
	while (!matches(rule->pattern, name))
		rule++;
	traits = (struct mnemonic){ .kind = rule->kind, .flags = rule->flags };
	array_for_each(types, type_rules) {
		if (matches(types->pattern, name)) {
			traits.source = types->source;
			traits.result = types->result;
			return traits;
		}
	}
	if (matches("cvt*", name)) {
		traits.source = named_type(name + strspn(name, "cvtne2"));
		traits.result = named_type(strrchr(name, '2') + 1);
	} else if (matches("@([!p]|perm)*" FLOAT_SUFFIX, name)) {
		const char *suffix = name + strlen(name) - 2;

		traits.result = traits.source = named_type(suffix);
		if (*suffix == 's' && !matches("broadcast*", name))
			traits.flags |= MNEMONIC_SCALAR;
	}
	return traits;
}

struct mnemonic mnemonic_lookup(ZydisMnemonic mnemonic)
{
	static _Atomic u64 known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
	union {
		u64 word;
		struct mnemonic traits;
	} entry = { atomic_load_explicit(&known[mnemonic], memory_order_relaxed) };

	if (!entry.word) {
		entry.traits = describe(ZydisMnemonicGetString(mnemonic));
		atomic_store_explicit(&known[mnemonic], entry.word, memory_order_relaxed);
	}
	return entry.traits;
}
