/*
 * Every vector instruction in the opcode maps, held against the CPU. Each is run on seeded lanes,
 * and again with some of them changed, to see that what xperf calls its inputs is what matters.
 * Those that this CPU lacks are only held against their other encodings.
 */
#include <fnmatch.h>
#include <signal.h>
#include <sys/mman.h>

#include "arch/x86/decode.h"
#include "arch/x86/mnemonic.h"
#include "lib/analysis/code/insn_window.h"
#include "tests/unit/unit.h"

/* All that the instructions of the sweep can see or change. */
struct cpu_state {
	u8 vectors[8][64];
	u8 memory[128]; /* at RAX and RDI */
	u64 preds[8];
	struct other_state {
		u64 rbx, rcx, mm1, flags;
	} other;
	u64 mxcsr;
} __attribute__((aligned(64)));

enum {
	MXCSR_DEFAULT = 0x1f80,
	MXCSR_INVALID = 1,
	FEW_SEEDS = 4,
	MANY_SEEDS = 400, /* in which a lane or a bit must matter once */
};

/* Runs @code between loading and storing *@state. Its vectors have 16, 32 or 64 @bytes. */
void run_on_cpu(struct cpu_state *state, const void *code, unsigned int bytes);

_Static_assert(offsetof(struct cpu_state, other) == 704, "run_on_cpu() knows the offsets");
__asm__(".macro load_each insn, class, start, step\n"
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
	"	\\insn \\start + \\step * \\n(%r8), %\\class\\n\n"
	".endr\n"
	".endm\n"
	".macro store_each insn, class, start, step\n"
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
	"	\\insn %\\class\\n, \\start + \\step * \\n(%r8)\n"
	".endr\n"
	".endm\n"
	".macro move_vectors each\n"
	"	cmp $32, %r9d; jb 1f; je 2f\n"
	"	\\each kmovq, k, 640, 8\n"
	"	\\each vmovups, zmm, 0, 64\n"
	"	jmp 3f\n"
	"2:	\\each vmovups, ymm, 0, 64\n"
	"	jmp 3f\n"
	"1:	\\each movups, xmm, 0, 64\n"
	"3:\n"
	".endm\n"
	".pushsection .text\n"
	"run_on_cpu:\n"
	"	push %rbx; mov %rdi, %r8; mov %edx, %r9d\n"
	"	move_vectors load_each\n"
	"	load_each movq, mm, 704, 0\n"
	"	lea 512(%r8), %rax; mov %rax, %rdi; mov $5, %edx\n"
	"	mov 704(%r8), %rbx; mov 712(%r8), %rcx; ldmxcsr 736(%r8); cmp %eax, %eax\n"
	"	call *%rsi\n"
	"	pushfq; pop %rax; and $0x8d5, %eax; mov %rax, 728(%r8)\n"
	"	mov %rbx, 704(%r8); mov %rcx, 712(%r8); movq %mm1, 720(%r8); stmxcsr 736(%r8)\n"
	"	move_vectors store_each\n"
	"	emms; pop %rbx; ret\n"
	".popsection\n");

/* One encoding of one instruction. */
struct form {
	struct insn insn;
	ZydisMnemonic mnemonic;
	bool is_quiet; /* it raises no exceptions */
};

static struct {
	u8 *code;
	unsigned int vector_bytes;
	sigjmp_buf refused;
	u64 random;
	unsigned int nr_run, nr_faults;
} sweep;

static __printf(2, 3) bool fault(const struct form *form, const char *format, ...)
{
	__cleanup_buffer struct buffer text = {};
	va_list args;

	x86_insn_set.format(&form->insn, 0, &text);
	print_error("%s: ", buffer_string(&text));
	va_start(args, format);
	vprint_error(format, args);
	va_end(args);
	print_error("\n");
	sweep.nr_faults++;
	return false;
}

static u64 next_random(void)
{
	sweep.random ^= sweep.random << 13;
	sweep.random ^= sweep.random >> 7;
	return sweep.random ^= sweep.random << 17;
}

static void fill_at_random(void *bytes, size_t size)
{
	for (size_t i = 0; i < size / sizeof(u64); i++)
		((unaligned_u64 *)bytes)[i] = next_random();
}

static struct cpu_state run(const struct cpu_state *before)
{
	struct cpu_state cpu = *before;

	run_on_cpu(&cpu, sweep.code, sweep.vector_bytes);
	return cpu;
}

/* The lanes of an operand as a sample of @cpu shows them, before or after the instruction @ran. */
static struct lanes lanes_in(const struct form *form, unsigned int index, struct cpu_state *cpu,
			     bool ran)
{
	const struct nearby_insn nearby = {
		.insn = form->insn, .ran = ran, .mask_visible = true, .visible = UINT8_MAX
	};
	const struct sample sample = {
		.intr_regs = { .abi = PERF_SAMPLE_REGS_ABI_64 | REGS_ABI_SIMD,
			       .simd = { 8, 8, 8, 1, (void *)cpu->vectors, cpu->preds } },
		.nr_operands = 1,
		.operands = { { 0, { cpu->memory, 64 } } },
	};
	struct lanes lanes = {};

	if (!nearby_lanes(&nearby, index, &sample, &lanes))
		fault(form, "operand %u has no lanes", index);
	return lanes;
}

static u8 *lane_at(const struct lanes *lanes, unsigned int n)
{
	return (u8 *)lanes->data + n * lane_size(lanes->type);
}

static void set_lane(const struct lanes *lanes, unsigned int n, u64 bits)
{
	memcpy(lane_at(lanes, n), &bits, lane_size(lanes->type));
}

/* Like @lane, but in the state @to. */
static u8 *same_place(const u8 *lane, const struct cpu_state *from, const struct cpu_state *to)
{
	return (u8 *)to + (lane - (const u8 *)from);
}

/* A number from 1 to 2. */
static u64 harmless_float(enum lane_type type)
{
	u64 least_normal = BIT(lane_formats[type].fraction_bits);

	return lane_sign_bit(type) / 2 - least_normal + next_random() % least_normal;
}

static u64 signalling_nan(enum lane_type type)
{
	return lane_sign_bit(type) - BIT(lane_formats[type].fraction_bits) + 1;
}

static bool is_index(const struct form *form, unsigned int index)
{
	return form->insn.kind == INSN_GATHER && index == form->insn.operands[0].written;
}

/* Random bits alone would hide what only equal lanes or small counts show. */
static void seed(const struct form *form, struct cpu_state *cpu)
{
	fill_at_random(cpu, sizeof(*cpu));
	cpu->mxcsr = MXCSR_DEFAULT;
	for (unsigned int i = 0; i < form->insn.nr_operands; i++) {
		const struct insn_operand *operand = &form->insn.operands[i];
		unsigned int pattern = next_random() % 4;
		struct lanes lanes = lanes_in(form, i, cpu, false);

		for (unsigned int n = 0; operand->read && n < lanes.nr; n++) {
			if (is_index(form, i))
				set_lane(&lanes, n, next_random() % 64);
			else if (insn_is_float_arithmetic(&form->insn) && lane_is_float(lanes.type))
				set_lane(&lanes, n, harmless_float(lanes.type));
			else if (pattern < 2)
				set_lane(&lanes, n, -(u64)pattern);
		}
	}
}

static bool same_result(const struct form *form, struct cpu_state *a, const struct cpu_state *b)
{
	for (unsigned int i = 0; i < form->insn.nr_operands; i++) {
		struct lanes lanes = lanes_in(form, i, a, true);

		if (!form->insn.operands[i].written)
			continue;
		lanes_for_each_active(n, &lanes) {
			if (memcmp(lane_at(&lanes, n), same_place(lane_at(&lanes, n), a, b),
				   lane_size(lanes.type)))
				return false;
		}
	}
	return !memcmp(&a->other, &b->other, sizeof(a->other)) &&
	       (form->insn.kind != INSN_GATHER || !memcmp(a->memory, b->memory, sizeof(a->memory)));
}

/* Changes all that the instruction is not said to look at. */
static void scramble_the_rest(const struct form *form, struct cpu_state *cpu, struct cpu_state *ret)
{
	const struct insn *insn = &form->insn;
	u64 used = low_bits(insn->pred_bits ?: 64);
	bool loads = false;

	fill_at_random(ret, sizeof(*ret));
	ret->other = cpu->other;
	ret->mxcsr = cpu->mxcsr;
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		struct lanes lanes = lanes_in(form, i, cpu, false);

		if (!insn->operands[i].read)
			continue;
		loads |= insn->operands[i].place == PLACE_MEMORY;
		lanes_for_each_active(n, &lanes)
			memcpy(same_place(lane_at(&lanes, n), cpu, ret), lane_at(&lanes, n),
			       lane_size(lanes.type));
	}
	if (!loads)
		memcpy(ret->memory, cpu->memory, sizeof(cpu->memory));
	if (insn->mask.place == PLACE_VECTOR)
		memcpy(ret->vectors[insn->mask.reg], cpu->vectors[insn->mask.reg],
		       insn->mask.nr_lanes * lane_size(insn->mask.type));
	for_each_bit(n, insn->preds)
		ret->preds[n] = (cpu->preds[n] & used) | (ret->preds[n] & ~used);
}

/* Else a window would show as an operand what the instruction has overwritten. */
static bool writes_no_more(const struct form *form, struct cpu_state *before,
			   const struct cpu_state *after)
{
	const struct insn *insn = &form->insn;

	for (unsigned int n = 0; n < 8; n++) {
		if (!(insn->vectors_written & BIT(n)) &&
		    memcmp(before->vectors[n], after->vectors[n], sizeof(after->vectors[n])))
			return fault(form, "it writes vector %u", n);
		if (!(insn->preds_written & BIT(n)) && before->preds[n] != after->preds[n])
			return fault(form, "it writes opmask %u", n);
	}
	if (!insn->writes_gpr &&
	    (before->other.rbx != after->other.rbx || before->other.rcx != after->other.rcx))
		return fault(form, "it writes a general register");
	return true;
}

/* A lane of the result that is shown as masked off was not computed. */
static bool spares_inactive_lanes(const struct form *form, struct cpu_state *before,
				  const struct cpu_state *after)
{
	struct lanes lanes = lanes_in(form, 0, before, true);

	for (unsigned int n = 0; form->insn.operands[0].written && n < lanes.nr; n++) {
		const u8 *lane = same_place(lane_at(&lanes, n), before, after);

		if (!lane_set_has(&lanes.active, n) && lane_bits(lane, lanes.type, 0) &&
		    memcmp(lane, lane_at(&lanes, n), lane_size(lanes.type)))
			return fault(form, "it writes the inactive lane %u", n);
	}
	return true;
}

static bool nothing_else_matters(const struct form *form)
{
	for (unsigned int i = 0; i < FEW_SEEDS; i++) {
		struct cpu_state cpu, other, after;

		seed(form, &cpu);
		scramble_the_rest(form, &cpu, &other);
		after = run(&cpu);
		other = run(&other);
		if (!writes_no_more(form, &cpu, &after) ||
		    (form->insn.nr_operands && !spares_inactive_lanes(form, &cpu, &after)))
			return false;
		if (!same_result(form, &after, &other))
			return fault(form, "its result depends on more than its inputs");
	}
	return true;
}

/* Whether flipping @size @bits at @place, in @cpu, shows in the result. */
static bool flip_matters(const struct form *form, struct cpu_state *cpu, u8 *place, u64 bits,
			 unsigned int size)
{
	struct cpu_state flipped = *cpu, after = run(cpu);

	for (unsigned int i = 0; i < size; i++)
		*same_place(place + i, cpu, &flipped) ^= bits >> 8 * i;
	flipped = run(&flipped);
	return !same_result(form, &after, &flipped) || !same_result(form, &flipped, &after);
}

static bool each_mask_bit_matters(const struct form *form)
{
	const struct insn *insn = &form->insn;
	u64 idle = low_bits(insn->mask.nr_lanes);
	struct cpu_state cpu;
	u8 *mask = insn->mask.place == PLACE_PRED ? (u8 *)&cpu.preds[insn->mask.reg] :
						    cpu.vectors[insn->mask.reg];

	for (unsigned int i = 0; idle && i < MANY_SEEDS; i++) {
		seed(form, &cpu);
		for_each_bit(n, idle) {
			unsigned int bit = insn->mask_bit + n * insn->mask_stride;

			if (flip_matters(form, &cpu, mask + bit / 8, BIT(bit % 8), 1))
				idle &= ~BIT(n);
		}
	}
	return !idle || fault(form, "bit %u of its mask does not matter", next_bit(idle, 0));
}

static bool each_lane_matters(const struct form *form, unsigned int index)
{
	u64 active = 0, mattered = 0;

	for (unsigned int i = 0; i < FEW_SEEDS || (active & ~mattered && i < MANY_SEEDS); i++) {
		struct cpu_state cpu;
		struct lanes lanes;

		seed(form, &cpu);
		lanes = lanes_in(form, index, &cpu, false);
		lanes_for_each_active(n, &lanes) {
			active |= BIT(n);
			if (!(mattered & BIT(n)) &&
			    flip_matters(form, &cpu, lane_at(&lanes, n), next_random(),
					 lane_size(lanes.type)))
				mattered |= BIT(n);
		}
	}
	return active == mattered || fault(form, "lane %u of operand %u does not matter",
					   next_bit(active & ~mattered, 0), index);
}

/* What findings rest on: the CPU takes each active lane for a float of that type. */
static bool each_nan_is_noticed(const struct form *form, unsigned int index)
{
	struct cpu_state cpu, after;
	struct lanes lanes, result;

	seed(form, &cpu);
	lanes = lanes_in(form, index, &cpu, false);
	lanes_for_each_active(n, &lanes) {
		set_lane(&lanes, n, signalling_nan(lanes.type));
		after = run(&cpu);
		result = lanes_in(form, 0, &after, true);
		if (!(after.mxcsr & MXCSR_INVALID) &&
		    !(form->insn.operands[0].written && lanes_classes(&result) & BIT(LANE_NAN)))
			return fault(form, "a NaN in lane %u of operand %u goes unnoticed", n,
				     index);
		set_lane(&lanes, n, harmless_float(lanes.type));
	}
	return true;
}

/* A shuffle may drop any lane, as may those that pick blocks or search one vector for another. */
static bool uses_all_its_lanes(const struct form *form)
{
	return form->insn.kind >= INSN_INTEGER && form->insn.width > 64 &&
	       fnmatch("*@(mpsadbw|dbpsadbw|conflict|intersect)*",
		       ZydisMnemonicGetString(form->mnemonic), FNM_EXTMATCH);
}

static void on_refusal(int signal __maybe_unused)
{
	siglongjmp(sweep.refused, 1);
}

static void hold_against_cpu(const struct form *form)
{
	const struct insn *insn = &form->insn;

	/* Tiles and Key Locker, which counts as AES, need what only the kernel can set up. */
	if (insn->kind == INSN_OPAQUE || insn->width > 8 * sweep.vector_bytes ||
	    (insn->isa >= ISA_AVX512 && insn->preds && sweep.vector_bytes < 64) ||
	    insn->isa == ISA_AES)
		return;
	*(u8 *)mempcpy(sweep.code, insn->bytes, insn->length) = 0xc3;
	sweep.random = 0x9e3779b97f4a7c15;
	if (sigsetjmp(sweep.refused, false) || !nothing_else_matters(form))
		return;
	sweep.nr_run++;
	each_mask_bit_matters(form);
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		if (!insn->operands[i].read)
			continue;
		if (insn_is_float_arithmetic(insn) && lane_is_float(insn->operands[i].type) &&
		    !form->is_quiet)
			each_nan_is_noticed(form, i);
		else if (uses_all_its_lanes(form))
			each_lane_matters(form, i);
	}
}

/* The legacy, VEX and EVEX forms of an instruction do the same work. */
static void hold_against_others(const struct form *form)
{
	static struct insn firsts[ZYDIS_MNEMONIC_MAX_VALUE + 1];
	static ZydisMnemonic stems[ZYDIS_MNEMONIC_MAX_VALUE + 1];
	const char *name = ZydisMnemonicGetString(form->mnemonic);
	ZydisMnemonic *stem = &stems[form->mnemonic];
	const struct insn *insn = &form->insn;
	struct insn *first;

	for (ZydisMnemonic other = 1; !*stem && other <= form->mnemonic; other++) {
		if (other == form->mnemonic || !strcmp(name + 1, ZydisMnemonicGetString(other)))
			*stem = *name == 'v' ? other : form->mnemonic;
	}
	first = &firsts[*stem];
	if (!x86_insn_set.may_start_with_vector((struct byte_span){ insn->bytes, insn->length }) ||
	    !insn->isa)
		fault(form, "it is not taken for a vector instruction");
	if (!insn->type)
		return;
	if (!first->length)
		*first = *insn;
	if (first->kind != insn->kind || first->type != insn->type)
		fault(form, "it works on %s, another form on %s", lane_type_name(insn->type),
		      lane_type_name(first->type));
}

typedef void check_fn(const struct form *form);

/* Appends the opcode, its operands and an immediate to the first @size of @bytes. */
static void sweep_operands(u8 *bytes, size_t size, unsigned int map, check_fn *check)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (unsigned int i = 0; i < 256 * 2 * 8; i++) {
		unsigned int opcode = i / 16, reg = i % 8, in_memory = i / 8 % 2;
		bool is_group = map == 1 && opcode >= 0x71 && opcode <= 0x73;
		/* It picks the lanes of a dot product, or a fourth register. */
		u8 *end = bytes + size, immediate = map == 3 && opcode >= 0x40 ? 0x51 : 1;
		ZydisDecodedInstruction decoded;
		struct form form;

		if (reg != 1 && !is_group)
			continue;
		*end++ = opcode;
		*end++ = (in_memory ? 0x04 : 0xc3) | reg << 3;
		if (in_memory)
			*end++ = 0x20; /* RAX, plus vector 4 in a gather */
		*end++ = immediate;
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, end - bytes,
								&decoded)))
			continue;
		/* The opcode is an escape to another map. */
		if (decoded.opcode_map != map)
			continue;
		assert_true(x86_insn_set.decode((struct byte_span){ bytes, end - bytes }, false,
						&form.insn));
		form.mnemonic = decoded.mnemonic;
		form.is_quiet = decoded.avx.has_sae;
		if (insn_is_vector(&form.insn))
			check(&form);
	}
}

/* The operands are register 1, register 2 if there is room for it, and register 3 or memory. */
static void sweep_maps(check_fn *check)
{
	u8 bytes[INSN_MAX_LENGTH];

	for (unsigned int i = 0; i < 7 * 4 * 2; i++) {
		unsigned int map = i / 8, prefix = i % 4, wide = i / 4 % 2;
		u8 *end = bytes;

		if (map >= 1 && map <= 3) {
			end = mempcpy(end, &"\x00\x66\xf3\xf2"[prefix], !!prefix);
			end = mempcpy(end, wide ? "\x48\x0f" : "\x0f", 1 + wide);
			end = mempcpy(end, map == 2 ? "\x38" : "\x3a", map > 1 ? 1 : 0);
			sweep_operands(bytes, end - bytes, map, check);
		}
		for (unsigned int j = 0; j < 2 * 3 * 2 * 2; j++) {
			unsigned int length = j / 8, broadcasts = j / 4 % 2, mask = j / 2 % 2 * 7;
			u8 fields = wide << 7 | (j % 2 ? 0x68 : 0x78) | prefix;

			if (length < 2 && !broadcasts && !mask) {
				memcpy(bytes, (u8[]){ 0xc4, 0xe0 | map, fields | length << 2 }, 3);
				sweep_operands(bytes, 3, map, check);
			}
			memcpy(bytes,
			       (u8[]){ 0x62, 0xf0 | map, fields | 4,
				       length << 5 | broadcasts << 4 | 8 | mask },
			       4);
			sweep_operands(bytes, 4, map, check);
		}
	}
}

TEST(the_encodings_of_an_instruction_agree)
{
	sweep.nr_faults = 0;
	sweep_maps(hold_against_others);
	assert_int_equal(sweep.nr_faults, 0);
}

TEST(the_cpu_agrees)
{
	const struct sigaction action = { .sa_handler = on_refusal, .sa_flags = SA_NODEFER };
	const size_t size = 4096;

	sweep.vector_bytes = __builtin_cpu_supports("avx512bw") ? 64 :
			     __builtin_cpu_supports("avx")	? 32 :
								  16;
	sweep.code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(sweep.code, MAP_FAILED);
	sigaction(SIGILL, &action, NULL);
	sweep.nr_faults = 0;
	sweep_maps(hold_against_cpu);
	munmap(sweep.code, size);
	print_message("ran %u forms\n", sweep.nr_run);
	assert_int_equal(sweep.nr_faults, 0);
	assert_in_range(sweep.nr_run, 500, UINT16_MAX); /* SSE2 alone has more */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_encodings_of_an_instruction_agree),
		cmocka_unit_test(the_cpu_agrees),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
