#include "arch/abi.h"

static const struct abi *const abis[] = { &abi_x86_64, &abi_i386 };

const struct abi *abi_of_binary(unsigned int elf_machine, unsigned int word_size)
{
	array_for_each(abi, abis)
		if ((*abi)->elf_machine == elf_machine && (*abi)->word_size == word_size)
			return *abi;
	return NULL;
}

const struct abi *abi_of_sample(const struct arch *arch, unsigned int word_size)
{
	array_for_each(abi, abis)
		if ((*abi)->arch == arch && (*abi)->word_size == word_size)
			return *abi;
	return NULL;
}
