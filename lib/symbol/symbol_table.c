#include "lib/symbol/symbol_table.h"

enum {
	MAX_CANDIDATES =
		256 /* for one address; a linker can fold thousands of functions into one */
};

struct lookup {
	const struct symbol_table *table;
	const struct range *best;
	unsigned int nr_seen;
};

void symbol_table_deinit(struct symbol_table *table)
{
	vector_deinit(&table->ranges);
	vector_deinit(&table->entries);
}

struct error *symbol_table_add(struct symbol_table *table, u64 start, u64 end,
			       struct symbol_entry entry)
{
	TRY(vector_append(&table->entries, entry));
	return ranges_add(&table->ranges, start, end, table->entries.nr - 1);
}

static bool names_code(const GElf_Sym *symbol)
{
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return true;
	case STT_NOTYPE:
		/* Hidden ones are the marks of compiler plug-ins and linkers. */
		return symbol->st_size || GELF_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN ||
		       GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
	default:
		return false;
	}
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
	switch (GELF_ST_BIND(symbol->st_info)) {
	case STB_WEAK:
		return BINDING_WEAK;
	case STB_GLOBAL:
		return BINDING_GLOBAL;
	default:
		return BINDING_LOCAL;
	}
}

static struct error *add_elf_symbol(struct symbol_table *table, const struct elf_file *file,
				    const GElf_Shdr *symtab, const GElf_Sym *symbol)
{
	struct symbol_entry entry = { .binding = binding_of(symbol), .is_label = !symbol->st_size };
	u64 start = symbol->st_value, end;
	GElf_Shdr section;

	if (!names_code(symbol) ||
	    !gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return NULL;
	entry.name = elf_strptr(file->elf, symtab->sh_link, symbol->st_name);
	/* Arm marks runs of code and data with $x and $d, and mold its PLT with NAME$plt. */
	if (!entry.name || !*entry.name || (*entry.name == '$' && entry.is_label) ||
	    (entry.is_label && strstr(entry.name, "$plt")))
		return NULL;
	entry.is_entry =
		GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE || entry.binding != BINDING_LOCAL;
	if (file->header.e_machine == EM_ARM)
		start &= ~BIT(0);

	if (!entry.is_label)
		end = start + symbol->st_size;
	else if (symtab->sh_type == SHT_SYMTAB)
		end = section.sh_addr + section.sh_size;
	else /* The next exported symbol may lie past any number of stripped ones. */
		end = start + 1;
	return symbol_table_add(table, start, end, entry);
}

struct error *symbol_table_add_elf(struct symbol_table *table, const struct elf_file *file,
				   u32 section_type)
{
	struct elf_section section = {};
	GElf_Sym symbol;
	Elf_Data *data;
	size_t most;

	do {
		if (!elf_file_next_section(file, &section))
			return NULL;
	} while (section.header.sh_type != section_type);
	data = elf_getdata(section.scn, NULL);
	most = table->entries.nr + (data ? data->d_size / sizeof(symbol) : 0);
	TRY(vector_reserve(&table->entries, most));
	TRY(vector_reserve(&table->ranges, most));
	for (int i = 1; gelf_getsym(data, i, &symbol); i++)
		TRY(add_elf_symbol(table, file, &section.header, &symbol));
	return NULL;
}

struct error *symbol_table_finish(struct symbol_table *table)
{
	struct ranges *ranges = &table->ranges;
	u64 next_start = UINT64_MAX;

	TRY(ranges_sort(ranges));
	/* A label runs up to the next symbol. */
	for (size_t i = ranges->nr; i--;) {
		struct range *range = &ranges->items[i];

		if (i + 1 < ranges->nr && range[1].start > range->start)
			next_start = range[1].start;
		if (table->entries.items[range->value].is_label)
			range->end = min(range->end, next_start);
	}
	ranges_index(ranges);
	return NULL;
}

/* Of two names for one function, the one that perf shows. */
static bool is_better_alias(const struct symbol_entry *a, const struct symbol_entry *b)
{
	__cleanup(arena_deinit) struct arena names = {};
	const char *a_name, *b_name;

	if (a->binding != b->binding)
		return a->binding > b->binding;
	/* An exported function is in two tables. */
	if (!strcmp(a->name, b->name))
		return false;
	a_name = name_demangled(&names, raw_name_of(a->name)) ?: a->name;
	b_name = name_demangled(&names, raw_name_of(b->name)) ?: b->name;
	if (strspn(a_name, "_") != strspn(b_name, "_"))
		return strspn(a_name, "_") < strspn(b_name, "_");
	return strlen(a_name) > strlen(b_name);
}

/* A function wins over the labels in it, and over a function around it. */
static bool beats(const struct symbol_table *table, const struct range *a, const struct range *b)
{
	const struct symbol_entry *a_entry = &table->entries.items[a->value];
	const struct symbol_entry *b_entry = &table->entries.items[b->value];

	if (a_entry->is_label != b_entry->is_label)
		return b_entry->is_label;
	return a->start != b->start ? a->start > b->start : is_better_alias(a_entry, b_entry);
}

/* Of equals, the first in the file stays. */
static bool consider_symbol(const struct range *range, void *context)
{
	struct lookup *lookup = context;

	if (!lookup->best || !beats(lookup->table, lookup->best, range))
		lookup->best = range;
	return ++lookup->nr_seen < MAX_CANDIDATES;
}

bool symbol_table_find(const struct symbol_table *table, u64 address, struct raw_symbol *ret)
{
	struct lookup lookup = { .table = table };
	const struct symbol_entry *entry;

	ranges_visit(&table->ranges, address, consider_symbol, &lookup);
	if (!lookup.best)
		return false;
	entry = &table->entries.items[lookup.best->value];
	*ret = (struct raw_symbol){ lookup.best->start, lookup.best->end, raw_name_of(entry->name),
				    .is_label = entry->is_label, .is_plt = entry->is_plt };
	return true;
}
