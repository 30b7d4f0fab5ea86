#include "lib/symbol/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "lib/symbol/archived.h"
#include "lib/symbol/line_table.h"
#include "lib/symbol/search.h"

enum {
	MAX_DIE_DEPTH = 256,
	/* Linkers give the functions that they discard an address below this. */
	LOWEST_ADDRESS = 2,
	/*
	 * A line reader is replaced when it holds this many rows: libdw frees none before
	 * its end.
	 */
	MAX_READER_ROWS = 16384,
};

struct unit_lines {
	pthread_mutex_t lock; /* held while they are read */
	atomic_bool is_read;
	struct line_table table;
};

/* A handle of libdw's that one thread at a time uses without the binary's lock. */
struct line_reader {
	Dwarf *dwarf;
	size_t nr_rows;
};

/* A unit, a function or an inlined call. */
struct scope {
	Dwarf_Die die;
	enum {
		SCOPE_UNREAD,
		SCOPE_READ,
		SCOPE_READ_DEEP, /* of a unit: with the functions inside other functions */
	} state;
	struct ranges children;	       /* the values index the scopes */
	const struct symbol *function; /* once known */
	struct unit_lines *lines;      /* of a unit, once wanted */
};

DEFINE_HASH_MAP(function_map, const char *, const struct symbol *, hash_string, strings_equal);

struct debug_info {
	struct binary *binary;
	const struct elf_file *file;
	Dwarf *dwarf;
	struct elf_file *shared_file;
	Dwarf *shared;
	struct scope root; /* its children are the units */
	VECTOR(struct scope *) scopes;
	size_t ranges_left; /* a file can make many scopes share one long list */
	struct function_map functions;
	VECTOR(struct line_reader) idle_readers;
};

static struct error *open_dwarf(struct elf_file *file, Dwarf **ret)
{
	TRY(elf_file_unpack_dwarf(file));
	*ret = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	return *ret ? NULL : error_new(ERROR_FORMAT, "%s", dwarf_errmsg(-1));
}

/* Left to itself, libdw would open whatever lies at the path, even a FIFO or another version. */
static struct error *open_shared(struct debug_info *info)
{
	const char *path;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &path, &bytes);
	struct build_id id;

	if (size <= 0)
		return NULL;
	id = build_id_of_bytes(bytes, size);
	if (!archived_elf(info->binary, ROLE_SHARED_DEBUG, &info->shared_file))
		TRY(search_shared_debug_file(info->binary, info->file, path, &id,
					     &info->shared_file));
	TRY(open_dwarf(info->shared_file, &info->shared));
	if (dwelf_dwarf_gnu_debugaltlink(info->shared, &path, &bytes))
		return error_new(ERROR_FORMAT, "'%s' refers to a further file",
				 info->shared_file->path ?: path);
	dwarf_setalt(info->dwarf, info->shared);
	return NULL;
}

struct error *debug_info_create(struct binary *binary, struct elf_file *file,
				struct debug_info **ret)
{
	__cleanup(debug_info_destroy_p) struct debug_info *info = calloc(1, sizeof(*info));

	if (!info)
		return &error_no_memory;
	info->binary = binary;
	info->file = file;
	info->ranges_left = file->bytes.size;
	TRY(open_dwarf(file, &info->dwarf));
	TRY(open_shared(info));
	*ret = take(info);
	return NULL;
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	vector_for_each(scope, &info->scopes) {
		vector_deinit(&(*scope)->children);
		if ((*scope)->lines)
			line_table_deinit(&(*scope)->lines->table);
	}
	vector_for_each(reader, &info->idle_readers)
		dwarf_end(reader->dwarf);
	vector_deinit(&info->idle_readers);
	vector_deinit(&info->root.children);
	vector_deinit(&info->scopes);
	function_map_deinit(&info->functions);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	elf_file_destroy(info->shared_file);
	free(info);
}

Dwarf_CFI *debug_info_cfi(struct debug_info *info)
{
	return dwarf_getcfi(info->dwarf);
}

static const char *string_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned int name, Dwarf_Word fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? fallback : value;
}

/* Makes @die a child of @parent if it has code. */
static struct error *add_scope(struct debug_info *info, struct scope *parent, Dwarf_Die *die)
{
	size_t nr_before = parent->children.nr;
	Dwarf_Addr base, start, end;
	struct scope *scope;
	ptrdiff_t next = 0;

	while (info->ranges_left && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		info->ranges_left--;
		if (start >= LOWEST_ADDRESS && start < end)
			TRY(ranges_add(&parent->children, start, end, info->scopes.nr));
	}
	if (parent->children.nr == nr_before)
		return NULL;
	scope = arena_new(&info->binary->arena, struct scope, .die = *die);
	return scope ? vector_append(&info->scopes, scope) : &error_no_memory;
}

static bool may_hold_scopes(int tag, int wanted, bool deep)
{
	if (wanted == DW_TAG_inlined_subroutine)
		return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		       tag == DW_TAG_catch_block;
	return deep || tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static struct error *add_scopes_under(struct debug_info *info, struct scope *parent, Dwarf_Die *die,
				      int wanted, unsigned int depth)
{
	Dwarf_Die child;

	if (depth == MAX_DIE_DEPTH || dwarf_child(die, &child))
		return NULL;
	do {
		int tag = dwarf_tag(&child);

		if (tag == wanted)
			TRY(add_scope(info, parent, &child));
		if (may_hold_scopes(tag, wanted, parent->state == SCOPE_READ_DEEP))
			TRY(add_scopes_under(info, parent, &child, wanted, depth + 1));
	} while (!dwarf_siblingof(&child, &child));
	return NULL;
}

/* Consumes @err, the result of adding the children. */
static void finish_scope(struct debug_info *info, struct scope *scope, struct error *err)
{
	if (binary_failed(info->binary, err ?: ranges_sort(&scope->children)))
		vector_deinit(&scope->children);
	ranges_index(&scope->children);
}

static struct scope *child_at(const struct debug_info *info, const struct scope *scope, u64 address)
{
	const struct range *range = ranges_find(&scope->children, address);

	return range ? info->scopes.items[range->value] : NULL;
}

/* Not from .debug_aranges, which clang leaves out. */
static struct error *add_units(struct debug_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL))
		if (die.addr)
			TRY(add_scope(info, &info->root, &die));
	return NULL;
}

static struct scope *unit_at(struct debug_info *info, u64 address)
{
	if (info->root.state == SCOPE_UNREAD) {
		info->root.state = SCOPE_READ;
		finish_scope(info, &info->root, add_units(info));
	}
	return child_at(info, &info->root, address);
}

static struct line_reader take_reader(struct debug_info *info)
{
	struct line_reader reader = {};

	if (info->idle_readers.nr)
		return info->idle_readers.items[--info->idle_readers.nr];
	reader.dwarf = dwarf_begin_elf(info->file->elf, DWARF_C_READ, NULL);
	if (reader.dwarf && info->shared)
		dwarf_setalt(reader.dwarf, info->shared);
	return reader;
}

/* Reading lines is the slowest step of all, so other threads may use the binary meanwhile. */
static void read_lines(struct debug_info *info, struct scope *unit)
{
	struct line_reader reader = take_reader(info);
	Dwarf_Off offset = dwarf_dieoffset(&unit->die);
	struct unit_lines *lines = unit->lines;
	struct error *err = NULL;
	Dwarf_Die die;

	pthread_mutex_unlock(&info->binary->lock);
	pthread_mutex_lock(&lines->lock);
	if (!lines->is_read) {
		if (dwarf_offdie(reader.dwarf, offset, &die))
			err = line_table_read(&lines->table, &die);
		reader.nr_rows += lines->table.rows.nr;
		lines->is_read = true;
	}
	pthread_mutex_unlock(&lines->lock);
	if (reader.nr_rows > MAX_READER_ROWS)
		dwarf_end(take(reader.dwarf));
	pthread_mutex_lock(&info->binary->lock);

	binary_failed(info->binary, err);
	if (reader.dwarf && binary_failed(info->binary, vector_append(&info->idle_readers, reader)))
		dwarf_end(reader.dwarf);
}

static const struct line_table *lines_of(struct debug_info *info, struct scope *unit)
{
	static const struct line_table none;

	if (!unit->lines)
		unit->lines = arena_new(&info->binary->arena, struct unit_lines,
					.lock = PTHREAD_MUTEX_INITIALIZER);
	if (!binary_allocated(info->binary, unit->lines))
		return &none;
	if (!unit->lines->is_read)
		read_lines(info, unit);
	return &unit->lines->table;
}

static struct source_line line_in_unit(struct debug_info *info, struct scope *unit, u64 file,
				       u32 number)
{
	const char *name = line_table_file(lines_of(info, unit), file);

	return binary_source_line(info->binary, string_attribute(&unit->die, DW_AT_comp_dir), name,
				  number);
}

struct source_line debug_info_line(struct debug_info *info, u64 address)
{
	struct scope *unit = unit_at(info, address);
	const struct line_row *row = unit ? line_table_find(lines_of(info, unit), address) : NULL;

	return row ? line_in_unit(info, unit, row->file, row->line) : (struct source_line){};
}

const char *debug_info_producer(struct debug_info *info, u64 address)
{
	struct scope *unit = unit_at(info, address);

	return unit ? string_attribute(&unit->die, DW_AT_producer) : NULL;
}

static bool is_special_file(const char *base, const char *directory, const char *name)
{
	char path[3 * PATH_MAX];
	struct stat status;

	if (*name == '/')
		snprintf(path, sizeof(path), "%s", name);
	else
		snprintf(path, sizeof(path), "%s/%s/%s", *directory == '/' ? "" : base, directory,
			 name);
	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

/* libdw opens a .dwo file itself, so see first that nothing there would block it. */
static bool can_open_split_unit(const struct debug_info *info, Dwarf_Die *skeleton,
				const char *name)
{
	__cleanup_free char *base = info->file->path ? realpath(info->file->path, NULL) : NULL;

	if (!base)
		return false;
	*strrchr(base, '/') = '\0';
	return !is_special_file(base, "", name) &&
	       !is_special_file(base, string_attribute(skeleton, DW_AT_comp_dir) ?: "", name);
}

static struct error *add_functions(struct debug_info *info, struct scope *unit)
{
	Dwarf_Die die = unit->die;
	Dwarf_Attribute attribute;
	const char *dwo =
		dwarf_formstring(dwarf_attr(&die, DW_AT_dwo_name, &attribute) ?:
					 dwarf_attr(&die, DW_AT_GNU_dwo_name, &attribute));

	if (dwo && (!can_open_split_unit(info, &die, dwo) ||
		    dwarf_cu_info(die.cu, NULL, NULL, NULL, &die, NULL, NULL, NULL) || !die.addr))
		return error_new(ERROR_OTHER,
				 "cannot read '%s', so inlined functions of '%s' are not shown",
				 dwo, info->binary->dso.path);
	return add_scopes_under(info, unit, &die, DW_TAG_subprogram, 0);
}

/* Most functions lie at the top of their unit; lambdas, OpenMP bodies and some methods do not. */
static struct scope *function_at(struct debug_info *info, struct scope *unit, u64 address)
{
	struct scope *function;

	while (!(function = child_at(info, unit, address)) && unit->state != SCOPE_READ_DEEP) {
		unit->state++;
		finish_scope(info, unit, add_functions(info, unit));
	}
	return function;
}

static struct scope *call_at(struct debug_info *info, struct scope *scope, u64 address)
{
	if (scope->state == SCOPE_UNREAD) {
		scope->state = SCOPE_READ;
		finish_scope(
			info, scope,
			add_scopes_under(info, scope, &scope->die, DW_TAG_inlined_subroutine, 0));
	}
	return child_at(info, scope, address);
}

static const struct symbol *function_of(struct debug_info *info, struct scope *scope)
{
	const struct symbol **known;
	const char *name;

	if (scope->function)
		return scope->function;
	name = string_attribute(&scope->die, DW_AT_linkage_name)	      ?:
		       string_attribute(&scope->die, DW_AT_MIPS_linkage_name) ?:
		       string_attribute(&scope->die, DW_AT_name);
	known = name ? binary_allocated(info->binary, function_map_get(&info->functions, name)) :
		       NULL;
	if (!known)
		return NULL;
	if (!*known)
		*known = binary_new_symbol(info->binary,
					   &(struct raw_symbol){ .name = raw_name_of(name) }, true);
	scope->function = *known;
	return *known;
}

/* Outside C, a plain name lacks the class or module that the symbol has. */
static bool has_full_name(struct scope *function)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(&function->die, &unit, NULL, NULL));

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler ||
	       dwarf_hasattr_integrate(&function->die, DW_AT_linkage_name);
}

void debug_info_inlined_calls(struct debug_info *info, u64 address, bool with_lines,
			      struct inlined_calls *ret)
{
	struct scope *unit = unit_at(info, address);
	struct scope *scope = unit ? function_at(info, unit, address) : NULL;

	ret->caller = scope && has_full_name(scope) ? function_of(info, scope) : NULL;
	ret->nr = 0;
	while (scope && ret->nr < MAX_INLINE_DEPTH && (scope = call_at(info, scope, address))) {
		struct inlined_call *call = &ret->items[ret->nr++];

		*call = (struct inlined_call){ .callee = function_of(info, scope) };
		if (with_lines)
			call->line = line_in_unit(
				info, unit,
				number_attribute(&scope->die, DW_AT_call_file, UINT64_MAX),
				number_attribute(&scope->die, DW_AT_call_line, 0));
	}
}

const struct elf_file *debug_info_shared_file(const struct debug_info *info)
{
	return info ? info->shared_file : NULL;
}
