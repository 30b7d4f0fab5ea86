/*
 * Rules that are derived from code, held against the truth: the calls that single steps
 * show, and the compiler's own rules.
 */
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>

#include "arch/x86/decode.h"
#include "arch/x86/registers.h"
#include "lib/symbol/derived.h"
#include "lib/symbol/frame_walk.h"
#include "lib/symbol/resolver.h"
#include "lib/symbol/unwind_index.h"
#include "tests/unit/assemble.h"
#include "tests/unit/empty_machine.h"
#include "tests/unit/unit.h"

enum {
	PID = 0x7fff0000, /* above any real one */
	MAX_CALLS = 64,
	MAX_FAR_WORDS = 1 << 14,
};

static struct machine *machine;
static struct resolver *resolver;
static const struct thread_view *view;
static const struct abi *abi;
static char self[PATH_MAX];

static int map_object(struct dl_phdr_info *info, size_t size __maybe_unused,
		      void *data __maybe_unused)
{
	for (const Elf64_Phdr *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		struct {
			struct record_header header;
			u64 fields[4];
			char path[PATH_MAX];
		} __packed record = { { PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, sizeof(record) },
				      { PID, info->dlpi_addr + segment->p_vaddr, segment->p_filesz,
					segment->p_offset },
				      "" };

		strcpy(record.path, *info->dlpi_name ? info->dlpi_name : self);
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			assert_ok(machine_apply(machine, &record.header, 0));
	}
	return 0;
}

static int start(void **state __maybe_unused)
{
	abi = abi_of_binary(EM_X86_64, sizeof(u64));
	assert_non_null(realpath("/proc/self/exe", self));
	assert_ok(empty_machine_create(&machine));
	assert_ok(resolver_create(machine, &resolver));
	dl_iterate_phdr(map_object, NULL);
	assert_ok(machine_view(machine, PID, PID, &view));
	return 0;
}

static int stop(void **state __maybe_unused)
{
	resolver_destroy(resolver);
	machine_destroy(machine);
	return 0;
}

/*
 * Each function from step_through() on has its frame in another preserved register, so a stack
 * is whole only if all of those are restored. Its rule goes no further.
 */
#define LINK(name, reg, next)                                                                   \
	".type " name ", @function\n" name ": .cfi_startproc\n"                                 \
	"push " reg "; .cfi_adjust_cfa_offset 8; .cfi_offset " reg ", -16\n"                    \
	"mov " reg ", rsp; .cfi_def_cfa_register " reg "; sub rsp, 32\n" next "\n"              \
	"mov rsp, " reg "; .cfi_def_cfa_register rsp; pop " reg "; .cfi_adjust_cfa_offset -8\n" \
	"ret; .cfi_endproc; .size " name ", . - " name "\n"

#define FUNCTION(name, text) \
	".p2align 4; .type " name ", @function\n" name ":\n" text "\n.size " name ", . - " name "\n"

/* clang-format off */
asm(".pushsection .text; .intel_syntax noprefix\n"
    ".type step_through, @function\n"
    "step_through: .cfi_startproc; .cfi_undefined rip\n"
    "	call through_rbp; ret; .cfi_endproc; .size step_through, . - step_through\n"
    LINK("through_rbp", "rbp", "call through_rbx")
    LINK("through_rbx", "rbx", "call through_r12")
    LINK("through_r12", "r12",
	 "pushfq; or dword ptr [rsp], 0x100; popfq; call rdi\n"
	 "stepping_ends: pushfq; and dword ptr [rsp], ~0x100; popfq")

    FUNCTION("leaf", "xor eax, eax; ret")
    FUNCTION("pushes",
	     "push rbx; push rbp; sub rsp, 40; xor ebx, ebx; mov ebp, 2\n"
	     "1: push rbp; call leaf; pop rbp; dec ebp; jnz 1b\n"
	     "test esi, esi; jz 2f; add rsp, 40; pop rbp; pop rbx; ret\n"
	     "2: lea rsp, [rsp + 40]; pop rbp; pop rbx; rep ret")
    FUNCTION("frame_pointer",
	     "push rbp; mov rbp, rsp; push rbx; mov ebx, esi; shl ebx, 6; sub rsp, rbx\n"
	     "call leaf; mov rbx, [rbp - 8]; leave; ret")
    /* As x86inc.asm does, in a register that only its own subroutines preserve. */
    FUNCTION("realigns_by_register",
	     "push rbx; mov rax, rsp; and rsp, -64; sub rsp, 128; xor ebx, ebx\n"
	     "call 1f; mov rsp, rax; pop rbx; ret\n"
	     "1: sub rsp, 24; inc ebx; add rsp, 24; ret")
    FUNCTION("realigns_by_slot",
	     "push r12; mov r12, rsp; and rsp, -64; sub rsp, 128; mov [rsp + 96], r12\n"
	     "movaps [rsp + 80], xmm0; call 1f; test esi, esi; jz 2f\n"
	     "lea rax, [rip + 2f]; jmp rax\n"
	     "1: xor r12d, r12d; ret\n"
	     "2: mov rsp, [rsp + 96]; pop r12; ret")
    /* As OpenSSL does. */
    FUNCTION("restores_through_a_copy",
	     "mov rax, rsp; push rbx; push rbp; sub rsp, 104; and rsp, -256; mov [rsp + 8], rax\n"
	     "xor eax, eax; xor ebx, ebx; xor ebp, ebp; lea rcx, [rip + 1f]; jmp rcx\n"
	     "1: mov rsi, [rsp + 8]; mov rbp, [rsi - 16]; mov rbx, [rsi - 8]; lea rsp, [rsi]; ret")
    /* As OpenBLAS does, with an entry in .eh_frame that says nothing. */
    FUNCTION("has_a_bare_rule",
	     ".cfi_startproc; sub rsp, 96; mov [rsp], rbx; mov [rsp + 8], rbp; mov rbx, rsp\n"
	     "sub rsp, 0x7080; and rsp, -4096; mov rax, [rbx + 96]; mov [rsp], rax; xor ebp, ebp\n"
	     "mov rsp, rbx; mov rbx, [rsp]; mov rbp, [rsp + 8]; add rsp, 96; ret; .cfi_endproc")
    FUNCTION("has_inline_assembly",
	     ".cfi_startproc; push rbx; .cfi_adjust_cfa_offset 8; .cfi_offset rbx, -16\n"
	     "xor ebx, ebx; push rbx; push rbx; pop rax; pop rax\n"
	     "pop rbx; .cfi_adjust_cfa_offset -8; ret; .cfi_endproc")
    /* Its two tables lead to code at different depths. */
    FUNCTION("has_jump_tables",
	     "push rbx; xor ebx, ebx; lea rax, [rip + 1f]; test esi, esi; jz 4f; jmp rax\n"
	     "4: push rbp; xor ebp, ebp; lea rax, [rip + 2f]; jmp rax\n"
	     "1: inc ebx; jmp 3f\n"
	     ".p2align 4; 2: inc ebp; pop rbp\n"
	     "3: pop rbx; ret")
    FUNCTION("never_returns_itself",
	     "push rbx; lea rbx, [rip + 1f]; jmp rbx\n"
	     "1: lea rbx, [rip + shared_end]; jmp rbx")
    FUNCTION("jumps_into_another", "push rbx; xor ebx, ebx; jmp shared_end")
    FUNCTION("shared_end", "inc ebx; pop rbx; ret")
    FUNCTION("tail_calls", "push rbx; xor ebx, ebx; pop rbx; jmp pushes")
    FUNCTION("calls_a_tail_caller", "push rax; call tail_calls; pop rax; ret")
    FUNCTION("has_a_call_that_never_returns",
	     "push rbx; test rdi, rdi; jnz 1f; push rax; push rax; call leaf; nop\n"
	     "1: xor ebx, ebx; pop rbx; ret")
    FUNCTION("probes_its_stack",
	     "push rbx; lea r11, [rsp - 0x3000]\n"
	     "1: sub rsp, 0x1000; or qword ptr [rsp], 0; cmp rsp, r11; jne 1b\n"
	     "call leaf; xor r11d, r11d; add rsp, 0x3000; pop rbx; ret")
    /* As V8 does. */
    FUNCTION("takes_its_arguments",
	     "push rbp; mov rbp, rsp; call leaf; mov ecx, 8\n"
	     "leave; pop r10; add rsp, rcx; push r10; ret")
    FUNCTION("leaves_its_arguments",
	     "push rbp; mov rbp, rsp; push rax; call takes_its_arguments; call leaf; leave; ret")
    /* How deep its stack is, only a counter tells; and a return address lies at every depth. */
    FUNCTION("pushes_in_a_loop",
	     "mov rax, [rsp]; mov ecx, 3; 1: push rax; dec ecx; jnz 1b\n"
	     "xor eax, eax; mov ecx, 3; 2: add rsp, 8; dec ecx; jnz 2b; ret")
    /* These two put an address where their frame has the one to return to. */
    FUNCTION("hides_behind_no_call",
	     "lea rax, [rip + leaf + 2]; xchg rax, [rsp]; mov [rsp], rax; ret")
    FUNCTION("hides_behind_another_call",
	     "lea rax, [rip + 1f]; xchg rax, [rsp]; mov [rsp], rax; ret; call leaf; 1: ud2")
    ".att_syntax; .popsection");
/* clang-format on */

typedef void idiom_fn(void);
void step_through(idiom_fn *idiom, int argument);
idiom_fn stepping_ends;

static struct stepping {
	const u8 *top;
	size_t dump_size;
	bool has_far_stack;

	u64 returns[MAX_CALLS];
	size_t nr_calls;
	u64 next_if_call; /* what the last instruction returns to, if that was a call */
	size_t nr_steps;
	size_t nr_cut;
	size_t nr_wrong;
	enum stack_end last_cut;
} stepping;

static __attribute__((no_sanitize("address"))) struct stack unwind(const greg_t *gregs)
{
	static const u8 numbers[X86_R16] = {
		REG_RAX, REG_RBX, REG_RCX, REG_RDX,	      REG_RSI, REG_RDI,
		REG_RBP, REG_RSP, REG_RIP, [X86_R8] = REG_R8, REG_R9,  REG_R10,
		REG_R11, REG_R12, REG_R13, REG_R14,	      REG_R15,
	};
	static struct stack_word words[MAX_FAR_WORDS];
	const struct event_attr attr = { .perf.sample_type = PERF_SAMPLE_STACK_USER };
	const u8 *sp = (const u8 *)gregs[REG_RSP];
	size_t size = stepping.top - sp;
	u64 regs[X86_R16];
	struct sample sample = {
		.misc = PERF_RECORD_MISC_USER,
		.user_regs = { .abi = PERF_SAMPLE_REGS_ABI_64,
			       .mask = low_bits(X86_R16),
			       .values = regs },
		.user_stack = { sp, min(size, stepping.dump_size) },
		.far_stack = { words, 0, stepping.has_far_stack ? size : 0 },
	};

	for (size_t i = 0; i < X86_R16; i++)
		regs[i] = gregs[numbers[i]];
	for (u32 at = sample.user_stack.size; at < sample.far_stack.reach; at += sizeof(u64)) {
		u64 value = *(const u64 *)(sp + at);

		if (value > UINT16_MAX)
			words[sample.far_stack.nr++] = (struct stack_word){ at, value };
	}
	return resolver_stack(resolver, view, &attr, &sample);
}

/* The calls that were seen, and then the functions that lead to the first. */
static bool is_true(struct stack stack)
{
	static const char *const outer[] = { "through_rbx", "through_rbp", "step_through" };
	size_t nr = stepping.nr_calls;

	for (size_t i = 1; i < stack.nr; i++) {
		const struct symbol *symbol = location_symbol(stack.frames[i].location);

		if (i <= nr ? stack.frames[i].ip + 1 != stepping.returns[nr - i] :
			      i > nr + ARRAY_SIZE(outer) || !symbol ||
				      strcmp(symbol->name, outer[i - nr - 1]))
			return false;
	}
	return stack.end != STACK_WHOLE || stack.nr == 1 + nr + ARRAY_SIZE(outer);
}

static void take_step(int signal __maybe_unused, siginfo_t *info __maybe_unused, void *context)
{
	const greg_t *gregs = ((const ucontext_t *)context)->uc_mcontext.gregs;
	const u8 *ip = (const u8 *)gregs[REG_RIP];
	struct stack stack;
	struct insn insn;

	/* The first trap comes after the first call. */
	if (!stepping.nr_steps++)
		stepping.next_if_call = (uintptr_t)stepping_ends;
	if (stepping.next_if_call)
		stepping.returns[stepping.nr_calls++] = stepping.next_if_call;
	else if (stepping.nr_calls && stepping.returns[stepping.nr_calls - 1] == (uintptr_t)ip)
		stepping.nr_calls--;
	x86_insn_set.decode_flow((struct byte_span){ ip, INSN_MAX_LENGTH }, false, &insn);
	stepping.next_if_call = insn.landmark == LANDMARK_CALL ? (uintptr_t)ip + insn.length : 0;
	if (!stepping.nr_calls)
		return;

	stack = unwind(gregs);
	stepping.nr_wrong += !is_true(stack);
	if (stack.end != STACK_WHOLE) {
		stepping.nr_cut++;
		stepping.last_cut = stack.end;
	}
}

/* Unwinds at every instruction of both ways through @idiom. Returns how many stacks were cut. */
static size_t count_cuts(idiom_fn *idiom, size_t dump_size, bool has_far_stack)
{
	const struct sigaction action = { .sa_sigaction = take_step, .sa_flags = SA_SIGINFO };
	size_t nr_cut = 0;

	sigaction(SIGTRAP, &action, NULL);
	for (int argument = 0; argument < 2; argument++) {
		stepping = (struct stepping){ .top = __builtin_frame_address(0),
					      .dump_size = dump_size,
					      .has_far_stack = has_far_stack };
		step_through(idiom, argument);
		assert_true(stepping.nr_steps > 3);
		assert_int_equal(stepping.nr_wrong, 0);
		nr_cut += stepping.nr_cut;
	}
	return nr_cut;
}

static void every_stack_is_whole(void **idiom)
{
	assert_int_equal(count_cuts(*idiom, SIZE_MAX, false), 0);
	assert_int_equal(count_cuts(*idiom, sizeof(u64), true), 0);
}

static void stacks_are_cut_and_never_wrong(void **idiom)
{
	assert_int_not_equal(count_cuts(*idiom, SIZE_MAX, false), 0);
	assert_int_equal(stepping.last_cut, STACK_NO_UNWIND_INFO);
}

#define IDIOM(test, idiom)                                       \
	({                                                       \
		extern idiom_fn idiom;                           \
		(struct CMUnitTest){ .name = #test ": " #idiom,  \
				     .test_func = (test),        \
				     .initial_state = (idiom) }; \
	})

/* Once on each way, the return address is in a register, and nothing tells where it was. */
TEST(a_callee_may_take_its_arguments_off_the_stack)
{
	extern idiom_fn leaves_its_arguments;

	assert_in_range(count_cuts(leaves_its_arguments, SIZE_MAX, false), 0, 2);
}

TEST(a_frame_beyond_the_dump_is_blamed_on_that)
{
	extern idiom_fn has_a_bare_rule;

	assert_int_not_equal(count_cuts(has_a_bare_rule, 8192, false), 0);
	assert_int_equal(stepping.last_cut, STACK_DUMP_TOO_SMALL);
}

TEST(every_form_of_call_is_known_by_its_end)
{
	const struct byte_span indirect[] = {
		ASSEMBLE("call rax"),
		ASSEMBLE("call r11"),
		ASSEMBLE("call [rax]"),
		ASSEMBLE("call [rsp]"),
		ASSEMBLE("call [rbp + 8]"),
		ASSEMBLE("call [r12 + rax * 8 + 8]"),
		ASSEMBLE("call [rip + 0x100]"),
		ASSEMBLE("call [rax + 0x100]"),
		ASSEMBLE("call [rax * 8 + 0x100]"),
		ASSEMBLE("call [rsp + 0x100]"),
	};
	const struct byte_span others[] = {
		ASSEMBLE("jmp rax"),
		ASSEMBLE("call rax; nop"),
		ASSEMBLE("push [rsp + 0x100]"),
		ASSEMBLE("ret"),
	};
	s32 target = 0;

	array_for_each(code, indirect)
		assert_int_equal(abi->call_at_end(*code, &target), CALL_INDIRECT);
	array_for_each(code, others)
		assert_int_equal(abi->call_at_end(*code, &target), CALL_NONE);
	assert_int_equal(abi->call_at_end(ASSEMBLE("1: nop; call 1b"), &target), CALL_DIRECT);
	assert_int_equal(target, -6);
}

struct tally {
	size_t right;
	size_t lost;
	size_t wrong;
};

static const struct saved_reg *find_saved(const struct unwind_rule *rule, unsigned int reg)
{
	for (size_t i = 0; i < rule->nr_saved; i++) {
		if (rule->saved[i].reg == reg && !rule->saved[i].value.ops)
			return &rule->saved[i];
	}
	return NULL;
}

/* Compilers tell of a save late, and of a restore not at all; but at a call they are exact. */
static bool contradicts(const struct unwind_rule *derived, const struct unwind_rule *own,
			bool is_call)
{
	if (!derived->cfa.ops && derived->cfa.reg == own->cfa.reg &&
	    derived->cfa.offset != own->cfa.offset)
		return true;
	for_each_bit(reg, own->abi->preserved & ~derived->lost_mask) {
		const struct saved_reg *a = find_saved(derived, reg), *b = find_saved(own, reg);

		if (a && b ? is_call && a->value.offset != b->value.offset :
			     is_call && b && !(derived->saved_mask & BIT(reg)))
			return true;
	}
	return false;
}

static void compare_function(const struct location *known, const struct range *function,
			     struct tally *tally)
{
	const struct elf_file *file = binary_of(known->dso)->elf;
	struct insn_effects effects;

	for (u64 at = function->start;
	     at < function->end &&
	     file->abi->effects(file->abi, elf_file_bytes_from(file, at), &effects);
	     at += effects.length) {
		struct binary_location *spot = binary_location_of(location_at(known, at));
		const struct unwind_rule *own = cfi_rule(spot), *derived;

		if (own->kind != UNWIND_CALL || own->cfa.ops || effects.is_padding ||
		    elf_file_in_plt(file, at))
			continue;
		derived = derived_rule(spot, file->abi);
		if (derived->kind != UNWIND_CALL)
			tally->lost++;
		else if (contradicts(derived, own, effects.path == PATH_CALL))
			tally->wrong++;
		else
			tally->right++;
	}
}

/* What differs is mostly code after calls that never return, and code that switches stacks. */
TEST(the_rules_of_the_c_library_are_found_again)
{
	const struct location *known = resolver_locate_address(
		resolver, view, (uintptr_t)dlsym(RTLD_NEXT, "gnu_get_libc_version"), 0);
	__cleanup(ranges_deinit) struct ranges functions = {};
	struct tally tally = {};

	assert_ok(unwind_index_list(binary_of(known->dso)->elf, &functions));
	vector_for_each(function, &functions)
		compare_function(known, function, &tally);
	assert_true(tally.right > 100000);
	assert_in_range(tally.lost, 0, tally.right / 50);
	assert_in_range(tally.wrong, 0, tally.right / 100);
}

static void walk_garbage(struct byte_span code, size_t start, unsigned int machine_type)
{
	__cleanup(frame_table_deinit) struct frame_table table = {};
	u32 least = 0;

	assert_ok(frame_walk(abi_of_binary(machine_type, machine_type == EM_386 ? 4 : 8), code,
			     start, code.size, start % 2, &table));
	assert_int_not_equal(table.rows.nr, 0);
	vector_for_each(row, &table.rows) {
		assert_in_range(row->offset, least, code.size - start - 1);
		assert_in_range(row->places, 0, table.places.nr - 1);
		least = row->offset + 1;
	}
}

/* Pure noise soon ends a walk, so most of this is pieces of what moves the stack or branches. */
TEST(garbage_does_no_harm)
{
	const struct byte_span pieces = ASSEMBLE(
		"1: push rbx; pop rbp; jz 1b; mov rbp, rsp; call 1b; sub rsp, 0x7fffffff; jc 2f\n"
		"mov [rsp + 8], rsp; mov rsp, [rsp + 8]; and rsp, -32; leave; js 1b; pop rsp\n"
		"xchg rax, rsp; add rsp, -0x80000000; push [rbp - 0x80000000]; jmp rax; ret; 2:");
	static u8 code[1 << 16];
	unsigned int seed = 1;

	for (int round = 0; round < 400; round++) {
		size_t size = round % 100 ? 1 + (size_t)rand_r(&seed) % 2000 : sizeof(code);

		for (size_t at = 0, from = 0; at < size; at++, from++) {
			if (rand_r(&seed) % 16 == 0)
				from = rand_r(&seed);
			code[at] = rand_r(&seed) % 8 < round % 9 ? pieces.data[from % pieces.size] :
								   rand_r(&seed);
		}
		walk_garbage((struct byte_span){ code, size }, rand_r(&seed) % size / 2,
			     round % 2 ? EM_386 : EM_X86_64);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IDIOM(every_stack_is_whole, pushes),
		IDIOM(every_stack_is_whole, frame_pointer),
		IDIOM(every_stack_is_whole, realigns_by_register),
		IDIOM(every_stack_is_whole, realigns_by_slot),
		IDIOM(every_stack_is_whole, restores_through_a_copy),
		IDIOM(every_stack_is_whole, has_a_bare_rule),
		IDIOM(every_stack_is_whole, has_inline_assembly),
		IDIOM(every_stack_is_whole, has_jump_tables),
		IDIOM(every_stack_is_whole, never_returns_itself),
		IDIOM(every_stack_is_whole, jumps_into_another),
		IDIOM(every_stack_is_whole, calls_a_tail_caller),
		IDIOM(every_stack_is_whole, has_a_call_that_never_returns),
		IDIOM(every_stack_is_whole, probes_its_stack),
		IDIOM(stacks_are_cut_and_never_wrong, pushes_in_a_loop),
		IDIOM(stacks_are_cut_and_never_wrong, hides_behind_no_call),
		IDIOM(stacks_are_cut_and_never_wrong, hides_behind_another_call),
		cmocka_unit_test(a_callee_may_take_its_arguments_off_the_stack),
		cmocka_unit_test(a_frame_beyond_the_dump_is_blamed_on_that),
		cmocka_unit_test(every_form_of_call_is_known_by_its_end),
		cmocka_unit_test(the_rules_of_the_c_library_are_found_again),
		cmocka_unit_test(garbage_does_no_harm),
	};

	return cmocka_run_group_tests(tests, start, stop);
}
