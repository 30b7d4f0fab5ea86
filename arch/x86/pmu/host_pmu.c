/* The registers, PMUs and breakpoints that x86 has to offer. */
#include "arch/host.h"
#include "arch/x86/pmu/pmu_models.h"

static const struct reg_family families[] = {
	[FAMILY_GENERAL] = { { .gprs = X86_GPR_MASK }, NULL },
	[FAMILY_NARROWEST_VECTORS] = { { .vectors = { X86_LOW_VECTORS } }, NULL },
	{ { .vectors = { 0, X86_LOW_VECTORS } }, "this CPU lacks AVX" },
	{ { .vectors = { X86_HIGH_VECTORS, X86_HIGH_VECTORS, X86_ALL_VECTORS } },
	  "this CPU lacks AVX-512" },
	{ { .preds = X86_ALL_OPMASKS }, "this CPU lacks AVX-512" },
	{ { .gprs = X86_EGPR_MASK }, "this CPU lacks APX" },
	{ { .gprs = BIT(X86_SSP) },
	  "only the kernel path has the shadow stack pointer, from Linux 7.4 on Intel" },
	{ { .fp_control = true }, NULL },
};

static const struct reg_set choices[] = {
	{ .gprs = X86_GPR_MASK, .vectors[2] = X86_ALL_VECTORS, .preds = X86_ALL_OPMASKS },
	{ .gprs = X86_GPR_MASK, .vectors[1] = X86_LOW_VECTORS },
	{ .gprs = X86_GPR_MASK, .vectors[0] = X86_LOW_VECTORS },
	{ .gprs = X86_GPR_MASK },
};

static const struct pmu_model *const models[] = { &tremont_model, &p4_model, NULL };

const struct host_pmu host_pmu = {
	.families = families,
	.nr_families = ARRAY_SIZE(families),
	.why_no_family = "x86-64 does not dump DS, ES, FS and GS",
	.choices = choices,
	.nr_choices = ARRAY_SIZE(choices),
	.models = models,
	.nr_breakpoints = 4,
	.code_breakpoint_size = sizeof(long),
	.too_many_breakpoints = "the CPU has four breakpoint registers; use fewer",
	.bad_breakpoint =
		"x86 watches 1, 2, 4 or 8 aligned bytes for w or rw, but not for r alone, and x takes no length",
};
