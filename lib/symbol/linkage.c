#include "lib/symbol/linkage.h"

#include "lib/symbol/binary.h"

enum {
	LARGE_FILE = 8 << 20 /* its constants are not worth a search */
};

size_t location_count_symbols(const struct location *known)
{
	struct binary *binary = binary_of(known->dso);

	location_symbol(known); /* loads them */
	LOCK_SCOPE(&binary->lock);
	return binary->symbols.ranges.nr;
}

static bool has_all(const char *name, const char *const *parts)
{
	while (*parts && strstr(name, *parts))
		parts++;
	return !*parts;
}

struct error *location_visit_symbols(const struct location *known, const char *const *parts,
				     named_code_fn *visit, void *context)
{
	__cleanup(arena_deinit) struct arena names = {};
	struct binary *binary = binary_of(known->dso);

	location_symbol(known); /* loads them */
	LOCK_SCOPE(&binary->lock);
	vector_for_each(range, &binary->symbols.ranges) {
		const char *name = binary->symbols.entries.items[range->value].name;

		if (!has_all(name, parts))
			continue;
		name = name_demangled(&names, raw_name_of(name));
		TRY(name ? visit(name, range->start, context) : &error_no_memory);
	}
	return NULL;
}

struct pointer_search {
	struct code code;
	size_t word_size;
	struct ranges *found;
};

static struct error *add_pointer(u64 address, u64 target, void *context)
{
	struct pointer_search *search = context;

	if (target - search->code.address >= search->code.bytes.size)
		return NULL;
	return ranges_add(search->found, address, address + search->word_size, target);
}

struct error *location_list_pointers(const struct location *known, struct ranges *ret)
{
	struct binary *binary = binary_of(known->dso);
	const struct elf_file *file = binary->elf;
	struct pointer_search search = { .code = location_code(known), .found = ret };

	if (!file || !file->abi)
		return NULL;
	search.word_size = file->abi->word_size;

	LOCK_SCOPE(&binary->lock);
	TRY(elf_file_visit_pointers(file, file->bytes.size < LARGE_FILE ? PF_R : PF_W, add_pointer,
				    &search));
	TRY(ranges_sort(ret));
	ranges_index(ret);
	return NULL;
}

bool location_has_in_got(const struct location *known, u64 address)
{
	struct binary *binary = binary_of(known->dso);
	GElf_Shdr got;

	LOCK_SCOPE(&binary->lock);
	got = binary->elf ? elf_file_section(binary->elf, ".got").header : (GElf_Shdr){};
	return address - got.sh_addr < got.sh_size;
}

bool location_is_fixed(const struct location *location)
{
	const struct elf_file *file = binary_of(location->dso)->elf;

	return file && file->header.e_type == ET_EXEC;
}
