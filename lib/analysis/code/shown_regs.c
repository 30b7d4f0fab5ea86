#include "lib/analysis/code/shown_regs.h"

static void add(struct register_list *list, struct register_value reg)
{
	list->items[list->nr++] = reg;
}

static void list_general(const struct arch *arch, u64 wanted, const struct sample_regs *regs,
			 struct register_list *list)
{
	const unaligned_u64 *value = regs->values;

	for_each_bit(n, regs->mask) {
		if (wanted & BIT(n))
			add(list,
			    (struct register_value){ REGISTER_GENERAL, n, 1,
						     .stem = arch_reg_name(arch, n, regs->abi),
						     .data = value });
		value++;
	}
}

static void list_vectors(const struct arch *arch, const struct reg_set *wanted,
			 const struct sample_regs *regs, struct register_list *list)
{
	const struct vector_class *classes = arch->vector_classes;
	u32 named[MAX_VECTOR_CLASSES] = {}, any = 0;
	u32 unplaced = wanted ? 0 : UINT32_MAX;
	unsigned int captured = regs->simd.vector_qwords;

	/* What was named wider than it was captured falls to the widest class that was. */
	for (unsigned int i = MAX_VECTOR_CLASSES; i--;) {
		unplaced |= wanted ? wanted->vectors[i] : 0;
		if (classes[i].name && classes[i].qwords <= captured) {
			any |= named[i] = unplaced;
			unplaced = 0;
		}
	}
	for_each_bit(n, any) {
		const unaligned_u64 *data = sample_regs_vector(regs, n, &captured);

		for (unsigned int i = 0; data && i < MAX_VECTOR_CLASSES; i++) {
			unsigned int qwords = classes[i].scalable ? captured : classes[i].qwords;

			if (named[i] & BIT(n))
				add(list, (struct register_value){ REGISTER_VECTOR, n, qwords, i,
								   classes[i].name, data });
		}
	}
}

static void list_preds(const struct arch *arch, u64 wanted, const struct sample_regs *regs,
		       struct register_list *list)
{
	const unaligned_u64 *data;
	unsigned int qwords;

	for (unsigned int n = 0; n < arch->nr_preds && (data = sample_regs_pred(regs, n, &qwords));
	     n++) {
		if (wanted & BIT(n))
			add(list, (struct register_value){ REGISTER_PRED, n, qwords,
							   .stem = arch->pred_name, .data = data });
	}
}

void registers_list(const struct arch *arch, const struct reg_set *wanted,
		    const struct sample *sample, const struct sample_regs *regs,
		    struct register_list *ret)
{
	ret->nr = 0;
	if (!regs->abi)
		return;
	list_general(arch, wanted ? wanted->gprs : UINT64_MAX, regs, ret);
	list_vectors(arch, wanted, regs, ret);
	list_preds(arch, wanted ? wanted->preds : UINT64_MAX, regs, ret);
	if (sample->has_fp_state && arch->fp_control_name && (!wanted || wanted->fp_control)) {
		ret->fp_control = sample->fp_control;
		add(ret, (struct register_value){ REGISTER_FP_CONTROL, .qwords = 1,
						  .stem = arch->fp_control_name,
						  .data = &ret->fp_control });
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
