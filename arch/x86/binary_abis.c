#include "arch/abi.h"

#include <elf.h>

#include "arch/x86/decode.h"
#include "arch/x86/registers.h"
#include "arch/x86/stack_effects.h"
#include "lib/base/cursor.h"

enum {
	MAX_FRAME_SIZE = 1 << 20, /* farther away, the frame pointer holds something else */
	PLT_ALIGNMENT = 8,
	PLT_MAX_ENTRY_SIZE = 16,
};

/* A call pushes its return address. */
static enum unwind_result step_from_entry(struct unwinder *unwinder)
{
	const struct abi *abi = unwinder->abi;

	if (!unwinder_read_word(unwinder, unwinder->regs[abi->sp], &unwinder->regs[abi->ip]))
		return unwinder_miss(unwinder, unwinder->regs[abi->sp]);
	unwinder->regs[abi->sp] += abi->word_size;
	return UNWIND_STEPPED;
}

static enum unwind_result step_by_frame_pointer(struct unwinder *unwinder)
{
	const struct abi *abi = unwinder->abi;
	u64 frame = unwinder->regs[abi->fp];

	if (!(unwinder->known & BIT(abi->fp)) || frame - unwinder->regs[abi->sp] > MAX_FRAME_SIZE)
		return UNWIND_FAILED;
	if (!unwinder_read_word(unwinder, frame, &unwinder->regs[abi->fp]))
		unwinder->known &= ~BIT(abi->fp);
	unwinder->regs[abi->sp] = frame + abi->word_size;
	return step_from_entry(unwinder);
}

static bool skip_opcode(struct cursor *code, const char *opcode)
{
	size_t size = strlen(opcode);

	return cursor_left(code) >= size && !memcmp(code->at, opcode, size) &&
	       cursor_bytes(code, size);
}

/* Linkers differ in what they put before the entry's jump. */
static u64 x86_64_plt_slot(const struct plt_entry *entry)
{
	struct cursor code = cursor_over(entry->code, entry->size);
	s32 displacement;

	skip_opcode(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip_opcode(&code, "\x41\xbb"))	/* mov $index, %r11d */
		cursor_u32(&code);
	skip_opcode(&code, "\xf2");	     /* bnd */
	if (!skip_opcode(&code, "\xff\x25")) /* jmp *slot(%rip) */
		return 0;
	displacement = cursor_u32(&code);
	return code.overrun ? 0 : entry->address + (code.at - entry->code) + displacement;
}

static u64 i386_plt_slot(const struct plt_entry *entry)
{
	struct cursor code = cursor_over(entry->code, entry->size);

	skip_opcode(&code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (skip_opcode(&code, "\xb9"))		/* mov $offset, %ecx */
		cursor_u32(&code);
	if (skip_opcode(&code, "\xff\x25")) /* jmp *slot */
		return cursor_u32(&code);
	if (skip_opcode(&code, "\xff\xa3")) /* jmp *slot(%ebx) */
		return (u32)(entry->got + cursor_u32(&code));
	return 0;
}

static const struct abi abi_x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.sample_regs = { X86_AX, X86_DX, X86_CX, X86_BX, X86_SI, X86_DI, X86_BP, X86_SP, X86_R8,
			 X86_R8 + 1, X86_R8 + 2, X86_R8 + 3, X86_R8 + 4, X86_R8 + 5, X86_R8 + 6,
			 X86_R8 + 7, X86_IP },
	.nr_regs = 17,
	.sp = 7,
	.fp = 6,
	.ip = 16,
	.preserved = BIT(3) | BIT(6) | BIT(12) | BIT(13) | BIT(14) | BIT(15),
	.effects = x86_stack_effects,
	.call_at_end = x86_call_at_end,
	.step_from_entry = step_from_entry,
	.step_by_frame_pointer = step_by_frame_pointer,
	.syscall = { (const u8[]){ 0x0f, 0x05 }, 2 },
	.plt_alignment = PLT_ALIGNMENT,
	.plt_max_entry_size = PLT_MAX_ENTRY_SIZE,
	.plt_slot = x86_64_plt_slot,
};

static const struct abi abi_i386 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.sample_regs = { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_SI, X86_DI, X86_IP },
	.nr_regs = 9,
	.sp = 4,
	.fp = 5,
	.ip = 8,
	.preserved = BIT(3) | BIT(5) | BIT(6) | BIT(7),
	.effects = x86_stack_effects,
	.call_at_end = x86_call_at_end,
	.step_from_entry = step_from_entry,
	.step_by_frame_pointer = step_by_frame_pointer,
	.syscall = { (const u8[]){ 0xcd, 0x80 }, 2 },
	.plt_alignment = PLT_ALIGNMENT,
	.plt_max_entry_size = PLT_MAX_ENTRY_SIZE,
	.plt_slot = i386_plt_slot,
};

const struct abi *const x86_abis[] = { &abi_x86_64, &abi_i386, NULL };
