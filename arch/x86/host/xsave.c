#include "arch/x86/host/xsave.h"

#include <cpuid.h>

enum {
	CPUID_XSAVE_LEAF = 0xd,
	NR_SSE_VECTORS = 16,
};

static const u32 component_sizes[NR_XSAVE_COMPONENTS] = {
	[XSAVE_SSE] = 256,	[XSAVE_YMM_HIGH] = 256, [XSAVE_OPMASK] = 64,
	[XSAVE_ZMM_HIGH] = 512, [XSAVE_ZMM_16] = 1024,	[XSAVE_APX] = 128,
};

#define YMM_COMPONENTS (BIT(XSAVE_SSE) | BIT(XSAVE_YMM_HIGH))
#define ZMM_COMPONENTS \
	(YMM_COMPONENTS | BIT(XSAVE_OPMASK) | BIT(XSAVE_ZMM_HIGH) | BIT(XSAVE_ZMM_16))

struct xsave_image {
	const struct host_layout *layout;
	const u8 *bytes;
	u64 in_use;
};

void host_layout_init(struct host_layout *ret)
{
	u32 eax, ebx, ecx, edx;

	*ret = (struct host_layout){
		.enabled = BIT(XSAVE_SSE),
		.offsets[XSAVE_SSE] = XSAVE_XMM_OFFSET,
		.size = XSAVE_LEGACY_SIZE,
	};
	__cpuid(1, eax, ebx, ecx, edx);
	if (!(ecx & bit_OSXSAVE))
		return;
	__asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
	ret->enabled = (u64)edx << 32 | eax;
	ret->size += XSAVE_HEADER_SIZE;
	for (unsigned int component = XSAVE_YMM_HIGH; component < NR_XSAVE_COMPONENTS;
	     component++) {
		if (!component_sizes[component] || !(ret->enabled & BIT(component)))
			continue;
		__cpuid_count(CPUID_XSAVE_LEAF, component, eax, ebx, ecx, edx);
		ret->offsets[component] = ebx;
		ret->size = max(ret->size, ebx + eax);
	}
}

static unsigned int widest_qwords(u64 components)
{
	if ((components & ZMM_COMPONENTS) == ZMM_COMPONENTS)
		return 8;
	return (components & YMM_COMPONENTS) == YMM_COMPONENTS ? 4 : 2;
}

unsigned int host_nr_vectors(unsigned int qwords)
{
	return qwords == 8 ? X86_MAX_VECTORS : qwords ? NR_SSE_VECTORS : 0;
}

struct reg_set host_layout_regs(const struct host_layout *layout)
{
	unsigned int qwords = widest_qwords(layout->enabled);
	struct reg_set regs = { .gprs = X86_GPR_MASK, .fp_control = true };

	for (unsigned int class = 0; class < MAX_VECTOR_CLASSES && 2u << class <= qwords; class ++)
		regs.vectors[class] = low_bits(host_nr_vectors(qwords));
	if (qwords == 8)
		regs.preds = low_bits(X86_NR_OPMASKS);
	if (layout->enabled & BIT(XSAVE_APX))
		regs.gprs |= X86_EGPR_MASK;
	return regs;
}

static u64 components_within(const struct host_layout *layout, size_t size)
{
	u64 present = 0;

	for_each_bit(component, layout->enabled & low_bits(NR_XSAVE_COMPONENTS)) {
		if (component_sizes[component] &&
		    layout->offsets[component] + component_sizes[component] <= size)
			present |= BIT(component);
	}
	return present;
}

/*
 * Spreads a component over @count registers that lie @stride qwords apart. One
 * that is not in use is all zeros, whatever its bytes hold.
 */
static void copy_component(const struct xsave_image *image, enum xsave_component component, u64 *to,
			   unsigned int count, unsigned int stride)
{
	const unaligned_u64 *from =
		(const void *)(image->bytes + image->layout->offsets[component]);
	unsigned int qwords = component_sizes[component] / sizeof(u64) / count;
	bool in_use = image->in_use & BIT(component);

	for (unsigned int n = 0; n < count; n++) {
		for (unsigned int i = 0; i < qwords; i++)
			to[n * stride + i] = in_use ? from[n * qwords + i] : 0;
	}
}

/* Returns its size, which is 0 for the many threads that have never used the x87. */
static size_t copy_x87(const struct xsave_image *image, struct x87_state *ret)
{
	const u16 status = *(const unaligned_u16 *)(image->bytes + XSAVE_X87_STATUS_OFFSET);
	const unsigned int tags = image->bytes[XSAVE_X87_TAGS_OFFSET], top = status >> 11 & 7;
	struct x87_register *value = ret->values;

	if (!(image->in_use & BIT(XSAVE_X87)) || !(status | tags))
		return 0;
	ret->status = status;
	/* The tags go by the physical registers, and the values by the stack. */
	ret->valid = (tags << 8 | tags) >> top;
	for_each_bit(n, ret->valid)
		*value++ = *(const struct x87_register *)(image->bytes + XSAVE_X87_OFFSET + 16 * n);
	return (u8 *)value - (u8 *)ret;
}

bool xsave_extract(const struct host_layout *layout, const void *image, size_t size,
		   unsigned int max_qwords, struct vector_state *ret)
{
	struct xsave_image from = { layout, image, BIT(XSAVE_SSE) };
	u64 present = components_within(layout, size);
	unsigned int qwords = min(max_qwords, widest_qwords(present));

	if (size < XSAVE_LEGACY_SIZE)
		return false;
	if (size >= XSAVE_LEGACY_SIZE + XSAVE_HEADER_SIZE)
		from.in_use = *(const unaligned_u64 *)(from.bytes + XSAVE_LEGACY_SIZE);

	ret->in_use = from.in_use;
	ret->fp_control = *(const unaligned_u32 *)(from.bytes + XSAVE_MXCSR_OFFSET);
	ret->fpu_size = copy_x87(&from, (struct x87_state *)ret->fpu);
	ret->vector_qwords = qwords;
	ret->nr_vectors = host_nr_vectors(qwords);
	ret->nr_preds = present & BIT(XSAVE_OPMASK) ? X86_NR_OPMASKS : 0;
	ret->nr_extra_gprs = present & BIT(XSAVE_APX) ? HOST_NR_EXTRA_GPRS : 0;

	if (qwords >= 2)
		copy_component(&from, XSAVE_SSE, ret->vectors, NR_SSE_VECTORS, qwords);
	if (qwords >= 4)
		copy_component(&from, XSAVE_YMM_HIGH, ret->vectors + 2, NR_SSE_VECTORS, qwords);
	if (qwords == 8) {
		copy_component(&from, XSAVE_ZMM_HIGH, ret->vectors + 4, NR_SSE_VECTORS, qwords);
		copy_component(&from, XSAVE_ZMM_16, ret->vectors + NR_SSE_VECTORS * qwords,
			       NR_SSE_VECTORS, qwords);
	}
	if (ret->nr_preds)
		copy_component(&from, XSAVE_OPMASK, ret->preds, X86_NR_OPMASKS, 1);
	if (ret->nr_extra_gprs)
		copy_component(&from, XSAVE_APX, ret->extra_gprs, HOST_NR_EXTRA_GPRS, 1);
	return true;
}

bool host_state_is_sound(const struct vector_state *state)
{
	unsigned int qwords = state->vector_qwords;

	return (qwords == 0 || qwords == 2 || qwords == 4 || qwords == 8) &&
	       state->fpu_size <= sizeof(state->fpu) &&
	       state->nr_vectors == host_nr_vectors(qwords) &&
	       (!state->nr_preds || state->nr_preds == X86_NR_OPMASKS) &&
	       (!state->nr_extra_gprs || state->nr_extra_gprs == HOST_NR_EXTRA_GPRS);
}
