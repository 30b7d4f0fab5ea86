#include "lib/event/event.h"

#include <linux/hw_breakpoint.h>

#include "arch/x86/pmu/p4_events.h"
#include "arch/x86/pmu/pmu_models.h"
#include "lib/perf/generic_events.h"
#include "tests/unit/unit.h"

static struct pmu_list pmus;
static struct event_list events;

static int forget(void **state __maybe_unused)
{
	event_list_deinit(&events);
	pmu_list_deinit(&pmus);
	return 0;
}

static struct error *parse_on(const struct pmu_model *model, const char *text)
{
	forget(NULL);
	assert_ok(pmu_list_imitate(&pmus, model));
	TRY(event_list_parse(&events, &pmus, text));
	return pmu_model_check(events.items, event_list_group_size(&events, 0));
}

static const struct perf_event_attr *attr_on(const struct pmu_model *model, const char *text)
{
	assert_ok(parse_on(model, text));
	assert_int_equal(events.nr, 1);
	return &events.items[0].attr.perf;
}

static const struct perf_event_attr *attr_of(const char *text)
{
	return attr_on(&tremont_model, text);
}

TEST(names_and_terms)
{
	static const struct {
		const char *text;
		u32 type;
		u64 config;
		u64 config1;
	} cases[] = {
		{ "cpu-cycles", 0, 0, 0 },
		{ "Branch-Misses", 0, 5, 0 },
		{ " task-clock ", 1, 1, 0 },
		{ "cs", 1, 3, 0 },
		{ "L1-dcache-loads", 3, 0, 0 },
		{ "llc-store-misses", 3, 0x10102, 0 },
		{ "d-tlb-miss", 3, 0x10003, 0 },
		{ "branch-loads", 3, 5, 0 },
		{ "r1a8", 4, 0x1a8, 0 },
		{ "R0xC0", 4, 0xc0, 0 },
		{ "cpu/event=0xa8,umask=1,cmask=2,inv/", 4, 0x28001a8, 0 },
		{ "CPU/ event = 183, umask=1, offcore_rsp=0x10001 /", 4, 0x1b7, 0x10001 },
		{ "cpu/config=0x1b7,config1=1/", 4, 0x1b7, 1 },
		{ "cpu/r412e/", 4, 0x412e, 0 },
		{ "cpu/instructions/", 0, 1, 0 },
		{ "tremont/topdown-bad-spec/", 4, 0x673, 0 },
		{ "cpu/umask=2,topdown-bad-spec/", 4, 0x273, 0 },
		{ "topdown-retiring", 4, 0xc2, 0 },
	};

	array_for_each(each, cases) {
		const struct perf_event_attr *attr = attr_of(each->text);

		assert_int_equal(attr->type, each->type);
		assert_int_equal(attr->config, each->config);
		assert_int_equal(attr->config1, each->config1);
	}
	assert_int_equal(attr_of("cycles/period=5000/")->sample_period, 5000);
	assert_true(attr_of("cpu-clock/freq=99/")->freq);
	attr_of("cpu/event=0x3c,name='core'/u");
	assert_string_equal(events.items[0].name, "core");
}

TEST(a_format_may_be_split)
{
	struct event_attr attr = {};
	struct pmu_field field;

	assert_true(pmu_field_parse("config:0-7,32-35", &field));
	assert_true(pmu_field_set(field, 0x28f, &attr));
	assert_int_equal(attr.perf.config, 0x20000008f);
	assert_int_equal(pmu_field_get(field, &attr), 0x28f);
	assert_false(pmu_field_set(field, 0x1000, &attr));
	assert_false(pmu_field_parse("config:7-0", &field));
	assert_false(pmu_field_parse("config9:0", &field));
}

static void check_name_reads_back(const char *name, const char *alias __maybe_unused,
				  const struct perf_event_attr *attr, void *count)
{
	assert_true(generic_event_is(attr, name));
	++*(int *)count;
}

TEST(generic_names_read_back)
{
	int count = 0;

	generic_event_for_each(check_name_reads_back, &count);
	assert_int_equal(count, 10 + 12 + 32);
}

TEST(modifiers)
{
	const struct perf_event_attr *attr = attr_of("cycles:upp");

	assert_true(attr->exclude_kernel && attr->exclude_hv && !attr->exclude_user);
	assert_int_equal(attr->precise_ip, 2);
	attr = attr_of("cpu/event=0x3c/kh");
	assert_true(attr->exclude_user && !attr->exclude_kernel && !attr->exclude_hv);
	attr = attr_of("cycles:u:ppp");
	assert_int_equal(attr->precise_ip, 3);
	assert_string_equal(events.items[0].name, "cycles:uppp");
	assert_false(attr_of("cycles:P")->exclude_kernel);
	assert_true(events.items[0].max_precise);
}

TEST(breakpoints)
{
	const struct perf_event_attr *attr = attr_of("mem:0x404040/8:w:u");

	assert_int_equal(attr->type, PERF_TYPE_BREAKPOINT);
	assert_int_equal(attr->bp_addr, 0x404040);
	assert_int_equal(attr->bp_len, 8);
	assert_int_equal(attr->bp_type, HW_BREAKPOINT_W);
	assert_true(attr->exclude_kernel);
	assert_int_equal(attr_of("mem:4096:u")->bp_type, HW_BREAKPOINT_RW);
	assert_int_equal(attr_of("mem:4096:x")->bp_len, sizeof(long));
	assert_int_equal(attr_of("mem:4096/2:w/period=3/")->sample_period, 3);
}

TEST(lists_and_groups)
{
	static const char *const names[] = { "mem:0x10/8:w", "cpu/event=1,umask=2/u",
					     "cycles:kpu",   "cs:u",
					     "faults",	     "mem:0x20/4" };
	static const size_t leaders[] = { 0, 1, 1, 1, 4, 5 };

	assert_ok(
		parse_on(&tremont_model,
			 "mem:0x10/8:w, {cpu/event=1,umask=2/, cycles:kp,cs}:u,faults,mem:0x20/4"));
	assert_int_equal(events.nr, ARRAY_SIZE(names));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_string_equal(events.items[i].name, names[i]);
		assert_int_equal(events.items[i].leader, leaders[i]);
	}
	assert_false(events.items[2].attr.perf.exclude_user ||
		     events.items[2].attr.perf.exclude_kernel);
}

TEST(bad_events)
{
	static const char *const cases[][2] = {
		{ "cyles:u", "unknown event 'cyles:u'; did you mean 'cycles'?" },
		{ "cpu-clcok", "did you mean 'cpu-clock'?" },
		{ "iTLB-stores", "unknown event" },
		{ "r10000000000000000", "unknown event" },
		{ "cycles:z", "unknown modifier 'z' in 'cycles:z'" },
		{ "cpu/event=1/z", "unknown modifier 'z'" },
		{ "cycles:pppp", "more than one precision" },
		{ "cycles:pP", "more than one precision" },
		{ "cpu/event=0x100/", "0x100 is too large for the term 'event'; the most is 0xff" },
		{ "cpu/ldlat=3/", "unknown term 'ldlat'; the terms are event, umask" },
		{ "cpu/event=x/", "takes a decimal or 0x number, not 'x'" },
		{ "cycles/period=0/", "cannot be 0" },
		{ "cpu/event=1", "lacks the slash" },
		{ "gpu/event=1/", "unknown PMU or event 'gpu'" },
		{ "{cycles", "lacks its closing brace" },
		{ "{cycles,{cs}}", "groups do not nest" },
		{ "{}", "is empty" },
		{ " , ", "no event in" },
		{ "mem:main", "a breakpoint is mem:ADDRESS" },
		{ "mem:16:wx", "not both" },
	};

	array_for_each(each, cases)
		assert_error(parse_on(&tremont_model, (*each)[0]), (*each)[1]);
}

TEST(tremont_offcore)
{
	struct perf_event_attr raw;

	attr_of("LLC-store-misses");
	assert_ok(pmu_model_translate(events.items, &raw));
	assert_int_equal(raw.config, 0x1b7);
	assert_int_equal(raw.config1, 0x3f04000002);
	attr_of("cpu/config=0x1b7,offcore_rsp=0x800ff0ffffff9fff/");
	attr_of("cpu/config=0x2b7,offcore_rsp=0xff0ffffff9fff/");
	assert_error(parse_on(&tremont_model, "cpu/config=0x1b7,offcore_rsp=0x2001/"),
		     "reserved bits 0x2000");
	assert_error(parse_on(&tremont_model, "cpu/config=0x2b7,offcore_rsp=0x8000000000000000/"),
		     "valid mask of event 0x2b7");
	assert_error(parse_on(&tremont_model, "LLC-prefetches"), "not available on Tremont");
	assert_error(parse_on(&tremont_model, "iTLB-loads"), "not available on Tremont");
}

TEST(tremont_counters)
{
	static const char *const fitting[] = {
		"{cycles:ppp,instructions:ppp}",
		"{instructions,r00c0}:ppp",
		"{branches:ppp,branch-misses:pp,r1,r2,cycles,instructions,ref-cycles,cs}",
		"{LLC-loads,LLC-stores,LLC-loads}",
		"cycles:ppp,branches:ppp",
	};

	array_for_each(group, fitting)
		assert_ok(parse_on(&tremont_model, *group));
	assert_error(parse_on(&tremont_model, "{cycles,branches}:ppp"), "general counter 0");
	assert_error(parse_on(&tremont_model, "{cycles,instructions,r00c0}:ppp"), "3 compete");
	assert_error(parse_on(&tremont_model, "{r1,r2,r3,r4,r5}"), "5 of its events compete for 4");
	assert_error(parse_on(&tremont_model, "{LLC-loads,LLC-stores,LLC-load-misses}"),
		     "3 different offcore responses");
}

TEST(p4_names_encode)
{
	static const struct {
		const char *text;
		u64 config;
	} cases[] = {
		{ "GLOBAL_POWER_EVENTS:RUNNING", 0x3000020000000000 },
		{ "global_power_events", 0x3000020000000000 },
		{ "P4_EVENT_INSTR_RETIRED.NBOGUSNTAG.BOGUSNTAG:u", 0x4c000a0000000000 },
		{ "REPLAY_EVENT:NBOGUS:1stl_cache_load_miss_retired", 0x4a00020000000001 },
		{ "replay_event:nbogus:metric=9", 0x4a00020000000009 },
		{ "dtlb_load_miss_retired", 0x4a00020000000003 },
		{ "FSB_DATA_ACTIVITY:DRDY_DRV:DRDY_OWN:edge:compare", 0x1800060001040000 },
		{ "cpu/escr=0x4a000200,cccr=1/", 0x4a00020000000001 },
	};

	array_for_each(each, cases)
		assert_int_equal(attr_on(&p4_model, each->text)->config, each->config);
}

TEST(p4_masks_are_the_kernels)
{
	static const u16 valid[P4_NR_EVENTS] = {
		0x7f,	0x1,	0x7,	0xc,	0x3,	0x2,	0x2,	0x3a,	0x3,	0x73f,
		0xefe1, 0xefe1, 0x3f,	0x3fef, 0x3fef, 0x8000, 0x8000, 0x8000, 0x8000, 0x8000,
		0x8000, 0x8000, 0x8000, 0x10,	0x1,	0x1,	0x7,	0x1e,	0x1e,	0x20,
		0x3,	0,	0,	0,	0,	0x3,	0xff,	0x3,	0xf,	0x3,
		0x6,	0xf,	0x1,	0x1f,	0x7,	0x3,
	};
	const u64 shared = BIT(0) | BIT(8) | BIT(12) | 0xff << 15 | BIT(30);

	for (unsigned int index = 0; index < P4_NR_EVENTS; index++) {
		assert_int_equal(p4_events[index].shared, shared >> index & 1);
		for (unsigned int bit = 0; bit < P4_MASK_BITS; bit++)
			assert_int_equal(!!p4_events[index].masks[bit], valid[index] >> bit & 1);
	}
}

TEST(p4_refusals)
{
	static const char *const cases[][2] = {
		{ "r5c00000000000000", "no event index 46" },
		{ "r4a00080000000000", "bits 0x4, which REPLAY_EVENT lacks" },
		{ "r4a0002000000000a", "no metric 10" },
		{ "r4a00020000000081", "PEBS enable" },
		{ "REPLAY_EVENT:RUNNING",
		  "'RUNNING' is no mask bit of REPLAY_EVENT (NBOGUS BOGUS)" },
		{ "REPLAY_EVENT:NBOGUS:metric=l3", "no metric l3" },
		{ "REPLAY_EVENT:NBOGUS:threshold=16", "threshold takes a number up to 15" },
		{ "REPLAY_EVENT", "counts nothing without a mask bit" },
		{ "cycles:p", "no precise sampling" },
		{ "ref-cycles", "not available on Pentium 4" },
	};

	array_for_each(each, cases)
		assert_error(parse_on(&p4_model, (*each)[0]), (*each)[1]);
}

TEST(cpu_lists)
{
	static const int expected[] = { 0, 1, 2, 8, 9 };
	struct cpu_list cpus = {};

	assert_ok(cpu_list_parse("8-9, 0-2,1\n", &cpus));
	assert_int_equal(cpus.nr, ARRAY_SIZE(expected));
	assert_memory_equal(cpus.items, expected, sizeof(expected));
	vector_deinit(&cpus);
	assert_error(cpu_list_parse("3-1", &cpus), "bad CPU list '3-1'");
	assert_error(cpu_list_parse("0-99999999999", &cpus), "bad CPU list");
	assert_error(cpu_list_parse_online("8191", &cpus), "CPU 8191 of '8191' is not online");
	assert_error(cpu_list_parse_online("", &cpus), "no CPU");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_and_terms),
		cmocka_unit_test(a_format_may_be_split),
		cmocka_unit_test(generic_names_read_back),
		cmocka_unit_test(modifiers),
		cmocka_unit_test(breakpoints),
		cmocka_unit_test(lists_and_groups),
		cmocka_unit_test(bad_events),
		cmocka_unit_test(tremont_offcore),
		cmocka_unit_test(tremont_counters),
		cmocka_unit_test(p4_names_encode),
		cmocka_unit_test(p4_masks_are_the_kernels),
		cmocka_unit_test(p4_refusals),
		cmocka_unit_test(cpu_lists),
	};

	return cmocka_run_group_tests(tests, NULL, forget);
}
