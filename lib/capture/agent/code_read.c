/*
 * Copying through the kernel takes most of the handler's time. The code of the
 * objects that a program starts with is never unmapped, so it can be read in place.
 */
#include <link.h>

#include "lib/capture/agent/agent.h"

static struct code_range {
	u64 start;
	u64 size;
} ranges[64];

static unsigned int nr_ranges;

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

void code_read_init(void)
{
	dl_iterate_phdr(add_object, NULL);
}

bool code_read_in_place(struct snapshot *snapshot)
{
	u64 start = snapshot->gprs[HOST_IP] - SNAPSHOT_CODE_REACH, size = sizeof(snapshot->code);
	const struct code_range *range = ranges;

	while (range < ranges + nr_ranges &&
	       (start < range->start || start + size > range->start + range->size))
		range++;
	/* The program may have protected any page but the one that it runs in. */
	if (range == ranges + nr_ranges || start % HOST_PAGE_SIZE + size > HOST_PAGE_SIZE)
		return false;
	host_expose_code();
	__builtin_memcpy(snapshot->code, (const void *)start, sizeof(snapshot->code));
	snapshot->code_size = size;
	snapshot->code_before = SNAPSHOT_CODE_REACH;
	return true;
}
