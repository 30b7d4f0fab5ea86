#include "arch/function_sweep.h"

enum {
	/* So many equal bytes are in no instruction, and no function has them in its midst. */
	LONG_FILL = INSN_MAX_LENGTH + 1,
	/* Decoding from a wrong start falls into step with the instructions well within this. */
	RUN_UP = 256,
	MAX_STUB_SIZE = 32,
	MIN_HEADER_POINTERS = 2,
	HEADER_ALIGNMENT = 32,
};

/* What is no instruction is taken for a byte of fill. */
static struct insn step_at(const struct machine_code *code, size_t at)
{
	struct insn insn;

	if (code->insns->decode_flow(byte_span_from(code->bytes, at), code->is_32bit, &insn))
		return insn;
	return (struct insn){ .length = 1, .landmark = LANDMARK_FILL };
}

static bool is_padding(const struct insn *insn)
{
	return insn->landmark == LANDMARK_NOP || insn->landmark == LANDMARK_FILL;
}

static bool is_jump(const struct insn *insn)
{
	return insn->flow == FLOW_BRANCH || insn->flow == FLOW_JUMP;
}

static bool runs_on(const struct insn *insn)
{
	return insn->flow != FLOW_JUMP && insn->flow != FLOW_INDIRECT &&
	       insn->landmark != LANDMARK_RETURN && insn->landmark != LANDMARK_FILL;
}

static bool is_long_fill(const struct machine_code *code, size_t at)
{
	const u8 *bytes = code->bytes.data + at;

	return at + LONG_FILL <= code->bytes.size && !memcmp(bytes, bytes + 1, LONG_FILL - 1) &&
	       step_at(code, at).landmark == LANDMARK_FILL;
}

/* Zeros go one by one, as the last of them would make an instruction with what follows. */
static size_t skip_padding(const struct machine_code *code, size_t at)
{
	while (at < code->bytes.size) {
		struct insn insn = step_at(code, at);

		if (code->bytes.data[at] && !is_padding(&insn))
			break;
		at += code->bytes.data[at] ? insn.length : 1;
	}
	return at;
}

static bool is_pointer(const struct machine_code *code, size_t at)
{
	return at + sizeof(u64) <= code->bytes.size &&
	       (*(const unaligned_u64 *)(code->bytes.data + at) >> 32) - 1 < INT16_MAX;
}

/* V8 heads each function with pointers, which make no sound instructions. */
static size_t skip_header(const struct machine_code *code, size_t at)
{
	size_t end = at, next = at;

	while (!(at % sizeof(u64)) && is_pointer(code, end))
		end += sizeof(u64);
	if (end - at < MIN_HEADER_POINTERS * sizeof(u64))
		return at;
	while (next < end && code->bytes.data[next] &&
	       step_at(code, next).landmark != LANDMARK_FILL)
		next += step_at(code, next).length;
	return next < end ? min(ALIGN(end, HEADER_ALIGNMENT), code->bytes.size) : at;
}

struct code_extent function_sweep(const struct machine_code *code, size_t from)
{
	size_t at = skip_padding(code, from), reach = at;
	struct code_extent function = { at, at };
	bool has_table = false;

	while (at < code->bytes.size) {
		struct insn insn = step_at(code, at);
		size_t target = at + insn.target;
		bool is_fill = insn.landmark == LANDMARK_FILL;

		if (is_fill && is_long_fill(code, at))
			break;
		at += insn.length;
		if (!is_fill || reach >= at - insn.length)
			function.end = at;
		if (is_jump(&insn) && target < code->bytes.size)
			reach = max(reach, target);
		/* A jump table may lead to whatever follows, short of fill. */
		has_table |= insn.flow == FLOW_INDIRECT;
		if (!runs_on(&insn) && at > reach && (is_fill || !has_table))
			break;
	}
	return function;
}

struct code_extent function_sweep_around(const struct machine_code *code, size_t at)
{
	struct code_extent function = { .end = at };

	if (at >= code->bytes.size)
		return (struct code_extent){};
	while (function.end && !is_long_fill(code, function.end))
		function.end--;
	do
		function =
			function_sweep(code, skip_header(code, skip_padding(code, function.end)));
	while (function.end <= at);
	return function.start <= at ? function : (struct code_extent){};
}

enum code_seam code_seam_at(const struct machine_code *code, size_t at)
{
	size_t next = at - min(at, (size_t)RUN_UP);
	enum code_seam seam = SEAM_APART;

	while (next < at) {
		struct insn insn = step_at(code, next);

		if (insn.landmark == LANDMARK_NOP)
			seam = max(seam, SEAM_UNCLEAR);
		else if (runs_on(&insn))
			seam = insn.landmark == LANDMARK_CALL ? SEAM_UNCLEAR : SEAM_NONE;
		else
			seam = SEAM_APART;
		next += insn.length;
	}
	return next == at ? seam : SEAM_UNCLEAR;
}

size_t function_after_stub(const struct machine_code *code, size_t at, u64 address)
{
	struct insn insn;

	for (size_t next = at - min(at, (size_t)RUN_UP); next < at; next += insn.length) {
		size_t size;

		insn = step_at(code, next);
		size = next + insn.target - at;
		if (is_jump(&insn) && size && size <= MAX_STUB_SIZE &&
		    !((address + size) % FUNCTION_ALIGNMENT))
			return at + size;
	}
	return at;
}
