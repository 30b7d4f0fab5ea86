#include "lib/symbol/recovery.h"

#include "arch/function_sweep.h"
#include "lib/symbol/unwind_index.h"

enum {
	/* A small gap, as that of start-up code, is not worth a search of all of a large file. */
	SMALL_GAP = 512,
	LARGE_FILE = 8 << 20,
	/* So many pointers into a gap show whether its functions are aligned. */
	MIN_POINTERS = 16,
	MIN_ALIGNED_PERCENT = 90,
};

/* The value of a reference. */
enum reference_kind {
	REFERENCE_CALL,
	REFERENCE_POINTER,
	REFERENCE_DATA, /* a pointer that may be in a jump table */
	REFERENCE_SYMBOL,
};

/* The value of a gap. */
enum gap_style {
	GAP_PLAIN,
	GAP_ALIGNED, /* its functions are, so any other entry is a second one, or a subroutine's */
};

void recovery_deinit(struct recovery *recovery)
{
	vector_deinit(&recovery->bounded);
	vector_deinit(&recovery->gaps);
	vector_deinit(&recovery->references);
	hash_map_for_each(piece, &recovery->pieces)
		vector_deinit(&piece->value);
	start_map_deinit(&recovery->piece_starts);
	piece_map_deinit(&recovery->pieces);
}

static struct error *add_code(const struct elf_file *file, u64 start, u64 size, struct ranges *code)
{
	size = min(size, elf_file_bytes_from(file, start).size);
	return size ? ranges_add(code, start, start + size, 0) : NULL;
}

/* By section, since a segment may hold data too; but a file need not have sections. */
static struct error *list_code(const struct elf_file *file, struct ranges *code)
{
	struct elf_section section = {};
	bool has_sections;

	while (elf_file_next_section(file, &section)) {
		if (section.header.sh_flags & SHF_EXECINSTR)
			TRY(add_code(file, section.header.sh_addr, section.header.sh_size, code));
	}
	has_sections = code->nr;
	vector_for_each(segment, &file->segments) {
		if (!has_sections && segment->p_flags & PF_X)
			TRY(add_code(file, segment->p_vaddr, segment->p_filesz, code));
	}
	return ranges_sort(code);
}

static struct error *list_gaps(struct recovery *recovery, const struct ranges *code)
{
	const struct ranges *bounded = &recovery->bounded;
	size_t next = 0;
	u64 at = 0;

	vector_for_each(run, code) {
		at = max(at, run->start);
		for (; next < bounded->nr && bounded->items[next].start < run->end; next++) {
			if (bounded->items[next].start > at)
				TRY(ranges_add(&recovery->gaps, at, bounded->items[next].start, 0));
			at = max(at, bounded->items[next].end);
		}
		if (at < run->end)
			TRY(ranges_add(&recovery->gaps, at, run->end, 0));
		at = max(at, run->end);
	}
	ranges_index(&recovery->gaps);
	return NULL;
}

static struct error *survey(struct recovery *recovery)
{
	const struct symbol_table *symbols = recovery->symbols;
	__cleanup(ranges_deinit) struct ranges code = {};
	__cleanup(ranges_deinit) struct ranges bounded = {};

	TRY(unwind_index_list(recovery->file, &bounded));
	vector_for_each(symbol, &symbols->ranges) {
		if (!symbols->entries.items[symbol->value].is_label)
			TRY(ranges_add(&bounded, symbol->start, symbol->end, 0));
	}
	TRY(ranges_sort(&bounded));
	ranges_index(&bounded);
	recovery->bounded = bounded;
	bounded = (struct ranges){};
	TRY(list_code(recovery->file, &code));
	return list_gaps(recovery, &code);
}

static struct machine_code code_of(const struct recovery *recovery, const struct range *range)
{
	const struct elf_file *file = recovery->file;
	const u8 *first = elf_file_bytes_from(file, range->start).data;

	return (struct machine_code){ recovery->insns,
				      { first, range->end - range->start },
				      file->abi->word_size == sizeof(u32) };
}

static bool is_worth_search(const struct recovery *recovery, const struct range *gap)
{
	return gap->end - gap->start >= SMALL_GAP || recovery->file->bytes.size < LARGE_FILE;
}

struct reference_search {
	struct recovery *recovery;
	struct ranges wanted; /* the gaps that are worth it */
};

static void reference_search_deinit(struct reference_search *search)
{
	vector_deinit(&search->wanted);
}

static struct error *add_reference(struct reference_search *search, u64 target,
				   enum reference_kind kind)
{
	return ranges_find(&search->wanted, target) ?
		       ranges_add(&search->recovery->references, target, target + 1, kind) :
		       NULL;
}

/* Assembly takes the addresses of its own labels too; compiled code only those of functions. */
static struct error *add_code_reference(const struct code_reference *reference, void *context)
{
	struct reference_search *search = context;

	if (!ranges_find(&search->wanted, reference->target) ||
	    (!reference->is_call && !ranges_find(&search->recovery->bounded, reference->source)))
		return NULL;
	return add_reference(search, reference->target,
			     reference->is_call ? REFERENCE_CALL : REFERENCE_POINTER);
}

static struct error *add_pointer(u64 address __maybe_unused, u64 target, void *search)
{
	return add_reference(search, target, REFERENCE_DATA);
}

static bool is_aligned(u64 address)
{
	return !(address % FUNCTION_ALIGNMENT);
}

static enum gap_style style_of_gap(const struct ranges *references, const struct range *gap)
{
	size_t nr = 0, nr_aligned = 0;

	for (size_t i = ranges_count_up_to(references, gap->start);
	     i < references->nr && references->items[i].start < gap->end; i++) {
		if (references->items[i].value == REFERENCE_CALL)
			continue;
		nr++;
		nr_aligned += is_aligned(references->items[i].start);
	}
	return nr >= MIN_POINTERS && 100 * nr_aligned >= MIN_ALIGNED_PERCENT * nr ? GAP_ALIGNED :
										    GAP_PLAIN;
}

static struct error *find_references(struct recovery *recovery)
{
	const struct symbol_table *symbols = recovery->symbols;
	const struct elf_file *file = recovery->file;
	bool is_fixed = file->header.e_type == ET_EXEC;
	__cleanup(reference_search_deinit) struct reference_search search = { .recovery =
										      recovery };
	__cleanup(ranges_deinit) struct ranges code = {};

	vector_for_each(gap, &recovery->gaps) {
		if (is_worth_search(recovery, gap))
			TRY(vector_append(&search.wanted, *gap));
	}
	ranges_index(&search.wanted);
	TRY(list_code(file, &code));
	vector_for_each(run, &code) {
		const struct linked_code linked = { code_of(recovery, run).bytes, run->start,
						    is_fixed, code_of(recovery, run).is_32bit };

		TRY(recovery->insns->visit_references(&linked, add_code_reference, &search));
	}
	/* Jump tables are not writable. */
	TRY(elf_file_visit_pointers(file, PF_W, add_pointer, &search));
	vector_for_each(symbol, &symbols->ranges) {
		if (symbols->entries.items[symbol->value].is_entry)
			TRY(add_reference(&search, symbol->start, REFERENCE_SYMBOL));
	}
	TRY(add_reference(&search, file->header.e_entry, REFERENCE_SYMBOL));
	TRY(ranges_sort(&recovery->references));
	vector_for_each(gap, &recovery->gaps)
		gap->value = style_of_gap(&recovery->references, gap);
	return NULL;
}

static bool starts_function(const struct recovery *recovery, const struct range *gap,
			    const struct range *reference)
{
	struct machine_code code = code_of(recovery, gap);
	enum code_seam seam;

	if (reference->value == REFERENCE_SYMBOL)
		return true;
	seam = code_seam_at(&code, reference->start - gap->start);
	if (!is_aligned(reference->start))
		return seam == SEAM_APART &&
		       (gap->value == GAP_PLAIN || reference->value != REFERENCE_CALL);
	/* A reference to such an address is hardly ever a chance match of other bytes. */
	return seam != SEAM_NONE || reference->value != REFERENCE_CALL;
}

/* From the last reference at or before @address to the first after it. */
static struct range piece_around(const struct recovery *recovery, const struct range *gap,
				 u64 address)
{
	const struct range *references = recovery->references.items;
	size_t after = ranges_count_up_to(&recovery->references, address);
	struct range piece = *gap;

	for (size_t i = after; i-- && references[i].start > piece.start;) {
		if (starts_function(recovery, gap, &references[i]))
			piece.start = references[i].start;
	}
	for (size_t i = after; i < recovery->references.nr && references[i].start < piece.end;
	     i++) {
		if (starts_function(recovery, gap, &references[i]))
			piece.end = references[i].start;
	}
	return piece;
}

static enum start_evidence evidence_of(const struct ranges *references, u64 start)
{
	for (size_t i = ranges_count_up_to(references, start);
	     i-- && references->items[i].start == start;) {
		if (references->items[i].value != REFERENCE_DATA)
			return START_SURE;
	}
	return START_DOUBTFUL;
}

/* @piece has its gap's style. */
static struct error *sweep_piece(const struct recovery *recovery, struct range piece,
				 struct ranges *functions)
{
	struct machine_code code = code_of(recovery, &piece);

	for (struct code_extent function = function_sweep(&code, 0); function.start < function.end;
	     function = function_sweep(&code, function.end)) {
		u64 start = piece.start + function.start, end = piece.start + function.end;

		if (functions->nr && piece.value == GAP_ALIGNED && !is_aligned(start))
			vector_last(functions)->end = end;
		else
			TRY(ranges_add(functions, start, end,
				       evidence_of(&recovery->references, start)));
	}
	return NULL;
}

static struct error *add_piece(struct recovery *recovery, const struct range *gap,
			       struct range piece)
{
	struct ranges *functions = piece_map_get(&recovery->pieces, piece.start);
	struct machine_code code = code_of(recovery, gap);
	struct range stub = piece;

	if (!functions || functions->nr)
		return functions ? NULL : &error_no_memory;
	stub.end = gap->start + function_after_stub(&code, piece.start - gap->start, piece.start);
	if (stub.end < piece.end) {
		TRY(sweep_piece(recovery, stub, functions));
		piece.start = stub.end;
	}
	return sweep_piece(recovery, piece, functions);
}

static struct error *find_in_gap(struct recovery *recovery, const struct range *gap, u64 address,
				 struct range *ret)
{
	size_t nr = ranges_count_up_to(&recovery->references, address);
	u64 *start =
		start_map_get(&recovery->piece_starts,
			      max(gap->start, nr ? recovery->references.items[nr - 1].start : 0));
	const struct ranges *functions;

	if (!start)
		return &error_no_memory;
	if (!*start) {
		struct range piece = piece_around(recovery, gap, address);

		TRY(add_piece(recovery, gap, piece));
		*start = piece.start;
	}
	functions = piece_map_find(&recovery->pieces, *start);
	nr = ranges_count_up_to(functions, address);
	if (nr && address < functions->items[nr - 1].end)
		*ret = functions->items[nr - 1];
	return NULL;
}

struct error *recovery_find(struct recovery *recovery, u64 address, struct range *ret)
{
	const struct range *found;

	*ret = (struct range){};
	if (unwind_index_find(recovery->file, address, &ret->start, &ret->end))
		return NULL;
	*ret = (struct range){};
	if (!recovery->has_survey) {
		recovery->has_survey = true;
		TRY(survey(recovery));
	}
	found = ranges_find(&recovery->bounded, address);
	if (found) {
		*ret = *found;
		return NULL;
	}
	found = ranges_find(&recovery->gaps, address);
	if (!found || !recovery->file->abi || !recovery->insns)
		return NULL;
	if (!recovery->has_references && is_worth_search(recovery, found)) {
		recovery->has_references = true;
		TRY(find_references(recovery));
	}
	return find_in_gap(recovery, found, address, ret);
}
