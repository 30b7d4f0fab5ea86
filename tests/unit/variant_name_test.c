/* Which names are those of one function, built for different extensions. */
#include "arch/x86/decode.h"
#include "lib/analysis/variants/variant_name.h"
#include "tests/unit/unit.h"

static bool is_wider_variant(const char *narrow, const char *wide)
{
	struct variant_name a = variant_name_parse(&x86_variant_rules, narrow);
	struct variant_name b = variant_name_parse(&x86_variant_rules, wide);

	return a.job == b.job && variant_name_level(&a) < variant_name_level(&b);
}

TEST(the_spellings_of_compilers_and_libraries)
{
	static const char *const pairs[][2] = {
		{ "dot", "dot_avx2_fma.isra.0" },
		{ "dot.default.1", "dot.arch_x86_64_v3.0" },
		{ "dot.sse4.2", "dot.avx512f" },
		{ "DotSSE41", "DotAVX2" },
		{ "main.dotGeneric", "main.dotAvx512" },
		{ "sse2_dot_", "avx_dot_" },
		{ "put_8tap_c", "put_8tap_avx512icl" },
		{ "dgemm_kernel_HASWELL", "dgemm_kernel_SKYLAKEX" },
		{ "hwy::N_SSE4::Dot", "hwy::N_AVX3_DL::Dot" },
		{ "sum<xsimd::sse2>", "sum<xsimd::avx2>" },
	};

	array_for_each(pair, pairs) {
		if (!is_wider_variant((*pair)[0], (*pair)[1]) ||
		    is_wider_variant((*pair)[1], (*pair)[0]))
			fail_msg("%s and %s", (*pair)[0], (*pair)[1]);
	}
}

TEST(other_jobs_and_equal_levels)
{
	static const char *const pairs[][2] = {
		{ "sad_4x4_sse2", "sad_32x32_avx2" },
		{ "sha256_sse2", "sha512_avx2" },
		{ "sum<float>", "sum_avx2<double>" },
		{ "trim", "trim_avxx" },
		{ "dgemm_kernel_ZEN", "dgemm_kernel_HASWELL" },
		{ "dgemm_kernel_SKYLAKEX", "dgemm_kernel_COOPERLAKE" },
	};

	array_for_each(pair, pairs) {
		if (is_wider_variant((*pair)[0], (*pair)[1]))
			fail_msg("%s and %s", (*pair)[0], (*pair)[1]);
	}
}

TEST(only_what_a_mangled_name_has_is_searched_for)
{
	struct variant_name name =
		variant_name_parse(&x86_variant_rules, "N_AVX2::(anonymous namespace)::Dot<float>");

	assert_string_equal(name.parts[0], "Dot");
	assert_string_equal(name.parts[1], "N");
	assert_string_equal(name.parts[2], "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_spellings_of_compilers_and_libraries),
		cmocka_unit_test(other_jobs_and_equal_levels),
		cmocka_unit_test(only_what_a_mangled_name_has_is_searched_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
