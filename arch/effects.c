#include "arch/effects.h"

static bool add_register(const struct sample *sample, int reg, s64 factor, u64 *sum)
{
	const unaligned_u64 *value = reg == NO_REG ? NULL : sample_live_gpr(sample, reg);

	*sum += value ? *value * factor : 0;
	return value || reg == NO_REG;
}

bool reg_sum_value(const struct register_flow *flow, const struct reg_sum *sum,
		   const struct sample *sample, u64 ip, u64 *ret)
{
	*ret = sum->constant + (sum->base == flow->ip ? ip : 0);
	return (sum->base == flow->ip || add_register(sample, sum->base, 1, ret)) &&
	       add_register(sample, sum->index, sum->scale, ret);
}
