#include "lib/analysis/code/shown_regs.h"

static void add(struct register_list *list, enum register_kind kind, const char *stem,
		unsigned int number, const unaligned_u64 *data, unsigned int qwords)
{
	list->items[list->nr++] = (struct register_value){ kind, number, qwords, stem, data };
}

static void list_general(const struct arch *arch, u64 wanted, const struct sample_regs *regs,
			 struct register_list *list)
{
	const unaligned_u64 *value = regs->values;
	u64 mask = regs->mask;

	if (arch->nr_vectors && !(regs->abi & REGS_ABI_SIMD))
		mask &= low_bits(LEGACY_XMM_BIT);
	for_each_bit(n, mask) {
		if (wanted & BIT(n))
			add(list, REGISTER_GENERAL, arch_reg_name(arch, n, regs->abi), n, value, 1);
		value++;
	}
}

static void list_vectors(const struct arch *arch, const struct reg_set *wanted,
			 const struct sample_regs *regs, struct register_list *list)
{
	u32 named[NR_VECTOR_CLASSES] = { [NR_VECTOR_CLASSES - 1] = UINT32_MAX }, any = 0;
	unsigned int captured;

	if (wanted)
		memcpy(named, wanted->vectors, sizeof(named));
	sample_regs_vector(regs, 0, &captured);
	for (int i = NR_VECTOR_CLASSES - 1; i >= 0; i--) {
		if (vector_class_qwords(i) > captured) {
			if (i)
				named[i - 1] |= named[i];
			named[i] = 0;
		}
		any |= named[i];
	}
	for_each_bit(n, any) {
		const unaligned_u64 *data = sample_regs_vector(regs, n, &captured);

		for (unsigned int i = 0; data && i < NR_VECTOR_CLASSES; i++) {
			if (named[i] & BIT(n))
				add(list, REGISTER_VECTOR, arch->vector_names[i], n, data,
				    vector_class_qwords(i));
		}
	}
}

void registers_list(const struct arch *arch, const struct reg_set *wanted,
		    const struct sample *sample, const struct sample_regs *regs,
		    struct register_list *ret)
{
	const struct simd_regs *simd = &regs->simd;

	ret->nr = 0;
	if (!regs->abi)
		return;
	list_general(arch, wanted ? wanted->gprs : UINT64_MAX, regs, ret);
	if (!arch->nr_vectors)
		return;
	list_vectors(arch, wanted, regs, ret);
	for (unsigned int n = 0; n < min(simd->nr_preds, arch->nr_preds); n++) {
		if (simd->pred_qwords && (!wanted || wanted->preds & BIT(n)))
			add(ret, REGISTER_PRED, arch->pred_name, n,
			    simd->preds + n * simd->pred_qwords, 1);
	}
	if (sample->has_fp_state && (!wanted || wanted->fp_control)) {
		ret->fp_control = sample->fp_control;
		add(ret, REGISTER_FP_CONTROL, arch->fp_control_name, 0, &ret->fp_control, 1);
	}
}

char *register_name(char *out, const struct register_value *reg)
{
	for (const char *letter = reg->stem; *letter; letter++)
		*out++ = *letter;
	if (reg->kind != REGISTER_VECTOR && reg->kind != REGISTER_PRED)
		return out;
	if (reg->number >= 10)
		*out++ = '0' + reg->number / 10;
	*out++ = '0' + reg->number % 10;
	return out;
}
