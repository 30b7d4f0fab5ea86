/*
 * Where vector and x87 instructions have their operands. Code cannot be decoded backwards, so this
 * offers every instruction that would end at the IP, and a reader that knows the function chooses.
 */
#include <dlfcn.h>

#include "arch/host.h"

enum {
	/* Of such an instruction with a memory operand. */
	SHORTEST_INSN = 2,
	LONGEST_INSN = 12,
	/* Of the two-byte opcode map; the other rows hold branches, bit tests and the like. */
	VECTOR_OPCODE_ROWS = 0xf0e6,
};

#ifdef DECODER_LIBRARY
#define FIND(library, name) dlsym(library, #name)
#else
#define FIND(library, name) ((void)library, name)
#endif

bool host_decoder_init(struct operand_decoder *decoder, void *library)
{
	typeof(ZydisDecoderInit) *init = FIND(library, ZydisDecoderInit);

	decoder->decode = FIND(library, ZydisDecoderDecodeFull);
	return init && decoder->decode &&
	       ZYAN_SUCCESS(
		       init(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) &&
	       ZYAN_SUCCESS(init(&decoder->zydis_32, ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
				 ZYDIS_STACK_WIDTH_32));
}

/* Without this, code that is too large for the operand cache pays a fifth more for each sample. */
static bool may_be_vector_or_x87(const u8 *code, unsigned int size)
{
	unsigned int at = 0;

	if (size < SHORTEST_INSN)
		return false;
	if (code[0] == 0xc4 || code[0] == 0xc5 || code[0] == 0x62)
		return true;
	at += code[at] == 0x66 || code[at] == 0xf2 || code[at] == 0xf3;
	at += (code[at] & 0xf0) == 0x40;
	if (at < size && (code[at] & 0xf8) == 0xd8)
		return true;
	if (at + 1 >= size || code[at] != 0x0f)
		return false;
	return BIT(code[at + 1] >> 4) & VECTOR_OPCODE_ROWS || code[at + 1] == 0x38 ||
	       code[at + 1] == 0x3a;
}

static bool address_part(ZydisRegister reg, bool is_64_bit, s8 *ret)
{
	static const u8 by_encoding[] = { X86_AX, X86_CX, X86_DX, X86_BX,
					  X86_SP, X86_BP, X86_SI, X86_DI };

	if (reg == ZYDIS_REGISTER_NONE)
		*ret = -1;
	else if (reg == ZYDIS_REGISTER_RIP)
		*ret = X86_IP;
	else if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_RDI)
		*ret = by_encoding[reg - ZYDIS_REGISTER_RAX];
	else if (reg >= ZYDIS_REGISTER_EAX && reg <= ZYDIS_REGISTER_EDI && !is_64_bit)
		*ret = by_encoding[reg - ZYDIS_REGISTER_EAX];
	else if (reg >= ZYDIS_REGISTER_R8 && reg <= ZYDIS_REGISTER_R15)
		*ret = X86_R8 + reg - ZYDIS_REGISTER_R8;
	else
		return false;
	return true;
}

/* An instruction that writes a general register may have overwritten its own address. */
static bool is_vector_or_mask(const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value :
									   ZYDIS_REGISTER_NONE;

	return (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31) ||
	       (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7);
}

static bool is_plain_memory(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && operand->size &&
	       operand->size <= X86_MAX_VECTOR_QWORDS * 64;
}

struct operand_search {
	const struct operand_decoder *decoder;
	bool is_64_bit;
	const u8 *ip; /* in the code */
	struct memory_operand *found;
	unsigned int count;
	unsigned int max;
};

struct candidate {
	int offset;
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* The x87 widens these as it loads them, and rounds them as it stores. */
static bool is_x87_on_floats(const struct candidate *candidate)
{
	for (unsigned int i = 0; i < candidate->insn.operand_count_visible; i++) {
		ZydisElementType type = candidate->operands[i].element_type;

		if (type == ZYDIS_ELEMENT_TYPE_FLOAT32 || type == ZYDIS_ELEMENT_TYPE_FLOAT64)
			return candidate->insn.meta.category == ZYDIS_CATEGORY_X87_ALU;
	}
	return false;
}

/* The result of these may be in memory, and in no register. */
static bool rounds_its_result(const struct candidate *candidate)
{
	return candidate->insn.mnemonic == ZYDIS_MNEMONIC_VCVTPS2PH || is_x87_on_floats(candidate);
}

/* An instruction whose operands matter, in the @size bytes at @offset from the IP. */
static bool decode_at(const struct operand_search *search, int offset, unsigned int size,
		      struct candidate *ret)
{
	const struct operand_decoder *decoder = search->decoder;

	ret->offset = offset;
	return may_be_vector_or_x87(search->ip + offset, size) &&
	       ZYAN_SUCCESS(
		       decoder->decode(search->is_64_bit ? &decoder->zydis : &decoder->zydis_32,
				       search->ip + offset, size, &ret->insn, ret->operands)) &&
	       ret->insn.operand_count &&
	       (is_vector_or_mask(&ret->operands[0]) || rounds_its_result(ret));
}

static bool decode_ending_at(const struct operand_search *search, int end, int length,
			     struct candidate *ret)
{
	return decode_at(search, end - length, length, ret) && ret->insn.length == length;
}

static void add_operand(struct operand_search *search, const struct candidate *candidate)
{
	struct memory_operand found = { .insn_offset = candidate->offset };
	const ZydisDecodedOperand *memory = NULL;

	for (unsigned int i = 0; i < candidate->insn.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &candidate->operands[i];

		if (is_plain_memory(operand) &&
		    (candidate->offset < 0 || operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ))
			memory = operand;
	}
	/* The bases of FS and GS are not among the registers. */
	if (!memory || memory->mem.segment == ZYDIS_REGISTER_FS ||
	    memory->mem.segment == ZYDIS_REGISTER_GS || search->count == search->max)
		return;
	if (!address_part(memory->mem.base, search->is_64_bit, &found.base) ||
	    !address_part(memory->mem.index, search->is_64_bit, &found.index))
		return;
	found.size = memory->size / 8;
	found.scale = memory->mem.scale;
	found.displacement = memory->mem.disp.value;
	/* RIP stands for the end of that instruction. */
	if (found.base == X86_IP)
		found.displacement += candidate->offset + candidate->insn.length;
	search->found[search->count++] = found;
}

static bool reads_its_destination(const struct candidate *candidate)
{
	for (unsigned int i = 0; i < candidate->insn.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &candidate->operands[i];

		if (is_vector_or_mask(operand) &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
		    operand->reg.value == candidate->operands[0].reg.value)
			return true;
	}
	return false;
}

/* An input that @user overwrote is still in memory, if it was loaded just before. */
static void add_overwritten_input(struct operand_search *search, const struct candidate *user,
				  unsigned int before)
{
	struct candidate loader;

	for (int length = min((int)before + user->offset, LONGEST_INSN); length >= SHORTEST_INSN;
	     length--) {
		if (decode_ending_at(search, user->offset, length, &loader) &&
		    is_vector_or_mask(&loader.operands[0]) &&
		    loader.operands[0].reg.value == user->operands[0].reg.value &&
		    !reads_its_destination(&loader))
			add_operand(search, &loader);
	}
}

unsigned int host_find_operands(const struct operand_decoder *decoder, bool is_64_bit,
				const u8 *code, unsigned int size, unsigned int before,
				struct memory_operand *ret, unsigned int max)
{
	struct operand_search search = { decoder, is_64_bit, code + before, ret, 0, max };
	struct candidate candidate;
	unsigned int next = 0;

	if (decode_at(&search, 0, size - before, &candidate)) {
		add_operand(&search, &candidate);
		if (search.count && is_vector_or_mask(&candidate.operands[0]))
			next = candidate.insn.length;
	}
	for (int length = min(before, LONGEST_INSN); length >= SHORTEST_INSN; length--) {
		if (!decode_ending_at(&search, 0, length, &candidate))
			continue;
		add_operand(&search, &candidate);
		if (is_vector_or_mask(&candidate.operands[0]) && reads_its_destination(&candidate))
			add_overwritten_input(&search, &candidate, before);
	}
	/* A load is often of one factor, and the next instruction has the other in memory. */
	if (next && decode_at(&search, next, size - before - next, &candidate))
		add_operand(&search, &candidate);
	return search.count;
}
