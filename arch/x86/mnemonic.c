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
	{ "@(aes*|sha*|sm[34]*|pclmul*|gf2p8*|encodekey*|loadiwkey)", INSN_CRYPTO,
	  MNEMONIC_UNTYPED },
	{ "@(4f|p4dp|gatherpf|scatterpf)*", INSN_OPAQUE, 0 }, /* of the Xeon Phi alone */

	{ "f?(n)m+(add|sub)@(132|213|231)" FLOAT_SUFFIX, INSN_FLOAT, MNEMONIC_ACCUMULATES },
	{ "dpbf16ps", INSN_FLOAT, MNEMONIC_ACCUMULATES },
	{ "f?(c)maddc[ps]h", INSN_FLOAT, MNEMONIC_COMPLEX | MNEMONIC_ACCUMULATES },
	{ "f?(c)mulc[ps]h", INSN_FLOAT, MNEMONIC_COMPLEX },
	{ "dpp[sd]", INSN_FLOAT, MNEMONIC_DOT },
	{ "@(?(h|fm|fnm)+(add|sub)|mul|div|scalef)" FLOAT_SUFFIX, INSN_FLOAT, 0 },
	{ "@(sqrt|rcp*|rsqrt*|round|rndscale|reduce|getexp|getmant|exp2|frcz)" FLOAT_SUFFIX,
	  INSN_FLOAT, MNEMONIC_UNARY },
	{ "@(min|max|range)" FLOAT_SUFFIX, INSN_SELECT, 0 },
	{ "@(cmp|?(u)comi|fpclass)" FLOAT_SUFFIX, INSN_COMPARE, 0 },
	{ "cvtne2*", INSN_MOVE, MNEMONIC_CROSSES }, /* packs two registers */
	{ "cvt*2?(u)s[hsdi]", INSN_CONVERT, MNEMONIC_UNARY | MNEMONIC_SCALAR },
	{ "cvt*", INSN_CONVERT, MNEMONIC_UNARY | MNEMONIC_RESIZES },

	{ "?(p)@(gather|scatter)*", INSN_GATHER,
	  MNEMONIC_NO_MASK | MNEMONIC_ACCUMULATES | MNEMONIC_WHOLE | MNEMONIC_RESIZES },
	{ "?(p)@(compress|expand)*", INSN_MOVE, MNEMONIC_NO_MASK | MNEMONIC_ACCUMULATES },
	{ "?(p)blendm*", INSN_MOVE, MNEMONIC_NO_MASK },
	{ "@(maskmov@(p[sd]|dqu)|pmaskmov[dq])", INSN_MOVE, MNEMONIC_SIGN_MASK },
	{ "@(xor|andn)p[sd]", INSN_MOVE, MNEMONIC_IDIOM },
	{ "@(and|or)p[sd]", INSN_MOVE, 0 },
	{ "fixupimm*", INSN_MOVE, MNEMONIC_ACCUMULATES },
	{ "@(mov@(h|l|hl|lh)p[sd]|?(p)unpck*)", INSN_MOVE, MNEMONIC_WHOLE | MNEMONIC_CROSSES },
	{ "mov@([au]p|s)[hsd]", INSN_MOVE, MNEMONIC_COPY },
	{ "mov[dqw]", INSN_MOVE, MNEMONIC_COPY | MNEMONIC_UNTYPED | MNEMONIC_SCALAR },
	{ "@(movdq*|movntdq*|lddqu)", INSN_MOVE, MNEMONIC_COPY | MNEMONIC_UNTYPED },
	{ "@(extract?128|extrq|insertq)", INSN_MOVE, MNEMONIC_UNTYPED | MNEMONIC_WHOLE },
	{ "@(*[fi]128|ptest|ps[lr]ldq|pcmp?str?|movq2dq)", INSN_MOVE, MNEMONIC_UNTYPED },
	{ "pmov@([sz]x|?(s|us))[bwdq][bwdq]", INSN_MOVE, MNEMONIC_RESIZES },
	{ "perm[it]2@(?|p?)", INSN_MOVE, MNEMONIC_CROSSES | MNEMONIC_ACCUMULATES },
	{ "p@(shuf|blend|erm|broadcast|insr|extr|alignr|mov)*", INSN_MOVE, MNEMONIC_CROSSES },

	{ "p@(xor|andn)?([dq])", INSN_INTEGER, MNEMONIC_UNTYPED | MNEMONIC_IDIOM },
	{ "p@(and|or)?([dq])", INSN_INTEGER, MNEMONIC_UNTYPED },
	{ "pternlog?", INSN_INTEGER, MNEMONIC_UNTYPED | MNEMONIC_ACCUMULATES },
	{ "p@(cmpeq|cmpgt|sub)?", INSN_INTEGER, MNEMONIC_IDIOM },
	{ "p@(dp|madd52|sh[lr]dv)*", INSN_INTEGER, MNEMONIC_ACCUMULATES },
	{ "pmul?(u)dq", INSN_INTEGER, MNEMONIC_EVEN_LANES },
	{ "ps@(ll|rl|ra)[wdq]", INSN_INTEGER, MNEMONIC_ONE_COUNT },
	{ "p2intersect?", INSN_INTEGER, MNEMONIC_PAIR },
	{ "@(pack*|pconflict?|mpsadbw|dbpsadbw)", INSN_INTEGER, MNEMONIC_CROSSES },
	{ "p*", INSN_INTEGER, 0 },
	{ "*", INSN_MOVE, MNEMONIC_CROSSES },
};

/*
 * Zydis takes most of SSE's integer operands for i32 and the controls of shuffles
 * for their data, and its encodings of one instruction disagree.
 */
static const struct type_rule {
	const char *pattern;
	enum lane_type source;
	enum lane_type result;
	struct other_input other;
} type_rules[] = {
	{ "@(gather|scatter)dps", LANE_F32, LANE_F32, { AT_INDEX, LANE_I32 } },
	{ "@(gather|scatter)dpd", LANE_F64, LANE_F64, { AT_INDEX, LANE_I32 } },
	{ "p@(gather|scatter)dd", LANE_I32, LANE_I32, { AT_INDEX, LANE_I32 } },
	{ "p@(gather|scatter)dq", LANE_I64, LANE_I64, { AT_INDEX, LANE_I32 } },
	{ "@(gather|scatter)qps", LANE_F32, LANE_F32, { AT_INDEX, LANE_I64 } },
	{ "@(gather|scatter)qpd", LANE_F64, LANE_F64, { AT_INDEX, LANE_I64 } },
	{ "p@(gather|scatter)qd", LANE_I32, LANE_I32, { AT_INDEX, LANE_I64 } },
	{ "p@(gather|scatter)qq", LANE_I64, LANE_I64, { AT_INDEX, LANE_I64 } },
	{ "@(blendvps|permil2ps)", LANE_F32, LANE_F32, { AT_THIRD, LANE_U32 } },
	{ "@(blendvpd|permil2pd)", LANE_F64, LANE_F64, { AT_THIRD, LANE_U64 } },
	{ "@(permilps|fixupimm?s)", LANE_F32, LANE_F32, { AT_SECOND, LANE_U32 } },
	{ "@(permilpd|fixupimm?d)", LANE_F64, LANE_F64, { AT_SECOND, LANE_U64 } },
	{ "perm?(t2)ps", LANE_F32, LANE_F32, { AT_FIRST, LANE_U32 } },
	{ "perm?(t2)pd", LANE_F64, LANE_F64, { AT_FIRST, LANE_U64 } },
	{ "permi2ps", LANE_F32, LANE_F32, { AT_DESTINATION, LANE_U32 } },
	{ "permi2pd", LANE_F64, LANE_F64, { AT_DESTINATION, LANE_U64 } },
	{ "pmaddubsw", LANE_U8, LANE_I16, { AT_SECOND, LANE_I8 } },
	{ "pdpbusd?(s)", LANE_U8, LANE_I32, { AT_SECOND, LANE_I8 } },
	{ "ps[lr]lw", LANE_U16, LANE_U16, { AT_SECOND, LANE_U64 } },
	{ "ps[lr]ld", LANE_U32, LANE_U32, { AT_SECOND, LANE_U64 } },
	{ "ps[lr]lq", LANE_U64, LANE_U64, { AT_SECOND, LANE_U64 } },
	{ "psraw", LANE_I16, LANE_I16, { AT_SECOND, LANE_U64 } },
	{ "psrad", LANE_I32, LANE_I32, { AT_SECOND, LANE_U64 } },
	{ "psraq", LANE_I64, LANE_I64, { AT_SECOND, LANE_U64 } },
	{ "psravw", LANE_I16, LANE_I16, { AT_SECOND, LANE_U16 } },
	{ "psravd", LANE_I32, LANE_I32, { AT_SECOND, LANE_U32 } },
	{ "psravq", LANE_I64, LANE_I64, { AT_SECOND, LANE_U64 } },

	{ "dpbf16ps", LANE_BF16, LANE_F32, {} },
	{ "bcstnebf162ps", LANE_BF16, LANE_F32, {} },
	{ "bcstnesh2ps", LANE_F16, LANE_F32, {} },
	{ "movddup", LANE_F64, LANE_F64, {} },
	{ "packsswb", LANE_I16, LANE_I8, {} },
	{ "packuswb", LANE_I16, LANE_U8, {} },
	{ "packssdw", LANE_I32, LANE_I16, {} },
	{ "packusdw", LANE_I32, LANE_U16, {} },
	{ "p@(maddwd|dpwssd?(s))", LANE_I16, LANE_I32, {} },
	{ "pmuldq", LANE_I32, LANE_I64, {} },
	{ "pmuludq", LANE_U32, LANE_U64, {} },
	{ "psadbw", LANE_U8, LANE_U64, {} },
	{ "@(m|db)psadbw", LANE_U8, LANE_U16, {} },
	{ "@(maskmov@(dqu|q)|p@(unpck?bw|alignr|shufb|extrb|insrb|*usb|m??ub|avgb))",
	  LANE_U8,
	  LANE_U8,
	  {} },
	{ "p@(unpck?wd|blendw|shuf?([hl])w|extrw|insrw|*usw|m??uw|hminposuw|avgw|mulhuw)",
	  LANE_U16,
	  LANE_U16,
	  {} },
	{ "p@(unpck?dq|extrd|insrd|m??ud)", LANE_U32, LANE_U32, {} },
	{ "p@(unpck?qdq|extrq|insrq|s[lr]lvq)", LANE_U64, LANE_U64, {} },
	{ "pabsb", LANE_I8, LANE_U8, {} },
	{ "pabsw", LANE_I16, LANE_U16, {} },
	{ "pabsd", LANE_I32, LANE_U32, {} },
	{ "pabsq", LANE_I64, LANE_U64, {} },
	{ "p@(add|sub|cmpeq|cmpgt|sign|max|min|blendv|movmsk)?(s)b", LANE_I8, LANE_I8, {} },
	{ "p@(?(h)add|?(h)sub|cmpeq|cmpgt|sign|max|min|mul[lh]|mulhr)?(s)w",
	  LANE_I16,
	  LANE_I16,
	  {} },
	{ "p@(?(h)add|?(h)sub|cmpeq|cmpgt|sign)d", LANE_I32, LANE_I32, {} },
	{ "p@(add|sub|cmpeq|cmpgt|mull)q", LANE_I64, LANE_I64, {} },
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
	if (matches("cvt*", name)) {
		traits.source = named_type(name + strspn(name, "cvtne2"));
		traits.result = named_type(strrchr(name, '2') + 1);
	} else if (matches("@([!p]|perm)*" FLOAT_SUFFIX, name)) {
		const char *suffix = name + strlen(name) - 2;

		traits.result = traits.source = named_type(suffix);
		if (*suffix == 's' && !matches("broadcast*", name))
			traits.flags |= MNEMONIC_SCALAR;
	}
	array_for_each(types, type_rules) {
		if (matches(types->pattern, name)) {
			traits.source = types->source;
			traits.result = types->result;
			traits.other = types->other;
			break;
		}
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
