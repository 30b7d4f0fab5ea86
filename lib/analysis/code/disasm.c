#include "lib/analysis/code/disasm.h"

enum {
	MAX_FUNCTION_SIZE = 4 << 20,
	MAX_LOOP_SIZE = 4096,
};

/* Whether @sample's code agrees with @bytes where the two overlap, @at being the IP. */
static bool same_code(struct byte_span bytes, size_t at, const struct sample *sample)
{
	size_t before = min(at, sample->code_before);
	size_t after = min(bytes.size - at, sample->code.size - sample->code_before);

	return !memcmp(bytes.data + at - before, sample->code.data + sample->code_before - before,
		       before + after);
}

static bool has_code(const struct sample *sample)
{
	return sample && sample->code.size > sample->code_before;
}

struct code_view code_view_of(const struct arch *arch, const struct location *location,
			      const struct sample *sample)
{
	struct code_view view = { .insns = arch->insns, .location = location };
	struct code file;
	u64 at;

	if (!arch->insns)
		return view;
	file = location_code(location);
	at = location->address - file.address;
	view.is_32bit = file.is_32bit;
	if (at < file.bytes.size && (!has_code(sample) || same_code(file.bytes, at, sample))) {
		view.bytes = file.bytes;
		view.at = at;
	} else if (has_code(sample)) {
		view.bytes = sample->code;
		view.at = sample->code_before;
		view.from_sample = true;
		view.is_32bit |=
			(sample->intr_regs.abi | sample->user_regs.abi) & PERF_SAMPLE_REGS_ABI_32;
	}
	return view;
}

bool code_decode(const struct code_view *code, ptrdiff_t offset, struct insn *ret)
{
	struct byte_span bytes = byte_span_from(code->bytes, code->at + offset);

	*ret = (struct insn){};
	return bytes.size && code->insns->decode(bytes, code->is_32bit, ret);
}

static bool decode_flow(const struct code_view *code, ptrdiff_t offset, struct insn *ret)
{
	struct byte_span bytes = byte_span_from(code->bytes, code->at + offset);

	return bytes.size && code->insns->decode_flow(bytes, code->is_32bit, ret);
}

/* What is known of a byte of code. */
enum {
	MARK_START = 1,	    /* of an instruction */
	MARK_JOIN = 2,	    /* it can be reached other than from the instruction before */
	MARK_TIGHT_LOOP = 4 /* it is in a loop that has no indirect jump */
};

/* Marks the @size bytes from @first, which is an offset from the location. */
static void mark_flow(const struct code_view *code, ptrdiff_t first, size_t size, u8 *marks)
{
	size_t past_indirect = 0;
	struct insn insn;

	for (size_t at = 0; at < size && decode_flow(code, first + at, &insn); at += insn.length) {
		size_t target = at + insn.target, next = at + insn.length;

		marks[at] |= MARK_START;
		if (insn.flow > FLOW_BRANCH && next < size)
			marks[next] |= MARK_JOIN;
		if (insn.flow == FLOW_INDIRECT)
			past_indirect = next;
		if ((insn.flow != FLOW_BRANCH && insn.flow != FLOW_JUMP) || target >= size)
			continue;
		marks[target] |= MARK_JOIN;
		if (target >= past_indirect && at - target <= MAX_LOOP_SIZE) {
			for (size_t i = target; i <= at; i++)
				marks[i] |= MARK_TIGHT_LOOP;
		}
	}
	/* A jump table may lead anywhere, though hardly into the middle of another loop. */
	for (size_t at = 0; past_indirect && at < size; at++) {
		if (!(marks[at] & MARK_TIGHT_LOOP))
			marks[at] |= MARK_JOIN;
	}
}

struct function_marks {
	size_t size;
	u8 marks[];
};

void disassembler_deinit(struct disassembler *disassembler)
{
	hash_map_for_each(entry, &disassembler->flows)
		free(entry->value);
	flow_map_deinit(&disassembler->flows);
}

/* Keeps @offered, which may be NULL, unless another thread was first. Returns what is kept. */
static const struct function_marks *share_marks(struct disassembler *disassembler, u32 id,
						struct function_marks *offered)
{
	LOCK_SCOPE(&disassembler->lock);
	struct function_marks **kept = flow_map_get(&disassembler->flows, id);

	if (kept && !*kept)
		*kept = take(offered);
	free(offered);
	return kept ? *kept : NULL;
}

static struct function_marks *scan_function(const struct code_view *code, size_t before,
					    size_t size)
{
	struct function_marks *function = calloc(1, sizeof(*function) + size);

	if (function) {
		function->size = size;
		mark_flow(code, -(ptrdiff_t)before, size, function->marks);
	}
	return function;
}

/* The marks of the function that holds the location, which is at *@ret_at in them; or NULL. */
static const struct function_marks *mark_function(struct disassembler *disassembler,
						  const struct code_view *code, size_t *ret_at)
{
	const struct function_marks *function;
	u64 start, end;
	u32 id;

	if (code->from_sample || !location_function_range(code->location, &start, &end))
		return NULL;
	*ret_at = code->location->address - start;
	if (*ret_at > code->at || end - start > MAX_FUNCTION_SIZE)
		return NULL;
	id = location_at(code->location, start)->id;
	function = share_marks(disassembler, id, NULL) ?:
			   share_marks(disassembler, id, scan_function(code, *ret_at, end - start));
	if (!function)
		return NULL;
	/* Data among the code can throw the scan off. */
	return *ret_at < function->size && function->marks[*ret_at] & MARK_START ? function : NULL;
}

/* Without a function to scan from its start. */
static bool mark_neighbours(const struct code_view *code, u8 marks[2 * CODE_REACH], size_t *ret_at)
{
	size_t before = min(code->at, CODE_REACH);
	size_t after = min(code->bytes.size - code->at, CODE_REACH);
	size_t start = code->insns->find_start(
		(struct byte_span){ code->bytes.data + code->at - before, before }, code->is_32bit);

	if (start >= before)
		return false;
	mark_flow(code, start - before, before - start + after, marks + start);
	*ret_at = before;
	return true;
}

size_t code_find_predecessors(struct disassembler *disassembler, const struct code_view *code,
			      int *ret_offsets, size_t max)
{
	u8 neighbours[2 * CODE_REACH] = {};
	size_t origin, count = 0;
	const struct function_marks *function;
	const u8 *marks = NULL;

	if (!code->bytes.size)
		return 0;
	function = mark_function(disassembler, code, &origin);
	if (function)
		marks = function->marks;
	else if (mark_neighbours(code, neighbours, &origin))
		marks = neighbours;
	for (size_t at = marks ? origin : 0; at && !(marks[at] & MARK_JOIN) && count < max;) {
		if (marks[--at] & MARK_START)
			ret_offsets[count++] = at - origin;
	}
	return count;
}

bool code_is_join(struct disassembler *disassembler, const struct code_view *code, size_t offset)
{
	size_t origin;
	const struct function_marks *function = mark_function(disassembler, code, &origin);

	return !function || origin + offset >= function->size ||
	       function->marks[origin + offset] & MARK_JOIN;
}

struct code_stamp code_stamp_of(const struct code_view *code)
{
	struct code_stamp stamp = { code->from_sample, min(code->at, CODE_REACH), 0, {} };

	stamp.size = stamp.before + min(code->bytes.size - code->at, CODE_REACH);
	if (stamp.size)
		memcpy(stamp.bytes, code->bytes.data + code->at - stamp.before, stamp.size);
	return stamp;
}

bool code_stamp_fits(const struct code_stamp *stamp, const struct sample *sample)
{
	if (!has_code(sample))
		return !stamp->from_sample;
	return stamp->size &&
	       same_code((struct byte_span){ stamp->bytes, stamp->size }, stamp->before, sample);
}

struct insn insn_at(const struct arch *arch, const struct location *location,
		    const struct sample *sample)
{
	struct code_view code = code_view_of(arch, location, sample);
	struct insn insn;

	code_decode(&code, 0, &insn);
	return insn;
}

static struct work work_of(const struct insn *insn)
{
	return (struct work){ insn_width(insn), insn->type, insn_computes(insn) || insn->unknown,
			      insn->isa };
}

static struct work decode_work(struct disassembler *disassembler, const struct code_view *code,
			       bool may_follow_work)
{
	struct insn at, before;
	int offsets[2];
	size_t nr;

	if (code_decode(code, 0, &at) && at.kind != INSN_PLAIN && at.kind != INSN_MOVE)
		return work_of(&at);
	nr = may_follow_work ?
		     code_find_predecessors(disassembler, code, offsets, ARRAY_SIZE(offsets)) :
		     0;
	for (size_t i = 0;
	     i < nr && code_decode(code, offsets[i], &before) && insn_is_vector(&before); i++) {
		if (insn_computes(&before))
			return work_of(&before);
	}
	return at.kind == INSN_MOVE || at.unknown ? work_of(&at) : (struct work){};
}

static struct work work_in(struct disassembler *disassembler, const struct code_view *code)
{
	bool may_follow_work;

	if (!code->bytes.size)
		return (struct work){};
	/* Most code has no vectors. It is spared decoding, and the scan of its function. */
	may_follow_work = code->insns->may_end_with_work(
		(struct byte_span){ code->bytes.data, code->at }, code->is_32bit);
	if (!may_follow_work &&
	    !code->insns->may_start_with_vector(byte_span_from(code->bytes, code->at)))
		return (struct work){};
	return decode_work(disassembler, code, may_follow_work);
}

struct work work_at(struct disassembler *disassembler, const struct location *location,
		    const struct sample *sample)
{
	struct code_view code = code_view_of(disassembler->arch, location, sample);

	return work_in(disassembler, &code);
}

struct work work_at_cached(struct work_cache *cache, struct disassembler *disassembler,
			   const struct location *location, const struct sample *sample)
{
	struct known_work *known = work_cache_get(cache, location->id);
	struct code_view code;

	if (!known)
		return work_at(disassembler, location, sample);
	if (!known->stamp.size || !code_stamp_fits(&known->stamp, sample)) {
		code = code_view_of(disassembler->arch, location, sample);
		*known = (struct known_work){ code_stamp_of(&code), work_in(disassembler, &code) };
	}
	return known->work;
}
