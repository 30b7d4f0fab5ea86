/*
 * Copying through the kernel takes most of the handler's time. The code of the
 * objects that a program starts with is never unmapped, so it can be read in place.
 */
#include <link.h>
#include <sys/platform/x86.h>

#include "lib/capture/agent/agent.h"

static struct code_range {
	u64 start;
	u64 size;
} ranges[64];

static unsigned int nr_ranges;
static bool has_protection_keys;

static int add_object(struct dl_phdr_info *object, size_t size __maybe_unused,
		      void *context __maybe_unused)
{
	for (unsigned int i = 0; i < object->dlpi_phnum && nr_ranges < ARRAY_SIZE(ranges); i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X))
			ranges[nr_ranges++] =
				(struct code_range){ object->dlpi_addr + segment->p_vaddr,
						     segment->p_filesz };
	}
	return 0;
}

void own_code_init(void)
{
	has_protection_keys = CPU_FEATURE_ACTIVE(PKU);
	dl_iterate_phdr(add_object, NULL);
}

/* Only a key can make code execute-only. The handler's return brings the program's keys back. */
static void open_all_keys(void)
{
	if (has_protection_keys)
		__asm__ volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory");
}

bool own_code_read(struct snapshot *snapshot)
{
	u64 start = snapshot->gprs[X86_IP] - SNAPSHOT_CODE_REACH, size = sizeof(snapshot->code);
	const struct code_range *range = ranges;

	while (range < ranges + nr_ranges &&
	       (start < range->start || start + size > range->start + range->size))
		range++;
	/* The program may have protected any page but the one that it runs in. */
	if (range == ranges + nr_ranges || start % X86_PAGE_SIZE + size > X86_PAGE_SIZE)
		return false;
	open_all_keys();
	__builtin_memcpy(snapshot->code, (const void *)start, sizeof(snapshot->code));
	snapshot->code_size = size;
	snapshot->code_before = SNAPSHOT_CODE_REACH;
	return true;
}
