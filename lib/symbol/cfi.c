#include "lib/symbol/cfi.h"

#include <dwarf.h>

#include "lib/symbol/debug_info.h"
#include "lib/symbol/unwind_index.h"

enum {
	/* The dynamic linker's entry code has no rule, and calls within this many bytes. */
	ENTRY_CODE_SIZE = 64
};

static const struct unwind_rule no_rule = { .kind = UNWIND_NONE };
static const struct unwind_rule outermost_rule = { .kind = UNWIND_OUTERMOST };
static const struct unwind_rule plt_rule = { .kind = UNWIND_PLT };

/*
 * libdw misses an index that comes after .eh_frame, as gold's does, and then reads
 * every entry. Without a section of that name it finds both by the program headers.
 */
static Dwarf_CFI *open_eh_frame(const struct elf_file *file)
{
	struct elf_section section = elf_file_section(file, ".eh_frame");

	if (section.scn && file->eh_frame_hdr > section.header.sh_addr) {
		section.header.sh_name = 0;
		gelf_update_shdr(section.scn, &section.header);
	}
	return dwarf_getcfi_elf(file->elf);
}

/* For the caller to free, or NULL. */
static Dwarf_Frame *find_frame(struct binary *binary, u64 address)
{
	Dwarf_Frame *frame;

	if (!binary->has_eh_frame)
		binary->eh_frame = open_eh_frame(binary->elf);
	binary->has_eh_frame = true;
	if (!dwarf_cfi_addrframe(binary->eh_frame, address, &frame))
		return frame;
	if (binary_has_debug_frame(binary) && binary_debug_info(binary) &&
	    !dwarf_cfi_addrframe(debug_info_cfi(binary->debug_info), address, &frame))
		return frame;
	return NULL;
}

/* The rule of clone() ends at its system call, since it holds for only one of the two threads. */
static Dwarf_Frame *find_frame_before_syscall(struct binary *binary,
					      const struct location *location)
{
	const u8 *syscall = binary->elf->abi->syscall.data;
	size_t size = binary->elf->abi->syscall.size;

	if (location->offset < size ||
	    memcmp(binary->elf->bytes.data + location->offset - size, syscall, size))
		return NULL;
	return find_frame(binary, location->address - size - 1);
}

static bool compile_expression(struct binary *binary, const Dwarf_Op *ops, size_t nr,
			       struct unwind_value *ret)
{
	if (!nr || nr > UINT8_MAX)
		return false;
	ret->ops = binary_allocated(binary, arena_copy(&binary->arena, ops, nr * sizeof(*ops)));
	ret->nr_ops = nr;
	return ret->ops;
}

static bool compile_cfa(struct binary *binary, Dwarf_Frame *frame, struct unwind_value *ret)
{
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_frame_cfa(frame, &ops, &nr))
		return false;
	if (nr == 1 && ops->atom == DW_OP_bregx && ops->number < binary->elf->abi->nr_regs) {
		*ret = (struct unwind_value){ .reg = ops->number, .offset = ops->number2 };
		return true;
	}
	return compile_expression(binary, ops, nr, ret);
}

/*
 * False if the register is not saved. libdw calls such a register undefined or
 * unchanged; as it is wrong about some, take both to mean unchanged.
 */
static bool compile_saved(struct binary *binary, Dwarf_Frame *frame, unsigned int reg,
			  struct saved_reg *ret)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr) || !nr)
		return false;
	*ret = (struct saved_reg){ .reg = reg, .in_memory = true };
	if (ops[nr - 1].atom == DW_OP_stack_value) {
		ret->in_memory = false;
		nr--;
	} else if (ops[nr - 1].atom == DW_OP_regx) {
		ret->in_memory = false;
	}
	if (ops->atom == DW_OP_call_frame_cfa && nr == 1)
		return ret->in_memory || reg != binary->elf->abi->sp;
	if (ops->atom == DW_OP_call_frame_cfa && nr == 2 && ops[1].atom == DW_OP_plus_uconst) {
		ret->value.offset = ops[1].number;
		return true;
	}
	return compile_expression(binary, ops, nr, &ret->value);
}

/* Where @column is a link register, a function that calls none may leave it as it is. */
static bool compile_return_address(struct binary *binary, Dwarf_Frame *frame, unsigned int column,
				   struct saved_reg *ret)
{
	const Dwarf_Op in_place = { .atom = DW_OP_regx, .number = column };
	unsigned int ip = binary->elf->abi->ip;
	Dwarf_Op room[3], *ops;
	bool found;
	size_t nr;

	if (column != ip && !dwarf_frame_register(frame, column, room, &ops, &nr) && !ops) {
		ret->in_memory = false;
		found = compile_expression(binary, &in_place, 1, &ret->value);
	} else {
		found = compile_saved(binary, frame, column, ret);
	}
	ret->reg = ip;
	return found;
}

static u32 saved_size(const struct unwind_rule *rule)
{
	s32 lowest = 0;

	for (const struct saved_reg *saved = rule->saved; saved < rule->saved + rule->nr_saved;
	     saved++) {
		if (saved->value.ops || !saved->in_memory ||
		    saved->value.offset > -rule->abi->word_size)
			return 0;
		lowest = min(lowest, saved->value.offset);
	}
	return -(u32)lowest;
}

/* Most rules are like many others, and few stay in the processor's cache. */
const struct unwind_rule *cfi_intern_rule(struct binary *binary, struct unwind_rule *rule)
{
	size_t size = sizeof(*rule) + rule->nr_saved * sizeof(*rule->saved);
	const struct unwind_rule **known;

	rule->saved_size = saved_size(rule);
	known = rule_map_get(&binary->rules, hash_bytes(rule, size));
	if (!binary_allocated(binary, known))
		return &no_rule;
	if (!*known || (*known)->nr_saved != rule->nr_saved || memcmp(*known, rule, size))
		*known = binary_allocated(binary, arena_copy(&binary->arena, rule, size));
	return *known ?: &no_rule;
}

/* Without an index of the entries, any row may be a whole one. */
static bool is_bare(const struct elf_file *file, Dwarf_Frame *frame, const struct unwind_rule *rule)
{
	Dwarf_Addr row_start, row_end;
	u64 start, end;

	if (rule->kind != UNWIND_CALL || rule->nr_saved != 1 ||
	    !cfi_is_entry_cfa(file->abi, &rule->cfa))
		return false;
	dwarf_frame_info(frame, &row_start, &row_end, NULL);
	return !unwind_index_find(file, row_start, &start, &end) ||
	       (start == row_start && end == row_end);
}

static const struct unwind_rule *compile_rule(struct binary *binary, Dwarf_Frame *frame)
{
	const struct abi *abi = binary->elf->abi;
	__cleanup_free struct unwind_rule *rule =
		calloc(1, sizeof(*rule) + abi->nr_regs * sizeof(*rule->saved));
	bool is_signal;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (!binary_allocated(binary, rule) || column < 0 || column >= abi->nr_regs ||
	    !compile_cfa(binary, frame, &rule->cfa))
		return &no_rule;
	for (unsigned int reg = 0; reg < abi->nr_regs; reg++) {
		struct saved_reg *saved = &rule->saved[rule->nr_saved];

		if (reg == abi->ip ? compile_return_address(binary, frame, column, saved) :
				     compile_saved(binary, frame, reg, saved)) {
			rule->nr_saved++;
			rule->saved_mask |= BIT(reg);
		}
	}
	if (!(rule->saved_mask & BIT(abi->ip)))
		return &outermost_rule;
	rule->kind = is_signal ? UNWIND_SIGNAL : UNWIND_CALL;
	rule->abi = abi;
	rule->is_bare = is_bare(binary->elf, frame, rule);
	return cfi_intern_rule(binary, rule);
}

static const struct unwind_rule *make_rule(struct binary *binary,
					   const struct binary_location *spot)
{
	__cleanup_free Dwarf_Frame *frame = NULL;
	u64 address = spot->location.address;

	if (!location_in_segment(spot) || !binary->elf->abi)
		return &no_rule;
	frame = find_frame(binary, address) ?: find_frame_before_syscall(binary, &spot->location);
	if (frame)
		return compile_rule(binary, frame);
	if (elf_file_in_plt(binary->elf, address))
		return &plt_rule;
	if (binary->elf->header.e_entry && address - binary->elf->header.e_entry < ENTRY_CODE_SIZE)
		return &outermost_rule;
	return &no_rule;
}

const struct unwind_rule *cfi_find_rule(struct binary_location *spot)
{
	struct binary *binary = binary_of(spot->location.dso);

	LOCK_SCOPE(&binary->lock);
	if (!spot->rule)
		spot->rule = make_rule(binary, spot);
	return spot->rule;
}
