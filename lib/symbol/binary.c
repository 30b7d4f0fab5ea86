#include "lib/symbol/binary.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "lib/symbol/archived.h"
#include "lib/symbol/debug_info.h"
#include "lib/symbol/kernel_symbols.h"
#include "lib/symbol/search.h"
#include "lib/symbol/store.h"
#include "lib/symbol/unwind_index.h"

struct binary *binary_create(struct symbol_context *context, enum dso_kind kind, const char *name,
			     const char *path, const char *file)
{
	struct binary *binary = calloc(1, sizeof(*binary));

	if (!binary)
		return NULL;
	/* It is mostly held for less time than a sleep would take. */
	binary->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	binary->context = context;
	binary->dso.kind = kind;
	binary->dso.name = name_printable(&binary->arena, raw_name_of(name));
	binary->dso.path = name_printable(&binary->arena, raw_name_of(path));
	binary->file = file ? arena_string(&binary->arena, file, strlen(file)) : NULL;
	if (!binary->dso.name || !binary->dso.path || (file && !binary->file)) {
		binary_destroy(binary);
		return NULL;
	}
	binary->dso.path_size = strlen(binary->dso.path);
	return binary;
}

void binary_destroy(struct binary *binary)
{
	if (!binary)
		return;
	if (binary->dso.kind == DSO_KERNEL)
		kernel_destroy(binary->kernel);
	free(binary->derived_frames);
	dwarf_cfi_end(binary->eh_frame);
	debug_info_destroy(binary->debug_info);
	recovery_deinit(&binary->recovery);
	symbol_table_deinit(&binary->plt);
	symbol_table_deinit(&binary->symbols);
	elf_file_destroy(binary->minidebuginfo);
	elf_file_destroy(binary->debug_file);
	elf_file_destroy(binary->elf);
	jit_code_deinit(&binary->jit);
	captured_code_deinit(&binary->captured);
	buffer_deinit(&binary->extracted);
	regular_file_unmap(&binary->jitdump);
	regular_file_unmap(&binary->perf_map);
	rule_map_deinit(&binary->rules);
	path_map_deinit(&binary->paths);
	symbol_map_deinit(&binary->named);
	location_map_deinit(&binary->locations);
	arena_deinit(&binary->arena);
	error_destroy(binary->problem);
	pthread_mutex_destroy(&binary->lock);
	free(binary);
}

bool binary_failed(struct binary *binary, struct error *err)
{
	if (err == &error_no_memory)
		binary->context->store->out_of_memory = true;
	else if (!binary->problem)
		binary->problem = err;
	else
		error_destroy(err);
	return err;
}

static void find_files(struct binary *binary)
{
	enum dso_kind kind = binary->dso.kind;

	if (kind == DSO_FILE && !archived_elf(binary, ROLE_ELF, &binary->elf))
		binary_failed(binary, search_binary(binary, &binary->elf));
	else if (kind == DSO_VDSO && !archived_elf(binary, ROLE_ELF, &binary->elf))
		binary_failed(binary, search_vdso(binary, &binary->elf));
	else if (kind == DSO_JIT)
		search_jit_code(binary);
	else if (dso_in_kernel(&binary->dso) && archived_functions(binary, ROLE_KERNEL_SYMBOLS) &&
		 binary_failed(binary, jit_code_finish(&binary->jit)))
		jit_code_deinit(&binary->jit);
}

static void binary_open(struct binary *binary)
{
	if (binary->opened)
		return;
	binary->opened = true;
	find_files(binary);
	binary->recovery = (struct recovery){ .file = binary->elf,
					      .symbols = &binary->symbols,
					      .insns = binary->context->arch->insns };
}

static void find_jit_state(const struct binary *binary, u64 address, u64 time,
			   struct jit_state *ret)
{
	struct jit_match told = jit_code_find(&binary->jit, address, time);
	struct jit_match captured = captured_code_find(&binary->captured, address, time);

	ret->function = told.function;
	ret->captured = captured.function;
	ret->since = max(told.since, captured.since);
	ret->until = min(told.until, captured.until);
}

/* What is known of the JIT code from @start to @end no longer holds from @time on. */
static void end_jit_states(struct binary *binary, u64 start, u64 end, u64 time)
{
	for (u64 address = start; address < end; address++) {
		struct binary_location **first = location_map_find(&binary->locations, address);

		for (struct binary_location *spot = first ? *first : NULL; spot;
		     spot = spot->next) {
			if (spot->jit->since < time && time <= spot->jit->until)
				spot->jit->until = time - 1;
		}
	}
}

struct error *binary_add_captured(struct binary *binary, u64 address, struct byte_span code,
				  u64 time, bool continues)
{
	LOCK_SCOPE(&binary->lock);

	end_jit_states(binary, address, address + code.size, time);
	return captured_code_add(&binary->captured, address, code, time, continues);
}

struct error *binary_drop_captured(struct binary *binary, u64 address, u64 time)
{
	LOCK_SCOPE(&binary->lock);
	const struct jit_function *gone =
		captured_code_find(&binary->captured, address, time).function;

	if (!gone)
		return NULL;
	end_jit_states(binary, gone->symbol.start, gone->symbol.end, time);
	return captured_code_drop(&binary->captured, gone, time);
}

static struct binary_location *location_new(struct binary *binary, u64 offset, u64 time)
{
	bool is_jit = binary->dso.kind == DSO_JIT;
	struct binary_location *spot =
		arena_alloc(&binary->arena, sizeof(*spot) + is_jit * sizeof(*spot->jit));
	const GElf_Phdr *segment;

	if (!spot)
		return NULL;
	binary_open(binary);
	segment = binary->elf ? elf_file_segment_at_offset(binary->elf, offset) : NULL;
	spot->location.dso = &binary->dso;
	spot->location.offset = offset;
	spot->location.address = segment ? offset - segment->p_offset + segment->p_vaddr : offset;
	spot->location.id = binary->context->store->nr_locations++;
	if (is_jit)
		find_jit_state(binary, offset, time, spot->jit);
	return spot;
}

struct binary_location *binary_locate(struct binary *binary, u64 offset, u64 time)
{
	LOCK_SCOPE(&binary->lock);
	struct binary_location **first =
		binary_allocated(binary, location_map_get(&binary->locations, offset));
	struct binary_location *spot;

	if (!first)
		return binary->context->store->nowhere;
	for (spot = *first; spot; spot = spot->next)
		if (location_exists_at(spot, time))
			return spot;
	spot = binary_allocated(binary, location_new(binary, offset, time));
	if (!spot)
		return binary->context->store->nowhere;
	spot->next = *first;
	*first = spot;
	return spot;
}

/* The binary itself if it has @section, else its debug file if that does, else NULL. */
static struct elf_file *file_with_section(struct binary *binary, const char *section)
{
	if (!binary->elf || elf_file_section(binary->elf, section).scn)
		return binary->elf;
	if (!binary->has_sought_debug_file &&
	    !archived_elf(binary, ROLE_DEBUG, &binary->debug_file))
		binary_failed(binary, search_debug_file(binary, &binary->debug_file));
	binary->has_sought_debug_file = true;
	if (binary->debug_file && elf_file_section(binary->debug_file, section).scn)
		return binary->debug_file;
	return NULL;
}

static struct error *load_elf_symbols(struct binary *binary)
{
	const struct elf_file *full = file_with_section(binary, ".symtab");

	if (full)
		TRY(symbol_table_add_elf(&binary->symbols, full, SHT_SYMTAB));
	else
		binary_failed(binary,
			      elf_file_open_minidebuginfo(binary->elf, &binary->minidebuginfo));
	if (binary->minidebuginfo)
		TRY(symbol_table_add_elf(&binary->symbols, binary->minidebuginfo, SHT_SYMTAB));
	/* Even a full table may have been stripped in part. */
	TRY(symbol_table_add_elf(&binary->symbols, binary->elf, SHT_DYNSYM));
	return symbol_table_finish(&binary->symbols);
}

static void load_symbols(struct binary *binary)
{
	struct error *err;

	if (binary->has_symbols)
		return;
	binary->has_symbols = true;
	if (binary->elf)
		err = load_elf_symbols(binary);
	else
		err = kernel_load_module(binary->kernel, binary);
	if (binary_failed(binary, err))
		symbol_table_deinit(&binary->symbols);
}

static bool find_plt_entry(struct binary *binary, u64 address, struct raw_symbol *ret)
{
	if (!binary->has_plt &&
	    binary_failed(binary,
			  symbol_table_add_plt(&binary->plt, &binary->symbols, binary->elf)))
		symbol_table_deinit(&binary->plt);
	binary->has_plt = true;
	return symbol_table_find(&binary->plt, address, ret) && ret->name.length;
}

static bool find_elf_symbol(struct binary *binary, u64 address, struct raw_symbol *ret)
{
	u64 start, end;

	load_symbols(binary);
	if (elf_file_in_plt(binary->elf, address))
		return find_plt_entry(binary, address, ret);
	if (!symbol_table_find(&binary->symbols, address, ret))
		return false;
	/* A label does not name a later function whose own symbol was stripped. */
	return !ret->is_label || !unwind_index_find(binary->elf, address, &start, &end) ||
	       start <= ret->start;
}

static bool find_raw_symbol(struct binary *binary, const struct binary_location *spot,
			    struct raw_symbol *ret)
{
	u64 address = spot->location.address;

	if (binary_has_archived_kernel(binary)) {
		const struct jit_function *function =
			jit_code_find(&binary->jit, address, 0).function;

		if (function)
			*ret = function->symbol;
		return function;
	}
	switch (binary->dso.kind) {
	case DSO_KERNEL:
		return kernel_find_symbol(binary->kernel, address, ret);
	case DSO_JIT:
		if (spot->jit->function)
			*ret = spot->jit->function->symbol;
		return spot->jit->function;
	case DSO_MODULE:
		load_symbols(binary);
		return symbol_table_find(&binary->symbols, address, ret);
	default:
		return location_in_segment(spot) && find_elf_symbol(binary, address, ret);
	}
}

const struct symbol *binary_new_symbol(struct binary *binary, const struct raw_symbol *raw,
				       bool inlined)
{
	__cleanup_buffer struct buffer suffixed = {};
	struct raw_name name = raw->name;
	u64 key = raw->start;
	const char *shown;

	if (raw->is_plt) {
		buffer_printf(&suffixed, "%.*s@plt", (int)strcspn(name.text, "@"), name.text);
		name = raw_name_of(buffer_string(&suffixed));
	}
	shown = binary->context->options.no_demangle ? name_printable(&binary->arena, name) :
						       name_demangled(&binary->arena, name);
	if (!binary_allocated(binary, suffixed.failed ? NULL : shown))
		return NULL;
	if (binary->dso.kind == DSO_JIT)
		key = hash_combine(hash_combine(hash_string(shown), raw->start), raw->end);
	return binary_allocated(binary,
				arena_new(&binary->arena, struct symbol, raw->start, raw->end, key,
					  shown, strlen(shown), raw->is_label, inlined,
					  raw->is_unnamed, raw->is_doubtful));
}

static const struct symbol *intern_symbol(struct binary *binary, u64 key, struct raw_symbol raw)
{
	const struct symbol **symbol =
		binary_allocated(binary, symbol_map_get(&binary->named, key));
	char address[sizeof("0x") + 16];

	if (!symbol || *symbol)
		return symbol ? *symbol : NULL;
	if (raw.is_unnamed) {
		snprintf(address, sizeof(address), "0x%016" PRIx64, raw.start);
		raw.name = raw_name_of(address);
	}
	return *symbol = binary_new_symbol(binary, &raw, false);
}

static u64 key_of_extent(const struct raw_symbol *raw)
{
	return hash_combine(hash_combine(hash_integer(raw->start), raw->end), raw->is_label);
}

const struct symbol *binary_symbol(struct binary *binary, const struct binary_location *spot)
{
	struct raw_symbol raw;

	if (!find_raw_symbol(binary, spot, &raw))
		return NULL;
	return intern_symbol(binary,
			     binary->dso.kind == DSO_JIT ? (uintptr_t)spot->jit->function :
							   key_of_extent(&raw),
			     raw);
}

const struct symbol *binary_recover_function(struct binary *binary,
					     const struct binary_location *spot)
{
	struct raw_symbol raw, label;
	struct range extent;

	if (binary->dso.kind == DSO_JIT && spot->jit->captured)
		return intern_symbol(binary, (uintptr_t)spot->jit->captured,
				     spot->jit->captured->symbol);
	if (!location_in_segment(spot))
		return NULL;
	load_symbols(binary);
	if (binary_failed(binary,
			  recovery_find(&binary->recovery, spot->location.address, &extent)) ||
	    extent.start == extent.end)
		return NULL;
	raw = (struct raw_symbol){ extent.start, extent.end, .is_unnamed = true,
				   .is_doubtful = extent.value == START_DOUBTFUL };
	if (symbol_table_find(&binary->symbols, raw.start, &label) && label.start == raw.start &&
	    label.is_label) {
		raw.name = label.name;
		raw.is_unnamed = false;
	}
	return intern_symbol(binary, key_of_extent(&raw), raw);
}

/* Demangling every name would take long, and one that matches has the last word in it. */
static bool is_named(const struct binary *binary, const char *raw, const char *name)
{
	__cleanup(arena_deinit) struct arena scratch = {};
	const char *last_scope = strrchr(name, ':');

	if (*raw != '_' || binary->context->options.no_demangle)
		return !strcmp(raw, name);
	return strstr(raw, last_scope ? last_scope + 1 : name) &&
	       !strcmp(name_demangled(&scratch, raw_name_of(raw)) ?: raw, name);
}

bool dso_has_symbol(const struct dso *dso, const char *name)
{
	struct binary *binary = binary_of(dso);

	LOCK_SCOPE(&binary->lock);
	vector_for_each(entry, &binary->symbols.entries) {
		if (is_named(binary, entry->name, name))
			return true;
	}
	return false;
}

struct debug_info *binary_debug_info(struct binary *binary)
{
	struct elf_file *file;
	struct error *err;

	if (binary->has_debug_info)
		return binary->debug_info;
	binary->has_debug_info = true;
	file = file_with_section(binary, ".debug_info") ?:
							  file_with_section(binary, ".debug_frame");
	err = file ? debug_info_create(binary, file, &binary->debug_info) : NULL;
	if (err)
		binary_failed(binary, error_wrap(err, "cannot use the debug information of '%s'",
						 binary->dso.path));
	return binary->debug_info;
}

bool binary_has_debug_frame(struct binary *binary)
{
	return file_with_section(binary, ".debug_frame");
}

static const char *new_source_path(struct binary *binary, const char *directory, const char *file)
{
	__cleanup_buffer struct buffer path = {};
	struct raw_name name;

	if (*file != '/' && directory && *directory == '/')
		buffer_printf(&path, "%s/", directory);
	while (path.size && !strncmp(file, "./", 2))
		file += 2;
	buffer_add_string(&path, file);
	name = raw_name_of(buffer_string(&path));
	return binary_allocated(binary, path.failed ? NULL : name_printable(&binary->arena, name));
}

struct source_line binary_source_line(struct binary *binary, const char *directory,
				      const char *file, u32 line)
{
	const char *intrinsics = binary->context->arch->intrinsic_headers;
	const char **path, *name;

	if (!file)
		return (struct source_line){};
	path = binary_allocated(binary, path_map_get(&binary->paths, (uintptr_t)file));
	if (path && !*path)
		*path = new_source_path(binary, directory, file);
	if (!path || !*path)
		return (struct source_line){};
	name = basename(*path);
	return (struct source_line){ *path, name, line, intrinsics && !fnmatch(intrinsics, name, 0),
				     strstr(*path, "/include/c++/") ||
					     strstr(*path, "/library/core/src/") };
}
