#include "lib/capture/operand_cache.h"

enum {
	NR_ENTRIES = 256,
	CODE_WORDS = 2 * SNAPSHOT_CODE_REACH / sizeof(u64),
};

/* The key is the code itself, so nothing goes stale when a program rewrites that. */
static struct entry {
	u32 version; /* odd while a thread writes the entry */
	u32 extent;  /* and the word size */
	u64 code[CODE_WORDS];
	struct found_operands found;
} entries[NR_ENTRIES];

static u32 extent_of(const struct snapshot *snapshot)
{
	return host_is_64_bit(snapshot->gprs) << 16 | snapshot->code_size << 8 |
	       snapshot->code_before;
}

static bool has_code_of(const struct entry *entry, const struct snapshot *snapshot)
{
	const unaligned_u64 *code = (const void *)snapshot->code;
	u64 difference = entry->extent ^ extent_of(snapshot);

	for (unsigned int i = 0; i < CODE_WORDS; i++)
		difference |= entry->code[i] ^ code[i];
	return !difference;
}

struct found_operands operand_cache_find(const struct operand_decoder *decoder,
					 const struct snapshot *snapshot)
{
	struct entry *entry = &entries[snapshot->gprs[HOST_IP] / 2 % NR_ENTRIES];
	u32 version = __atomic_load_n(&entry->version, __ATOMIC_ACQUIRE) & ~1u;
	bool is_hit = has_code_of(entry, snapshot);
	struct found_operands found = entry->found;

	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (is_hit && __atomic_load_n(&entry->version, __ATOMIC_RELAXED) == version)
		return found;

	found.count = host_find_operands(decoder, host_is_64_bit(snapshot->gprs), snapshot->code,
					 snapshot->code_size, snapshot->code_before, found.items,
					 ARRAY_SIZE(found.items));
	if (__atomic_compare_exchange_n(&entry->version, &version, version + 1, false,
					__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
		entry->extent = extent_of(snapshot);
		__builtin_memcpy(entry->code, snapshot->code, sizeof(entry->code));
		entry->found = found;
		__atomic_store_n(&entry->version, version + 2, __ATOMIC_RELEASE);
	}
	return found;
}
