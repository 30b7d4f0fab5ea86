/*
 * Linkers order and size PLT entries as they please, so each entry is named by
 * the relocation of the GOT slot that its code jumps through.
 */
#include "lib/base/hash_map.h"
#include "lib/symbol/symbol_table.h"

/* By the address of a GOT slot: the index of the entry that jumps through it. */
DEFINE_INTEGER_MAP(slot_map, size_t);

static struct error *scan_entries(struct symbol_table *plt, const struct elf_file *file,
				  const struct elf_section *section, struct slot_map *slots)
{
	const struct abi *abi = file->abi;
	Elf_Data *data = elf_rawdata(section->scn, NULL);
	struct plt_entry entry = { .got = elf_file_section(file, ".got.plt").header.sh_addr ?:
						  elf_file_section(file, ".got").header.sh_addr };

	for (size_t at = 0; data && data->d_buf && at < data->d_size; at += abi->plt_alignment) {
		size_t *index;
		u64 slot;

		entry.address = section->header.sh_addr + at;
		entry.code = (const u8 *)data->d_buf + at;
		entry.size = data->d_size - at;
		slot = abi->plt_slot(&entry);
		if (!slot)
			continue;
		index = slot_map_get(slots, slot);
		if (!index)
			return &error_no_memory;
		*index = plt->entries.nr;
		/* As a label it ends early if the next entry is closer. */
		TRY(symbol_table_add(
			plt, entry.address,
			entry.address + min(entry.size, abi->plt_max_entry_size),
			(struct symbol_entry){ .name = "", .is_label = true, .is_plt = true }));
	}
	return NULL;
}

static bool read_relocation(const struct elf_section *section, Elf_Data *data, int i,
			    GElf_Rela *ret)
{
	GElf_Rel relocation;

	if (section->header.sh_type == SHT_RELA)
		return gelf_getrela(data, i, ret);
	if (!gelf_getrel(data, i, &relocation))
		return false;
	*ret = (GElf_Rela){ .r_offset = relocation.r_offset, .r_info = relocation.r_info };
	return true;
}

static const char *target_name(const struct symbol_table *table, const struct elf_file *file,
			       const struct elf_section *section, const GElf_Rela *relocation)
{
	Elf_Scn *symbols = elf_getscn(file->elf, section->header.sh_link);
	struct raw_symbol chooser;
	GElf_Shdr header;
	GElf_Sym symbol;

	/* An indirect function has no symbol here, but the address of the code that picks it. */
	if (!GELF_R_SYM(relocation->r_info))
		return symbol_table_find(table, relocation->r_addend, &chooser) ?
			       chooser.name.text :
			       NULL;
	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

struct error *symbol_table_add_plt(struct symbol_table *plt, const struct symbol_table *table,
				   const struct elf_file *file)
{
	__cleanup(slot_map_deinit) struct slot_map slots = {};
	struct elf_section section = {};
	GElf_Rela relocation;

	if (!file->abi)
		return NULL;
	vector_for_each(entries, &file->plts)
		TRY(scan_entries(plt, file, entries, &slots));

	while (elf_file_next_section(file, &section)) {
		bool is_relocations =
			section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL;
		Elf_Data *data = is_relocations ? elf_getdata(section.scn, NULL) : NULL;

		for (int i = 0; read_relocation(&section, data, i, &relocation); i++) {
			size_t *index = slot_map_find(&slots, relocation.r_offset);

			if (index)
				plt->entries.items[*index].name =
					target_name(table, file, &section, &relocation) ?: "";
		}
	}
	return symbol_table_finish(plt);
}
