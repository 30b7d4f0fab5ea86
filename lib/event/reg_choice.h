/* What each of a sample's two register blocks should hold. */
#pragma once

#include "arch/host.h"

struct reg_choice {
	struct reg_set intr;
	struct reg_set user;
};

static inline struct reg_set reg_choice_union(const struct reg_choice *regs)
{
	struct reg_set all = regs->intr;

	reg_set_add(&all, &regs->user);
	return all;
}

/* Whether they are only those that every kernel dumps for every event. */
static inline bool reg_choice_is_basic(const struct reg_choice *regs)
{
	struct reg_set all = reg_choice_union(regs);

	return reg_set_contains(&host_pmu.families[FAMILY_GENERAL].regs, &all);
}
