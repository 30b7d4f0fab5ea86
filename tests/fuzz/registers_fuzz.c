/* Register lists and lane types. A list that parses must survive being printed and parsed again. */
#include "arch/arch.h"
#include "arch/reg_list.h"
#include "lib/render/reg_tokens.h"
#include "tests/fuzz/fuzz.h"

static void round_trip(const struct arch *arch, const char *text)
{
	__cleanup_buffer struct buffer printed = {};
	struct reg_set set = {}, again = {};

	if (!succeeds(reg_set_parse(arch, text, &set)) || reg_set_is_empty(&set))
		return;
	reg_set_format(arch, &set, REG_LIST_OPTION, &printed);
	require(succeeds(reg_set_parse(arch, buffer_string(&printed), &again)));
	require(reg_set_contains(&set, &again) && reg_set_contains(&again, &set));
	reg_set_format(arch, &set, REG_LIST_PERF, &printed);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	__cleanup_free char *text = strndup((const char *)data, size);
	struct lane_choice lanes;

	round_trip(&arch_x86, text);
	round_trip(arch_by_name("arm64"), text);
	succeeds(lane_choice_parse(text, &lanes));
	return 0;
}
