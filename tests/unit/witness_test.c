#include "lib/analysis/loops/witness.h"
#include "tests/unit/unit.h"

/* Without a time, a thread and an IP, all draw the one lot that no halving leaves out. */
TEST(samples_that_cannot_be_thinned_out_still_have_room)
{
	const u64 stack_pointer = 0x1000;
	struct session_sample at = { .event = &(struct recorded_event){},
				     .location = &(struct location){} };
	struct witnesses witnesses = {};

	at.sample.intr_regs.mask = BIT(arch_x86.flow->sp);
	at.sample.intr_regs.values = &stack_pointer;
	for (int i = 0; i < 10000; i++) {
		assert_null(witnesses_add(&witnesses, &arch_x86, &at));
		assert_in_range(witnesses.nr, 1, witnesses.capacity);
	}
	vector_deinit(&witnesses);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_that_cannot_be_thinned_out_still_have_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
