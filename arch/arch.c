#include "arch/arch.h"

#include <fnmatch.h>

#include "arch/abi.h"
#include "arch/insn.h"

extern const struct arch arch_arm, arch_arm64;
static const struct arch *const architectures[] = { &arch_x86, &arch_arm, &arch_arm64 };

const struct arch *arch_by_name(const char *machine)
{
	static const struct arch unknown = { .name = "this recording's",
					     .list_example = "NAME,NAME" };

	if (!machine || !*machine)
		return &arch_host;
	array_for_each(arch, architectures) {
		if (!fnmatch((*arch)->machines, machine, FNM_EXTMATCH))
			return *arch;
	}
	return &unknown;
}

const struct abi *abi_of_binary(unsigned int elf_machine, unsigned int word_size)
{
	array_for_each(arch, architectures) {
		const struct abi *abi = abi_of_sample(*arch, word_size);

		if (abi && abi->elf_machine == elf_machine)
			return abi;
	}
	return NULL;
}

const struct abi *abi_of_sample(const struct arch *arch, unsigned int word_size)
{
	for (const struct abi *const *abi = arch->abis; abi && *abi; abi++) {
		if ((*abi)->word_size == word_size)
			return *abi;
	}
	return NULL;
}

const char *arch_reg_name(const struct arch *arch, unsigned int n, u64 abi)
{
	const char *name = NULL;

	if (!(abi & REGS_ABI_SIMD) && arch->legacy_reg_name)
		name = arch->legacy_reg_name(n);
	if (!name && n < arch->nr_regs)
		name = arch->reg_names[n];
	return name ?: UNKNOWN_REG_NAME;
}

const char *arch_vector_name(const struct arch *arch, unsigned int qwords)
{
	array_for_each(class, arch->vector_classes) {
		if (class->name && (qwords <= class->qwords || class->scalable))
			return class->name;
	}
	return UNKNOWN_REG_NAME;
}

unsigned int reg_set_vector_qwords(const struct arch *arch, const struct reg_set *set)
{
	unsigned int qwords = 0;

	for (unsigned int i = 0; i < MAX_VECTOR_CLASSES; i++) {
		if (set->vectors[i])
			qwords = arch->vector_classes[i].qwords;
	}
	return qwords;
}

const char *insn_width_name(enum insn_width width)
{
	static const char *const names[] = { "-",   "fpu", "scalar", "64",   "128",
					     "256", "512", "1024",   "2048", "tile" };
	_Static_assert(ARRAY_SIZE(names) == NR_WIDTHS, "each width has a name");

	/* One table may mix inputs of several architectures, so whichever has an FPU names it. */
	array_for_each(arch, architectures) {
		if (width == WIDTH_FPU && (*arch)->insns && (*arch)->insns->fpu_name)
			return (*arch)->insns->fpu_name;
	}
	return names[width];
}
