#include "arch/arch.h"
#include "arch/reg_list.h"
#include "arch/x86/registers.h"
#include "lib/event/reg_choice.h"
#include "tests/unit/unit.h"

static struct reg_set parsed(const char *text)
{
	struct reg_set set = {};

	if (*text)
		assert_ok(reg_set_parse(&arch_x86, text, &set));
	return set;
}

static void assert_means(const char *text, const char *canonical)
{
	__cleanup_buffer struct buffer out = {};
	struct reg_set set = parsed(text);

	reg_set_format(&arch_x86, &set, REG_LIST_OPTION, &out);
	assert_string_equal(buffer_string(&out), canonical);
}

TEST(every_spelling)
{
	assert_means("AX", "AX");
	assert_means("rax,%RIP,eflags", "AX,IP,FLAGS");
	assert_means("R8-15", "R8-15");
	assert_means("r14-R17,ssp", "R14-17,SSP");
	assert_means("XMM3", "XMM3");
	assert_means("ymm0-ymm7, YMM9 ,,", "YMM0-7,YMM9");
	assert_means(" Ymm2 - 4 ", "YMM2-4");
	assert_means("ymm5-5", "YMM5");
	assert_means("xmm,ymm,zmm,opmask", "XMM0-15,YMM0-15,ZMM0-31,OPMASK0-7");
	assert_means("K1,k3-4,mxcsr", "OPMASK1,OPMASK3-4,MXCSR");
	assert_means("XMM31,YMM16", "XMM31,YMM16");
}

TEST(bad_lists_quote_what_was_typed)
{
	static const char *const cases[][2] = {
		{ "AX,ymm9-3", "'ymm9-3' runs backward; write ymm3-9" },
		{ "YMM32", "unknown register 'YMM32'" },
		{ "YMM0-32", "unknown register 'YMM0-32'" },
		{ "K8", "unknown register 'K8'" },
		{ "R7-9", "unknown register 'R7-9'" },
		{ "AX0", "unknown register 'AX0'" },
		{ "MXCSR1", "unknown register 'MXCSR1'" },
		{ "YMM4294967296", "unknown register" },
		{ "7", "unknown register '7'" },
		{ "YMM0-XMM3", "bad register range 'YMM0-XMM3'" },
		{ "YMM0-", "bad register range" },
		{ "YMM-3", "bad register range" },
		{ "AX-DX", "bad register range" },
		{ "YMM0-1-2", "bad register range" },
		{ " , ", "no register in" },
	};
	struct reg_set set;

	array_for_each(each, cases)
		assert_error(reg_set_parse(&arch_x86, (*each)[0], &set), (*each)[1]);
}

TEST(any_set_reads_back)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int i = 0; i < 500; i++) {
		__cleanup_buffer struct buffer text = {};
		struct reg_set back, set = {
			.gprs = ((u64)jrand48(seed) << 32 ^ jrand48(seed)) & low_bits(X86_NR_REGS),
			.vectors = { jrand48(seed), jrand48(seed), jrand48(seed) },
			.preds = jrand48(seed) & 0xff,
			.fp_control = i & 1,
		};

		reg_set_format(&arch_x86, &set, REG_LIST_OPTION, &text);
		back = parsed(buffer_string(&text));
		assert_true(reg_set_contains(&set, &back) && reg_set_contains(&back, &set));
	}
}

TEST(the_abi_word_names_bits_24_to_63)
{
	assert_string_equal(arch_reg_name(&arch_x86, 24, 6), "R16");
	assert_string_equal(arch_reg_name(&arch_x86, 24, 2), "unknown");
	assert_string_equal(arch_reg_name(&arch_x86, 32, 6), "R24");
	assert_string_equal(arch_reg_name(&arch_x86, 32, 2), "XMM0");
	assert_string_equal(arch_reg_name(&arch_x86, 40, 6), "SSP");
	assert_string_equal(arch_reg_name(&arch_x86, 40, 2), "XMM4");
	assert_string_equal(arch_reg_name(&arch_x86, 63, 6), "unknown");
	assert_string_equal(arch_reg_name(&arch_x86, 63, 2), "XMM15");
}

TEST(the_recording_picks_the_architecture)
{
	assert_ptr_equal(arch_by_name(NULL), &arch_x86);
	assert_ptr_equal(arch_by_name("i686"), &arch_x86);
	assert_string_equal(arch_reg_name(arch_by_name("aarch64"), 32, 2), "pc");
	assert_string_equal(arch_reg_name(arch_by_name("armv7l"), 13, 1), "sp");
	assert_string_equal(arch_reg_name(arch_by_name("s390x"), 0, 2), "unknown");
}

static struct event_attr attr_for(const char *intr, const char *user, enum reg_interface interface)
{
	struct event_attr attr = {};

	host_set_attr_regs(&attr, &(struct reg_choice){ parsed(intr), parsed(user) }, interface);
	return attr;
}

/* Bytes 144-175 of the attr. */
static void assert_simd_bytes(const char *intr, const char *user, const char *expected)
{
	struct event_attr attr = attr_for(intr, user, REGS_SIMD);

	assert_int_equal(event_attr_size(&attr), 176);
	assert_memory_equal((u8 *)&attr + 144, expected, 32);
}

#define NO_MASK "\0\0\0\0\0\0\0\0"
#define MASK_16 "\xff\xff\0\0\0\0\0\0"
#define MASK_32 "\xff\xff\xff\xff\0\0\0\0"

TEST(the_kernel_gets_whole_classes_of_one_width)
{
	assert_simd_bytes("YMM3", "", "\1\0\0\0\4\0\0\0" NO_MASK MASK_16 NO_MASK);
	assert_simd_bytes("YMM0", "XMM0", "\1\0\0\0\4\0\0\0" NO_MASK MASK_16 MASK_16);
	assert_simd_bytes("", "XMM0", "\1\0\0\0\2\0\0\0" NO_MASK NO_MASK MASK_16);
	assert_simd_bytes("ZMM0", "K1", "\1\0\1\0\10\0\0\0\0\0\0\0\xff\0\0\0" MASK_32 NO_MASK);
	assert_simd_bytes("R16", "", "\1\0\0\0\0\0\0\0" NO_MASK NO_MASK NO_MASK);
	/* At any narrower width the kernel would dump it as zeros. */
	assert_simd_bytes("XMM16", "", "\1\0\0\0\10\0\0\0" NO_MASK MASK_32 NO_MASK);
}

TEST(the_masks_follow_the_interface)
{
	struct event_attr attr = attr_for("AX,XMM0,XMM15", "", REGS_LEGACY);

	assert_int_equal(attr.perf.sample_regs_intr, 0xc000000300000001);
	assert_int_equal(attr.perf.sample_type, PERF_SAMPLE_REGS_INTR);
	assert_int_equal(event_attr_size(&attr), 128);
	attr = attr_for("YMM0", "R16,R31,SSP", REGS_SIMD);
	assert_int_equal(attr.perf.sample_regs_intr, 0);
	assert_int_equal(attr.perf.sample_regs_user, 0x18001000000);
	assert_int_equal(attr.perf.sample_type, PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling),
		cmocka_unit_test(bad_lists_quote_what_was_typed),
		cmocka_unit_test(any_set_reads_back),
		cmocka_unit_test(the_abi_word_names_bits_24_to_63),
		cmocka_unit_test(the_recording_picks_the_architecture),
		cmocka_unit_test(the_kernel_gets_whole_classes_of_one_width),
		cmocka_unit_test(the_masks_follow_the_interface),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
