#include "arch/x86/host/xsave.h"
#include "tests/unit/unit.h"

#define AVX512_XCR0 0xe7

static const struct host_layout vendors[] = {
	{ AVX512_XCR0,
	  { [1] = 160, [2] = 576, [5] = 1088, [6] = 1152, [7] = 1664 },
	  2688 }, /* Intel */
	{ AVX512_XCR0, { [1] = 160, [2] = 576, [5] = 832, [6] = 896, [7] = 1408 }, 2432 }, /* AMD */
};

static u64 image[2688 / 8];
static struct vector_state got;

static u64 pattern(unsigned int n, unsigned int qword)
{
	return 0xabc0000 | n << 8 | qword;
}

static void build_image(const struct host_layout *layout, u64 in_use)
{
	memset(image, 0xee, sizeof(image));
	image[24 / 8] = 0xffff00009fc0;
	image[512 / 8] = in_use;
	for (unsigned int n = 0; n < 16; n++) {
		for (unsigned int i = 0; i < 2; i++) {
			image[160 / 8 + 2 * n + i] = pattern(n, i);
			image[576 / 8 + 2 * n + i] = pattern(n, 2 + i);
		}
		for (unsigned int i = 0; i < 4; i++)
			image[layout->offsets[6] / 8 + 4 * n + i] = pattern(n, 4 + i);
		for (unsigned int i = 0; i < 8; i++)
			image[layout->offsets[7] / 8 + 8 * n + i] = pattern(16 + n, i);
	}
	for (unsigned int k = 0; k < 8; k++)
		image[layout->offsets[5] / 8 + k] = 0x100 + k;
}

static unsigned int component_of(unsigned int n, unsigned int qword)
{
	if (n >= 16)
		return 7;
	return qword < 2 ? 1 : qword < 4 ? 2 : 6;
}

static void assert_vectors(unsigned int count, unsigned int qwords, u64 in_use)
{
	assert_int_equal(got.nr_vectors, count);
	assert_int_equal(got.vector_qwords, qwords);
	for (unsigned int n = 0; n < count; n++) {
		for (unsigned int i = 0; i < qwords; i++)
			assert_int_equal(got.vectors[n * qwords + i],
					 in_use & BIT(component_of(n, i)) ? pattern(n, i) : 0);
	}
}

TEST(zmm_and_opmask_in_both_layouts_with_every_in_use_set)
{
	array_for_each(layout, vendors) {
		for (u64 in_use = 0; in_use <= AVX512_XCR0; in_use++) {
			build_image(layout, in_use);
			assert_true(xsave_extract(layout, image, layout->size, 8, &got));
			assert_vectors(32, 8, in_use);
			assert_int_equal(got.fp_control, 0x9fc0);
			assert_int_equal(got.in_use, in_use);
			assert_int_equal(got.nr_preds, 8);
			for (unsigned int k = 0; k < 8; k++)
				assert_int_equal(got.preds[k], in_use & BIT(5) ? 0x100 + k : 0);
		}
	}
}

TEST(a_narrower_request_gets_the_low_lanes)
{
	build_image(&vendors[0], AVX512_XCR0);
	assert_true(xsave_extract(&vendors[0], image, vendors[0].size, 4, &got));
	assert_vectors(16, 4, AVX512_XCR0);
}

TEST(what_the_image_lacks_is_absent_and_not_padded)
{
	build_image(&vendors[0], AVX512_XCR0);
	assert_true(xsave_extract(&vendors[0], image, 832, 8, &got));
	assert_vectors(16, 4, AVX512_XCR0);
	assert_int_equal(got.nr_preds, 0);
	assert_true(xsave_extract(&vendors[0], image, 512, 8, &got));
	assert_vectors(16, 2, AVX512_XCR0);
	assert_false(xsave_extract(&vendors[0], image, 511, 8, &got));
}

TEST(apx_registers_come_from_their_component)
{
	const struct host_layout apx = { 7 | BIT(19), { [1] = 160, [2] = 576, [19] = 960 }, 1088 };

	image[512 / 8] = BIT(19);
	image[960 / 8 + 15] = 31;
	assert_true(xsave_extract(&apx, image, apx.size, 4, &got));
	assert_int_equal(got.nr_extra_gprs, 16);
	assert_int_equal(got.extra_gprs[15], 31);
	assert_int_equal(host_layout_regs(&apx).gprs, X86_GPR_MASK | X86_EGPR_MASK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(zmm_and_opmask_in_both_layouts_with_every_in_use_set),
		cmocka_unit_test(a_narrower_request_gets_the_low_lanes),
		cmocka_unit_test(what_the_image_lacks_is_absent_and_not_padded),
		cmocka_unit_test(apx_registers_come_from_their_component),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
