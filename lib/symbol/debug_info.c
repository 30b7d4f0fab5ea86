#include "lib/symbol/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "lib/symbol/search.h"

enum {
	MAX_DIE_DEPTH = 256,
	/* Linkers give the functions that they discard an address below this. */
	LOWEST_ADDRESS = 2,
};

/* A unit, a function or an inlined call. */
struct scope {
	Dwarf_Die die;
	enum {
		SCOPE_UNREAD,
		SCOPE_READ,
		SCOPE_READ_DEEP, /* of a unit: with the functions inside other functions */
	} state;
	struct ranges children; /* the values index the scopes */
	bool has_call;
	struct inlined_call call;
};

DEFINE_HASH_MAP(callee_map, const char *, const struct symbol *, hash_string, strings_equal);

struct debug_info {
	struct binary *binary;
	const struct elf_file *file;
	Dwarf *dwarf;
	struct elf_file *shared_file;
	Dwarf *shared;
	struct scope root; /* its children are the units */
	VECTOR(struct scope *) scopes;
	size_t ranges_left; /* a file can make many scopes share one long list */
	struct callee_map callees;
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
	TRY(search_shared_debug_file(info->binary, info->file, path, &id, &info->shared_file));
	TRY(open_dwarf(info->shared_file, &info->shared));
	if (dwelf_dwarf_gnu_debugaltlink(info->shared, &path, &bytes))
		return error_new(ERROR_FORMAT, "'%s' refers to a further file",
				 info->shared_file->path);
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
	vector_for_each(scope, &info->scopes)
		vector_deinit(&(*scope)->children);
	vector_deinit(&info->root.children);
	vector_deinit(&info->scopes);
	callee_map_deinit(&info->callees);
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

static struct source_line line_in_unit(struct debug_info *info, struct scope *unit,
				       const char *file, u32 number)
{
	return binary_source_line(info->binary, string_attribute(&unit->die, DW_AT_comp_dir), file,
				  number);
}

struct source_line debug_info_line(struct debug_info *info, u64 address)
{
	struct scope *unit = unit_at(info, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	int number;

	if (!line || dwarf_lineno(line, &number))
		return (struct source_line){};
	return line_in_unit(info, unit, dwarf_linesrc(line, NULL, NULL), number);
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

static const struct symbol *callee_of(struct debug_info *info, Dwarf_Die *call)
{
	const char *name = string_attribute(call, DW_AT_linkage_name)		   ?:
				   string_attribute(call, DW_AT_MIPS_linkage_name) ?:
				   string_attribute(call, DW_AT_name);
	const struct symbol **callee;

	if (!name)
		return NULL;
	callee = binary_allocated(info->binary, callee_map_get(&info->callees, name));
	if (callee && !*callee)
		*callee = binary_new_symbol(
			info->binary, &(struct raw_symbol){ .name = raw_name_of(name) }, true);
	return callee ? *callee : NULL;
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

static struct inlined_call describe_call(struct debug_info *info, struct scope *unit,
					 Dwarf_Die *die)
{
	Dwarf_Word index = number_attribute(die, DW_AT_call_file, UINT64_MAX);
	const char *file = NULL;
	Dwarf_Files *files;

	if (!dwarf_getsrcfiles(&unit->die, &files, NULL))
		file = dwarf_filesrc(files, index, NULL, NULL);
	return (struct inlined_call){
		.callee = callee_of(info, die),
		.line = line_in_unit(info, unit, file, number_attribute(die, DW_AT_call_line, 0)),
	};
}

size_t debug_info_inlined_calls(struct debug_info *info, u64 address,
				struct inlined_call ret[MAX_INLINE_DEPTH],
				const struct symbol **ret_caller)
{
	struct scope *unit = unit_at(info, address);
	struct scope *scope = unit ? function_at(info, unit, address) : NULL;
	size_t nr = 0;

	if (scope && has_full_name(scope))
		*ret_caller = callee_of(info, &scope->die);
	while (scope && nr < MAX_INLINE_DEPTH && (scope = call_at(info, scope, address))) {
		if (!scope->has_call)
			scope->call = describe_call(info, unit, &scope->die);
		scope->has_call = true;
		ret[nr++] = scope->call;
	}
	return nr;
}
