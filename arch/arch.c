#include "arch/arch.h"

#include <fnmatch.h>

#include "lib/perf/attr.h"

static const struct arch arch_unknown = { .name = "unknown" };

const struct arch *arch_by_name(const char *machine)
{
	static const struct {
		const char *pattern;
		const struct arch *arch;
	} machines[] = {
		{ "", &arch_host },	     { "x86*", &arch_x86 },    { "i?86", &arch_x86 },
		{ "aarch64*", &arch_arm64 }, { "arm64", &arch_arm64 }, { "arm*", &arch_arm },
	};

	array_for_each(known, machines) {
		if (!fnmatch(known->pattern, machine ?: "", 0))
			return known->arch;
	}
	return &arch_unknown;
}

const char *arch_reg_name(const struct arch *arch, unsigned int n, u64 abi)
{
	const char *name = NULL;

	if (!(abi & REGS_ABI_SIMD) && arch->legacy_reg_name)
		name = arch->legacy_reg_name(n);
	if (!name && n < arch->nr_regs)
		name = arch->reg_names[n];
	return name ?: "unknown";
}

const char *arch_vector_name(const struct arch *arch, unsigned int qwords)
{
	for (unsigned int i = 0; i < NR_VECTOR_CLASSES; i++) {
		if (vector_class_qwords(i) == qwords && arch->vector_names[i])
			return arch->vector_names[i];
	}
	return "unknown";
}
