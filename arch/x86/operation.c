/* From the name of an instruction to what it computes. */
#include <fnmatch.h>
#include <stdatomic.h>

#include "arch/x86/mnemonic.h"

/* The first pattern to match the name, less any leading v, decides. */
static const struct {
	const char *pattern;
	struct operation operation;
} rules[] = {
	{ "p@(maddubsw|dpbusds|dpwssds)", { OP_MULTIPLY_ADD, .saturates = true } },
	{ "p@(?(h)add|?(h)sub)?(u)s[bw]", { OP_ADD, .saturates = true } },
	{ "@(f?(n|c)m+(add|sub)*|pmadd*|pdp*|dp@(ps|pd|bf16ps))", { OP_MULTIPLY_ADD, false } },
	{ "@(?(p)gather[dq]*)", { OP_GATHER, false } },
	{ "@(?(p)scatter[dq]*)", { OP_SCATTER, false } },
	{ "@(?(f|i|fi)div*)", { OP_DIVIDE, false } },
	{ "?(f)sqrt*", { OP_ROOT, false } },
	{ "@(rcp|rsqrt)*", { OP_ESTIMATE, false } },
	{ "@(?(f|i|fi|p|fc)mul*)", { OP_MULTIPLY, false } },
	{ "@(?(f|fi|p)@(add|sub)*|adc|sbb|inc|dec|neg|lea|pabs?|pavg?|psadbw)", { OP_ADD, false } },
	{ "?(p)@(min|max)*", { OP_MIN_MAX, false } },
	{ "@(cmps[bwq]|cmpxchg*|pcmp?str?|movs[bwq]|movbe|movdir*)", { OP_OTHER, false } },
	{ "@(?(p)cmp*|?(f)?(u)com*|?(p|k|kor)test*|fpclass*|bt|set*)", { OP_COMPARE, false } },
	{ "@(?(f)cmov*|?(p)blend*)", { OP_SELECT, false } },
	{ "@(?(p|k)@(and|or|xor|xnor|not)*|pternlog?)", { OP_LOGIC, false } },
	{ "@(s[ah][lr]?(x)|ro[lr]?(x)|ps@(ll|rl|ra)?(v)[wdq]|pro[lr]*)", { OP_SHIFT, false } },
	{ "cvt*", { OP_CONVERT, false } },
	{ "@(?(p)broadcast*|movddup)", { OP_BROADCAST, false } },
	{ "@(?(p)@(shuf|unpck|perm|align|compress|expand|hadd|hsub)*|pack*|p@(insr|extr)?|"
	  "@(insert|extract)*|ps[lr]ldq|mov@(hl|lh|h|l)p[sd]|movs[hl]dup|pmov@([sz]x|?(s|us))[bwdq][bwdq])",
	  { OP_SHUFFLE, false } },
	{ "@(?(k|mask|pmask)mov!(msk*)|lddqu|cwde|cdqe|cbw|fld|fst?(p)|fxch)", { OP_COPY, false } },
	{ "*", { OP_OTHER, false } },
};

struct operation operation_of(ZydisMnemonic mnemonic)
{
	static _Atomic u8 known[ZYDIS_MNEMONIC_MAX_VALUE + 1]; /* the number of its rule, from 1 */
	unsigned int number = atomic_load_explicit(&known[mnemonic], memory_order_relaxed);

	if (!number) {
		const char *name = ZydisMnemonicGetString(mnemonic);

		while (fnmatch(rules[number++].pattern, name + (*name == 'v'), FNM_EXTMATCH))
			;
		atomic_store_explicit(&known[mnemonic], number, memory_order_relaxed);
	}
	return rules[number - 1].operation;
}
