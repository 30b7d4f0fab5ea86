#include "lib/symbol/debug_info.h"
#include "lib/symbol/kernel.h"

#define MAX_SOURCE_SIZE (UINT64_C(256) << 20)

/* Callers hold locations as constants, since only what is filled in on demand changes. */
static struct location *writable(const struct location *location)
{
	return &place_of(location)->location;
}

const struct symbol *location_find_symbol(const struct location *location)
{
	struct binary *binary = binary_of(location->dso);

	/* Not under the lock, so that other threads can go on making locations meanwhile. */
	if (binary->dso.kind == DSO_KERNEL)
		kernel_load(binary->context->kernel);

	LOCK_SCOPE(&binary->lock);
	if (!location->has_symbol) {
		writable(location)->symbol = binary_symbol(binary, place_of(location));
		writable(location)->has_symbol = true;
	}
	return location->symbol;
}

static struct source_line find_line(struct binary *binary, const struct place *place)
{
	u64 address = place->location.address;
	const char *file;
	u32 line = 0;

	if (binary->dso.kind == DSO_JIT && place->jit->function) {
		file = jit_function_line(place->jit->function, address, &line);
		return binary_source_line(binary, NULL, file, line);
	}
	if (place_in_segment(place) && binary_debug_info(binary))
		return debug_info_line(binary->debug_info, address);
	return (struct source_line){};
}

const struct source_line *location_line(const struct location *location)
{
	struct binary *binary = binary_of(location->dso);

	if (location->has_line)
		return &location->line;

	LOCK_SCOPE(&binary->lock);
	if (!location->has_line) {
		writable(location)->line = find_line(binary, place_of(location));
		writable(location)->has_line = true;
	}
	return &location->line;
}

static const struct source_frames *find_frames(const struct location *location)
{
	static const struct source_frames unknown = { NULL, 1, { {} } };
	const struct symbol *symbol = location_symbol(location);
	struct source_line line = *location_line(location);
	struct binary *binary = binary_of(location->dso);
	struct inlined_call calls[MAX_INLINE_DEPTH];
	const struct symbol *declared = NULL;
	struct source_frames *frames;
	size_t nr_calls = 0;

	LOCK_SCOPE(&binary->lock);
	if (location->frames)
		return location->frames;
	if (line.path && binary->debug_info)
		nr_calls = debug_info_inlined_calls(binary->debug_info, location->address, calls,
						    &declared);
	frames = arena_alloc(&binary->arena,
			     sizeof(*frames) + (nr_calls + 1) * sizeof(*frames->items));
	if (!binary_allocated(binary, frames))
		return &unknown;
	if (declared && !(symbol && strings_equal(declared->name, symbol->name)))
		frames->declared = declared;
	while (nr_calls--) {
		frames->items[frames->nr++] = (struct source_frame){ calls[nr_calls].callee, line };
		line = calls[nr_calls].line;
	}
	frames->items[frames->nr++] = (struct source_frame){ symbol, line };
	writable(location)->frames = frames;
	return frames;
}

const struct source_frames *location_frames(const struct location *location)
{
	const struct source_frames *frames = location->frames;

	return frames ?: find_frames(location);
}

/* A location's binary is open, and its file and segments never change: these need no lock. */
const struct location *location_at(const struct location *known, u64 address)
{
	struct binary *binary = binary_of(known->dso);
	u64 time = binary->dso.kind == DSO_JIT ? place_of(known)->jit->since : 0;
	const GElf_Phdr *segment;

	if (!binary->elf)
		return &binary_place(binary, address, time)->location;
	segment = elf_file_segment_at_address(binary->elf, address);
	if (!segment)
		return &binary->context->nowhere->location;
	return &binary_place(binary, address - segment->p_vaddr + segment->p_offset, 0)->location;
}

struct code location_code(const struct location *location)
{
	const struct elf_file *file = binary_of(location->dso)->elf;
	const GElf_Phdr *segment = file ? elf_file_segment_at_offset(file, location->offset) : NULL;
	const struct place *place = place_of(location);

	if (segment)
		return (struct code){
			.bytes = { file->bytes.data + segment->p_offset, segment->p_filesz },
			.address = segment->p_vaddr,
			.is_32bit = file->abi == &abi_i386,
		};
	if (location->dso->kind == DSO_JIT && place->jit->function)
		return (struct code){ .bytes = place->jit->function->code,
				      .address = place->jit->function->symbol.start };
	return (struct code){};
}

bool location_function_range(const struct location *location, u64 *ret_start, u64 *ret_end)
{
	const struct symbol *symbol = location_symbol(location);

	if (!symbol || symbol->is_label)
		return place_in_segment(place_of(location)) &&
		       elf_file_unwind_range(binary_of(location->dso)->elf, location->address,
					     ret_start, ret_end);
	*ret_start = symbol->start;
	*ret_end = symbol->end;
	return true;
}

struct error *location_read_source(const struct location *location, const struct source_line *line,
				   struct buffer *contents)
{
	const char *symfs = binary_of(location->dso)->context->options.symfs;
	__cleanup(regular_file_unmap) struct byte_span text = {};
	struct error *err;

	if (!line->path)
		return error_new(ERROR_OTHER, "'%s' has no line information", location->dso->path);
	err = regular_file_map(&text, MAX_SOURCE_SIZE, "%s%s", *line->path == '/' ? symfs : "",
			       line->path);
	if (err && *symfs) {
		error_destroy(err);
		err = regular_file_map(&text, MAX_SOURCE_SIZE, "%s", line->path);
	}
	buffer_add(contents, text.data, text.size);
	return err ?: buffer_error(contents);
}
