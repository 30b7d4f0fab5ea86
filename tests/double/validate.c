/* What perf_event_open checks on x86, in the kernel's order. */
#include <errno.h>

#include "tests/double/double.h"

#define SEGMENT_BITS UINT64_C(0xf000)

/* What a register block asks for. */
struct block {
	bool present;
	u64 gprs;
	u64 vectors;
	u32 preds;
};

static bool has(enum feature feature)
{
	return double_machine()->features & feature;
}

bool is_hardware(const struct wire_attr *attr)
{
	return attr->perf.type == PERF_TYPE_HARDWARE || attr->perf.type == PERF_TYPE_HW_CACHE ||
	       attr->perf.type == PERF_TYPE_RAW || attr->perf.type == ATOM_TYPE;
}

static bool is_whole(u64 mask, u64 class)
{
	return !mask || (mask & class) == class;
}

static bool block_is_valid(const struct wire_attr *attr, const struct block *block)
{
	unsigned int width = attr->vec_qwords;

	if (!attr->simd_enabled)
		return block->gprs && !(block->gprs & (SEGMENT_BITS | 0xff000000));
	if (block->gprs & (SEGMENT_BITS | ~low_bits(41)))
		return false;
	if (!width && !attr->pred_qwords)
		return !block->vectors && !block->preds;
	return (width == 0 || width == 2 || width == 4 || width == 8) && attr->pred_qwords <= 1 &&
	       block->vectors <= UINT32_MAX && block->preds <= 0xff &&
	       is_whole(block->vectors, width == 8 ? UINT32_MAX : 0xffff) &&
	       is_whole(block->preds, 0xff);
}

static bool wants_extended(const struct wire_attr *attr, const struct block *block)
{
	return block->present && (attr->simd_enabled || block->gprs & LEGACY_XMM_BITS);
}

static bool simd_block_is_served(const struct wire_attr *attr, const struct block *block)
{
	unsigned int width = block->vectors ? attr->vec_qwords : 0;
	bool beyond_xmm = width > 2 || block->preds || block->gprs & (EGPR_BITS | SSP_BIT);

	if (!has(HAS_SIMD_CAP))
		return false;
	if (attr->perf.precise_ip && !has(HAS_ARCH_PEBS) &&
	    (beyond_xmm || (width && !has(HAS_ADAPTIVE_PEBS))))
		return false;
	return (width < 4 || has(HAS_AVX)) && ((width < 8 && !block->preds) || has(HAS_AVX512)) &&
	       (!(block->gprs & EGPR_BITS) || has(HAS_APX)) &&
	       (!(block->gprs & SSP_BIT) || has(HAS_SHADOW_STACK));
}

static bool block_is_served(const struct wire_attr *attr, const struct block *block, bool is_user)
{
	if (!wants_extended(attr, block))
		return true;
	if (attr->simd_enabled)
		return simd_block_is_served(attr, block);
	if (has(HAS_SIMD_CAP))
		return !attr->perf.precise_ip || has(HAS_ADAPTIVE_PEBS);
	return has(HAS_ADAPTIVE_PEBS) && attr->perf.precise_ip && !is_user;
}

static int validate_ibs(const struct perf_event_attr *attr, bool extended)
{
	bool is_forwarded = attr->type == PERF_TYPE_RAW ?
				    attr->config == 0x76 || attr->config == 0xc1 :
				    attr->type == PERF_TYPE_HARDWARE &&
					    attr->config == PERF_COUNT_HW_CPU_CYCLES;

	if (attr->precise_ip > 2 || !is_forwarded || extended)
		return EOPNOTSUPP;
	if (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv || attr->exclude_host ||
	    attr->exclude_guest || attr->exclude_idle)
		return EINVAL;
	return 0;
}

static u32 pmu_type(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		return attr->config >> 32 ?: PERF_TYPE_RAW;
	return attr->type;
}

/* Only :ppp is constrained: to counter 0, but for instructions, which has a fixed one too. */
static int schedule(const struct perf_event_attr *attr, struct group *group)
{
	bool is_instructions = (u32)attr->config == (attr->type == PERF_TYPE_HARDWARE ? 1 : 0xc0);
	struct group grown = {
		.nr_events = group->nr_events + 1,
		.nr_on_counter_0 =
			group->nr_on_counter_0 + (attr->precise_ip == 3 && !is_instructions),
		.pmu_type = pmu_type(attr),
	};

	if (grown.nr_events > double_machine()->nr_counters || grown.nr_on_counter_0 > 1 ||
	    (group->nr_events && group->pmu_type != grown.pmu_type))
		return EINVAL;
	*group = grown;
	return 0;
}

int validate(const struct wire_attr *attr, int cpu, struct group *group)
{
	const struct perf_event_attr *perf = &attr->perf;
	const struct block intr = { perf->sample_type & PERF_SAMPLE_REGS_INTR,
				    perf->sample_regs_intr, attr->vec_intr, attr->pred_intr };
	const struct block user = { perf->sample_type & PERF_SAMPLE_REGS_USER,
				    perf->sample_regs_user, attr->vec_user, attr->pred_user };
	bool extended = wants_extended(attr, &intr) || wants_extended(attr, &user);
	bool is_atom = pmu_type(perf) == ATOM_TYPE;

	for (size_t i = double_machine()->attr_size; i < sizeof(*attr); i++) {
		if (((const u8 *)attr)[i])
			return E2BIG;
	}
	if (attr->reserved || (user.present && !block_is_valid(attr, &user)) ||
	    (intr.present && !block_is_valid(attr, &intr)))
		return EINVAL;
	if (!is_hardware(attr))
		return extended ? EOPNOTSUPP : 0;

	if (!has(HAS_PMU) || (is_atom && !has(IS_HYBRID)) ||
	    (has(IS_HYBRID) && cpu >= 0 && is_atom != (cpu > 0)))
		return ENOENT;
	if (perf->precise_ip && has(HAS_IBS))
		return validate_ibs(perf, extended);
	if (perf->precise_ip > double_machine()->max_precise)
		return EOPNOTSUPP;
	if (!block_is_served(attr, &intr, false) || !block_is_served(attr, &user, true))
		return EINVAL;
	return schedule(perf, group);
}
