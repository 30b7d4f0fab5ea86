#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/symbol/archived.h"
#include "lib/symbol/debug_info.h"
#include "lib/symbol/kernel_symbols.h"
#include "lib/symbol/store.h"

#define MAX_SOURCE_SIZE (UINT64_C(256) << 20)

/* Callers hold locations as constants, since only what is filled in on demand changes. */
static struct location *writable(const struct location *location)
{
	return &binary_location_of(location)->location;
}

const struct symbol *location_find_symbol(const struct location *location)
{
	struct binary *binary = binary_of(location->dso);

	/* Not under the lock, so that other threads can go on making locations meanwhile. */
	if (binary->dso.kind == DSO_KERNEL && !binary_has_archived_kernel(binary))
		kernel_load(binary->kernel);

	LOCK_SCOPE(&binary->lock);
	if (!location->has_symbol) {
		writable(location)->symbol = binary_symbol(binary, binary_location_of(location));
		writable(location)->has_symbol = true;
	}
	return location->symbol;
}

const struct symbol *location_recovered(const struct location *location)
{
	struct binary *binary = binary_of(location->dso);

	if (location->has_recovered)
		return location->recovered;

	LOCK_SCOPE(&binary->lock);
	if (!location->has_recovered) {
		writable(location)->recovered =
			binary_recover_function(binary, binary_location_of(location));
		writable(location)->has_recovered = true;
	}
	return location->recovered;
}

bool location_in_c_runtime(const struct location *location)
{
	const struct symbol *symbol = location_symbol(location);
	const char *dso = location->dso->name;

	return !strncmp(dso, "libc.so", 7) || !strncmp(dso, "libc-", 5) ||
	       !strncmp(dso, "libpthread", 10) ||
	       (symbol && (!strncmp(symbol->name, "__libc_start", 12) ||
			   !strcmp(symbol->name, "start_thread")));
}

static struct source_line find_line(struct binary *binary, const struct binary_location *spot)
{
	u64 address = spot->location.address;
	const char *file;
	u32 line = 0;

	if (binary->dso.kind == DSO_JIT && spot->jit->function) {
		file = jit_function_line(spot->jit->function, address, &line);
		return binary_source_line(binary, NULL, file, line);
	}
	if (location_in_segment(spot) && binary_debug_info(binary))
		return debug_info_line(binary->debug_info, address);
	return (struct source_line){};
}

const struct source_line *location_line(const struct location *location)
{
	struct binary *binary = binary_of(location->dso);

	if (location->has_line)
		return &location->line;

	LOCK_SCOPE(&binary->lock);
	struct source_line line = find_line(binary, binary_location_of(location));

	if (!location->has_line) {
		writable(location)->line = line;
		writable(location)->has_line = true;
	}
	return &location->line;
}

static const struct source_frames *find_frames(const struct location *location, bool with_lines,
					       const struct source_frames *_Atomic *slot)
{
	static const struct source_frames unknown = { NULL, 1, { {} } };
	struct source_line line = with_lines ? *location_line(location) : (struct source_line){};
	const struct symbol *symbol = location_symbol(location);
	struct binary *binary = binary_of(location->dso);
	struct source_frames *frames;
	struct inlined_calls calls;

	LOCK_SCOPE(&binary->lock);
	calls.caller = NULL;
	calls.nr = 0;
	if (location_in_segment(binary_location_of(location)) && binary_debug_info(binary))
		debug_info_inlined_calls(binary->debug_info, location->address, with_lines, &calls);
	if (*slot)
		return *slot;
	frames = arena_alloc(&binary->arena,
			     sizeof(*frames) + (calls.nr + 1) * sizeof(*frames->items));
	if (!binary_allocated(binary, frames))
		return &unknown;
	if (calls.caller && !(symbol && strings_equal(calls.caller->name, symbol->name)))
		frames->declared = calls.caller;
	for (size_t i = calls.nr; i--; line = calls.items[i].line)
		frames->items[frames->nr++] = (struct source_frame){ calls.items[i].callee, line };
	frames->items[frames->nr++] = (struct source_frame){ symbol, line };
	*slot = frames;
	return frames;
}

const struct source_frames *location_frames(const struct location *location)
{
	return location->frames ?: find_frames(location, true, &writable(location)->frames);
}

const struct source_frames *location_functions(const struct location *location)
{
	return location->functions ?: find_frames(location, false, &writable(location)->functions);
}

const char *location_producer(const struct location *location)
{
	struct binary *binary = binary_of(location->dso);

	LOCK_SCOPE(&binary->lock);
	if (!location_in_segment(binary_location_of(location)) || !binary_debug_info(binary))
		return NULL;
	return debug_info_producer(binary->debug_info, location->address);
}

/* A location's binary is open, and its file and segments never change: these need no lock. */
const struct location *location_at(const struct location *known, u64 address)
{
	struct binary *binary = binary_of(known->dso);
	u64 time = binary->dso.kind == DSO_JIT ? binary_location_of(known)->jit->since : 0;
	const GElf_Phdr *segment;

	if (!binary->elf)
		return &binary_locate(binary, address, time)->location;
	segment = elf_file_segment_at_address(binary->elf, address);
	if (!segment)
		return &binary->context->store->nowhere->location;
	return &binary_locate(binary, address - segment->p_vaddr + segment->p_offset, 0)->location;
}

/* A perf map has no code. */
static struct code code_of_jit(const struct jit_state *state)
{
	const struct jit_function *function =
		state->function && state->function->code.size ? state->function : state->captured;

	return function ?
		       (struct code){ .bytes = function->code, .address = function->symbol.start } :
		       (struct code){};
}

struct code location_code(const struct location *location)
{
	const struct elf_file *file = binary_of(location->dso)->elf;
	const GElf_Phdr *segment = file ? elf_file_segment_at_offset(file, location->offset) : NULL;
	const struct binary_location *spot = binary_location_of(location);

	if (segment)
		return (struct code){
			.bytes = { file->bytes.data + segment->p_offset, segment->p_filesz },
			.address = segment->p_vaddr,
			.is_32bit = file->abi && file->abi->word_size == sizeof(u32),
		};
	if (location->dso->kind == DSO_JIT)
		return code_of_jit(spot->jit);
	return (struct code){};
}

const struct symbol *location_extent(const struct location *location)
{
	const struct symbol *symbol = location_symbol(location);

	return symbol && !symbol->is_label ? symbol : location_recovered(location);
}

bool location_function_range(const struct location *location, u64 *ret_start, u64 *ret_end)
{
	const struct symbol *symbol = location_extent(location);

	if (!symbol)
		return false;
	*ret_start = symbol->start;
	*ret_end = symbol->end;
	return true;
}

/* As after an edit, when the binary comes from the cache. */
static void warn_if_newer(const char *path, const struct binary *binary)
{
	u64 built = binary->elf ? nanoseconds_of(binary->elf->status.st_mtim) : 0;
	struct stat status;

	if (built && !stat(path, &status) && nanoseconds_of(status.st_mtim) > built)
		log_warning(
			"'%s' is newer than the recorded '%s', so the lines shown may be others than ran",
			path, binary->dso.name);
}

struct error *location_read_source(const struct location *location, const struct source_line *line,
				   struct buffer *contents)
{
	const struct binary *binary = binary_of(location->dso);
	__cleanup(regular_file_unmap) struct mapped_file text = {};
	char moved[PATH_MAX];
	const char *path;

	if (!line->path)
		return error_new(ERROR_OTHER, "'%s' has no line information", location->dso->path);
	if (archived_source(binary, line->path, contents))
		return buffer_error(contents);
	snprintf(moved, sizeof(moved), "%s%s", binary->context->options.symfs, line->path);
	path = *line->path == '/' && !access(moved, R_OK) ? moved : line->path;
	TRY(regular_file_map(&text, MAX_SOURCE_SIZE, "%s", path));
	warn_if_newer(path, binary);
	buffer_add(contents, text.bytes.data, text.bytes.size);
	return buffer_error(contents);
}
