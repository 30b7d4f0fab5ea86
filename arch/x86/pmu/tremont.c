/* The core PMU of Intel's Tremont Atoms. */
#include "arch/x86/pmu/pmu_models.h"
#include "lib/event/explain.h"

#define EVENT_CODE UINT64_C(0xffff) /* the event select and its unit mask */
#define EDGE BIT(18)
#define PIN_CONTROL BIT(19)
#define INVERT BIT(23)
#define COUNTER_MASK_SHIFT 24
#define FILTERS (EDGE | INVERT | UINT64_C(0xff) << COUNTER_MASK_SHIFT)
#define CONFIG_BITS (EVENT_CODE | PIN_CONTROL | FILTERS)

enum {
	CYCLES = 0x003c,
	INSTRUCTIONS = 0x00c0,
	REF_CYCLES = 0x0300, /* the kernel's stand-in: no general counter has it */
	OFFCORE_0 = 0x01b7,
	OFFCORE_1 = 0x02b7,
	NR_OFFCORE_REGISTERS = 2,
};

/* Counters, as bits. */
enum {
	GENERAL_0 = 0x01,
	ANY_GENERAL = 0x0f,
	FIXED_0 = 0x10,
	FIXED_1 = 0x20,
	FIXED_2 = 0x40,
	ALL_COUNTERS = 0x7f,
};

#define OFFCORE_0_VALID UINT64_C(0x800ff0ffffff9fff)
#define OFFCORE_1_VALID UINT64_C(0x000ff0ffffff9fff)

#define DEMAND_READ BIT(0)
#define DEMAND_RFO BIT(1)
#define ANY_RESPONSE BIT(16)
#define LLC_MISS UINT64_C(0x3f04000000) /* local DRAM, any snoop result, or not DRAM */

static const char *const offcore_bits[64] = {
	[0] = "demand read",
	[1] = "demand RFO",
	[16] = "any response",
	[26] = "local DRAM",
	[32] = "snoop not needed",
	[33] = "snoop miss",
	[34] = "snoop hit, no forward",
	[35] = "snoop hit, forward",
	[36] = "HITM",
	[37] = "non-DRAM",
};

static const struct pmu_entry formats[] = {
	{ "event", "config:0-7" },
	{ "umask", "config:8-15" },
	{ "edge", "config:18" },
	{ "pc", "config:19" },
	{ "inv", "config:23" },
	{ "cmask", "config:24-31" },
	{ "offcore_rsp", "config1:0-63" },
	{},
};

static const struct pmu_entry aliases[] = {
	{ "topdown-fe-bound", "event=0x71,umask=0x0" },
	{ "topdown-retiring", "event=0xc2,umask=0x0" },
	{ "topdown-bad-spec", "event=0x73,umask=0x6" },
	{ "topdown-be-bound", "event=0x74,umask=0x0" },
	{},
};

static const struct model_event generic_events[] = {
	{ "cycles", CYCLES, 0 },
	{ "instructions", INSTRUCTIONS, 0 },
	{ "cache-references", 0x4f2e, 0 },
	{ "cache-misses", 0x412e, 0 },
	{ "branches", 0x00c4, 0 },
	{ "branch-misses", 0x00c5, 0 },
	{ "bus-cycles", 0x013c, 0 },
	{ "ref-cycles", REF_CYCLES, 0 },
	{ "L1-dcache-loads", 0x81d0, 0 },
	{ "L1-dcache-stores", 0x82d0, 0 },
	{ "L1-icache-loads", 0x0380, 0 },
	{ "L1-icache-load-misses", 0x0280, 0 },
	{ "LLC-loads", OFFCORE_0, DEMAND_READ | ANY_RESPONSE },
	{ "LLC-load-misses", OFFCORE_0, DEMAND_READ | LLC_MISS },
	{ "LLC-stores", OFFCORE_0, DEMAND_RFO | ANY_RESPONSE },
	{ "LLC-store-misses", OFFCORE_0, DEMAND_RFO | LLC_MISS },
	{ "dTLB-loads", 0x81d0, 0 },
	{ "dTLB-load-misses", 0x0e08, 0 },
	{ "dTLB-stores", 0x82d0, 0 },
	{ "dTLB-store-misses", 0x0e49, 0 },
	{ "iTLB-load-misses", 0x0481, 0 },
	{ "branch-loads", 0x00c4, 0 },
	{ "branch-load-misses", 0x00c5, 0 },
	{},
};

static bool recognise(const struct pmu *pmu __maybe_unused, const char *caps_name)
{
	return caps_name && !strcasecmp(caps_name, "Tremont");
}

/* The bits that config1 may have; 0 for an event that does not look at it. */
static u64 offcore_valid_bits(const struct perf_event_attr *attr)
{
	u64 code = attr->config & EVENT_CODE;

	return code == OFFCORE_0 ? OFFCORE_0_VALID : code == OFFCORE_1 ? OFFCORE_1_VALID : 0;
}

static struct error *check(const struct perf_event_attr *attr)
{
	u64 valid = offcore_valid_bits(attr);

	if (valid && attr->config1 & ~valid)
		return error_new(
			ERROR_USAGE,
			"offcore_rsp 0x%llx has the reserved bits 0x%llx; the valid mask of event 0x%llx is 0x%jx",
			attr->config1, attr->config1 & ~valid, attr->config & EVENT_CODE,
			(uintmax_t)valid);
	return NULL;
}

static unsigned int counters_for(const struct perf_event_attr *attr)
{
	/* A fixed counter has no filters. */
	u64 code = attr->config & (EVENT_CODE | FILTERS);

	if (attr->precise_ip == MAX_PRECISE_IP)
		return code == INSTRUCTIONS ? GENERAL_0 | FIXED_0 : GENERAL_0;
	if (code == REF_CYCLES)
		return FIXED_2;
	return ANY_GENERAL | (code == INSTRUCTIONS ? FIXED_0 : code == CYCLES ? FIXED_1 : 0);
}

static const char *counters_name(unsigned int counters)
{
	switch (counters) {
	case GENERAL_0:
		return "general counter 0 only, because of :ppp";
	case GENERAL_0 | FIXED_0:
		return "general counter 0 or fixed counter 0, because of :ppp";
	case ANY_GENERAL | FIXED_0:
		return "general counters 0-3 or fixed counter 0";
	case ANY_GENERAL | FIXED_1:
		return "general counters 0-3 or fixed counter 1";
	case FIXED_2:
		return "fixed counter 2";
	default:
		return "general counters 0-3";
	}
}

/* Events fit unless some set of counters is all that more events than its size can use. */
static struct error *check_counters(const struct perf_event_attr *attrs, size_t count)
{
	for (unsigned int set = 1; set <= ALL_COUNTERS; set++) {
		size_t confined = 0;

		for (size_t i = 0; i < count; i++)
			confined += !(counters_for(&attrs[i]) & ~set);
		if (confined <= count_bits(set))
			continue;
		if (set == GENERAL_0 || set == (GENERAL_0 | FIXED_0))
			return error_new(
				ERROR_OTHER,
				"on Tremont a :ppp event needs general counter 0 (only instructions may use fixed counter 0 instead), and %zu compete for %s; lower some to :pp, or take them out of the group",
				confined, set == GENERAL_0 ? "it" : "those two");
		return error_new(
			ERROR_OTHER,
			"%zu of its events compete for %u of Tremont's 4 general and 3 fixed counters; split the group",
			confined, count_bits(set));
	}
	return NULL;
}

static struct error *check_group(const struct perf_event_attr *attrs, size_t count)
{
	size_t nr_responses = 0;

	TRY(check_counters(attrs, count));
	for (size_t i = 0; i < count; i++) {
		bool is_new = offcore_valid_bits(&attrs[i]);

		for (size_t j = 0; j < i; j++)
			is_new &= !offcore_valid_bits(&attrs[j]) ||
				  attrs[j].config1 != attrs[i].config1;
		nr_responses += is_new;
	}
	if (nr_responses > NR_OFFCORE_REGISTERS)
		return error_new(
			ERROR_OTHER,
			"it needs %zu different offcore responses, and Tremont has registers for %d; split the group",
			nr_responses, NR_OFFCORE_REGISTERS);
	return NULL;
}

static void explain_offcore_bits(u64 bits, struct buffer *out)
{
	for_each_bit(bit, bits) {
		char label[sizeof("bit 4294967295")];

		snprintf(label, sizeof(label), "bit %u", bit);
		explain_line(out, 3, label, "%s",
			     offcore_bits[bit] ?:
				     bit < 16  ? "another kind of request" :
						 "another kind of response");
	}
}

static const char *registers_note(const struct perf_event_attr *attr)
{
	return attr->precise_ip ?
		       "XMM0-15 through adaptive PEBS, on general and fixed counters" :
		       "XMM0-15 through adaptive PEBS, on general and fixed counters, given :p or more; without it only from Linux 7.4";
}

static void explain(const struct perf_event_attr *attr, struct buffer *out)
{
	u64 config = attr->config, valid = offcore_valid_bits(attr);

	explain_line(out, 2, "event", "0x%x: the event select%s", (u8)config,
		     valid ? ", offcore response" : "");
	explain_line(out, 2, "umask", "0x%x: the unit mask", (u8)(config >> 8));
	explain_line(out, 2, "cmask", "%u: if not 0, count cycles with at least so many events",
		     (u8)(config >> COUNTER_MASK_SHIFT));
	explain_line(out, 2, "inv", "%d: if 1, with fewer instead", !!(config & INVERT));
	explain_line(out, 2, "edge", "%d: if 1, only the first cycle of each run",
		     !!(config & EDGE));
	explain_line(out, 2, "pc", "%d: pin control", !!(config & PIN_CONTROL));
	if (config & ~CONFIG_BITS)
		explain_line(out, 2, "other bits", "0x%jx: in no field of this PMU",
			     (uintmax_t)(config & ~CONFIG_BITS));
	if (valid) {
		explain_line(out, 2, "offcore_rsp", "0x%llx, of the valid mask 0x%jx%s",
			     attr->config1, (uintmax_t)valid,
			     attr->config1 ? "" : ": counts nothing");
		explain_offcore_bits(attr->config1, out);
	} else if (attr->config1) {
		explain_line(out, 2, "offcore_rsp", "ignored: only events 0x%x and 0x%x use it",
			     OFFCORE_0, OFFCORE_1);
	}
	explain_line(out, 1, "counters", "%s", counters_name(counters_for(attr)));
	explain_line(out, 1, "registers", "%s", registers_note(attr));
}

static void describe(struct buffer *out)
{
	u64 named_bits = 0;

	explain_line(out, 1, "models",
		     "family 6: 0x86 Jacobsville, 0x96 Elkhart Lake, 0x9c Jasper Lake");
	explain_line(out, 1, "counters", "4 general; fixed 0 instructions, 1 cycles, 2 ref-cycles");
	explain_line(out, 1, ":ppp", "general counter 0 only; instructions also fixed counter 0");
	explain_line(out, 1, "registers", "%s", registers_note(&(struct perf_event_attr){}));
	explain_line(out, 1, "not available", "LLC prefetches, iTLB-loads, load latency (ldlat)");
	explain_line(out, 1, "offcore 0x1b7", "valid mask 0x%jx", (uintmax_t)OFFCORE_0_VALID);
	explain_line(out, 1, "offcore 0x2b7", "valid mask 0x%jx", (uintmax_t)OFFCORE_1_VALID);
	for (unsigned int bit = 0; bit < ARRAY_SIZE(offcore_bits); bit++)
		named_bits |= offcore_bits[bit] ? BIT(bit) : 0;
	explain_offcore_bits(named_bits, out);
}

const struct pmu_model tremont_model = {
	.names = { "tremont", "tnt", "tmt" },
	.title = "Tremont",
	.pfm_name = "tmt",
	.formats = formats,
	.aliases = aliases,
	.generic_events = generic_events,
	.recognise = recognise,
	.check = check,
	.check_group = check_group,
	.explain = explain,
	.describe = describe,
};
