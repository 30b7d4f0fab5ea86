#include "lib/symbol/cfi.h"

#include <dwarf.h>

#include "lib/symbol/debug_info.h"

enum {
	/* The dynamic linker's entry code has no rule, and calls within this many bytes. */
	ENTRY_CODE_SIZE = 64
};

static const struct unwind_rule no_rule = { .kind = UNWIND_NONE };
static const struct unwind_rule outermost_rule = { .kind = UNWIND_OUTERMOST };
static const struct unwind_rule plt_rule = { .kind = UNWIND_PLT };

/* For the caller to free, or NULL. */
static Dwarf_Frame *find_frame(struct binary *binary, u64 address)
{
	Dwarf_Frame *frame;

	if (!binary->has_eh_frame)
		binary->eh_frame = dwarf_getcfi_elf(binary->elf->elf);
	binary->has_eh_frame = true;
	if (!dwarf_cfi_addrframe(binary->eh_frame, address, &frame))
		return frame;
	if (binary_has_debug_frame(binary) && binary_debug_info(binary) &&
	    !dwarf_cfi_addrframe(debug_info_cfi(binary->debug_info), address, &frame))
		return frame;
	return NULL;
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
 * unchanged; as it is wrong about RBX, take both to mean unchanged.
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

static const struct unwind_rule *compile_rule(struct binary *binary, Dwarf_Frame *frame)
{
	const struct abi *abi = binary->elf->abi;
	struct saved_reg saved[ABI_MAX_REGS];
	struct unwind_value cfa = {};
	struct unwind_rule *rule;
	bool is_signal;
	u32 nr = 0;

	if (dwarf_frame_info(frame, NULL, NULL, &is_signal) != abi->ip ||
	    !compile_cfa(binary, frame, &cfa))
		return &no_rule;
	for (unsigned int reg = 0; reg < abi->nr_regs; reg++) {
		if (compile_saved(binary, frame, reg, &saved[nr]))
			nr++;
		else if (reg == abi->ip)
			return &outermost_rule;
	}
	rule = arena_alloc(&binary->arena, sizeof(*rule) + nr * sizeof(*saved));
	if (!binary_allocated(binary, rule))
		return &no_rule;
	*rule = (struct unwind_rule){ is_signal ? UNWIND_SIGNAL : UNWIND_CALL, nr, abi, cfa };
	memcpy(rule->saved, saved, nr * sizeof(*saved));
	return rule;
}

static const struct unwind_rule *make_rule(struct binary *binary, const struct place *place)
{
	__cleanup_free Dwarf_Frame *frame = NULL;
	u64 address = place->location.address;

	if (!place_in_segment(place) || !binary->elf->abi)
		return &no_rule;
	frame = find_frame(binary, address);
	if (frame)
		return compile_rule(binary, frame);
	if (plt_holds(binary->elf, address))
		return &plt_rule;
	if (binary->elf->header.e_entry && address - binary->elf->header.e_entry < ENTRY_CODE_SIZE)
		return &outermost_rule;
	return &no_rule;
}

const struct unwind_rule *cfi_find_rule(struct place *place)
{
	struct binary *binary = binary_of(place->location.dso);

	LOCK_SCOPE(&binary->lock);
	if (!place->rule)
		place->rule = make_rule(binary, place);
	return place->rule;
}
