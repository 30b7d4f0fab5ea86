#include "lib/perf/generic_events.h"

#include <strings.h>

/* Newer than the oldest kernel headers that xperf builds with. */
enum {
	SW_CGROUP_SWITCHES = 11
};

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct named_event {
	u32 type;
	u32 config;
	const char *name;
	const char *alias;
} named_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL },
	{ SOFTWARE(DUMMY), "dummy", NULL },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output", NULL },
	{ PERF_TYPE_SOFTWARE, SW_CGROUP_SWITCHES, "cgroup-switches", NULL },
};

/* A cache event is CACHE[-OPERATION][-RESULT], each part a byte of the config. */
enum {
	MAX_SPELLINGS = 4,
	OPERATION_SHIFT = 8,
	RESULT_SHIFT = 16,
};

typedef const char *const spellings[MAX_SPELLINGS];

static spellings caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "l1-d", "l1d", "L1-data" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "l1-i", "l1i", "L1-instruction" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "L2" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb", "Data-TLB" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb", "Instruction-TLB" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "bpu", "btb", "bpc" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};

static spellings operations[] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches", "speculative-read",
					      "speculative-load" },
};

static spellings results[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "reference", "ops", "access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

static bool cache_has_operation(unsigned int cache, unsigned int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* The index in @table of the word that starts *@text, which moves past it; or -1. */
static int take_word(const char **text, spellings *table, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < MAX_SPELLINGS && table[i][j]; j++) {
			size_t length = strlen(table[i][j]);
			const char *end;

			if (strncasecmp(*text, table[i][j], length))
				continue;
			end = *text + length;
			if (!*end || (*end == '-' && end[1])) {
				*text = end + !!*end;
				return i;
			}
		}
	}
	return -1;
}

static bool cache_event_encode(const char *name, struct perf_event_attr *ret)
{
	int cache = take_word(&name, caches, ARRAY_SIZE(caches));
	int operation = take_word(&name, operations, ARRAY_SIZE(operations));
	int result = take_word(&name, results, ARRAY_SIZE(results));

	operation = max(operation, PERF_COUNT_HW_CACHE_OP_READ);
	result = max(result, PERF_COUNT_HW_CACHE_RESULT_ACCESS);
	if (cache < 0 || *name || !cache_has_operation(cache, operation))
		return false;
	ret->type = PERF_TYPE_HW_CACHE;
	ret->config = cache | operation << OPERATION_SHIFT | result << RESULT_SHIFT;
	return true;
}

static bool cache_event_name(u32 config, struct buffer *out)
{
	unsigned int cache = (u8)config, operation = (u8)(config >> OPERATION_SHIFT);
	unsigned int result = config >> RESULT_SHIFT;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) ||
	    result >= ARRAY_SIZE(results) || !cache_has_operation(cache, operation))
		return false;
	buffer_printf(out, "%s-%s%s", caches[cache][0], operations[operation][!result],
		      result ? "-misses" : "");
	return true;
}

bool generic_event_encode(const char *name, struct perf_event_attr *ret)
{
	array_for_each(event, named_events) {
		if (!strcasecmp(name, event->name) ||
		    (event->alias && !strcasecmp(name, event->alias))) {
			ret->type = event->type;
			ret->config = event->config;
			return true;
		}
	}
	return cache_event_encode(name, ret);
}

bool generic_event_is(const struct perf_event_attr *attr, const char *name)
{
	struct perf_event_attr named;

	return generic_event_encode(name, &named) && attr->type == named.type &&
	       (u32)attr->config == named.config;
}

bool generic_event_name(const struct perf_event_attr *attr, struct buffer *out)
{
	array_for_each(event, named_events) {
		if (attr->type == event->type && (u32)attr->config == event->config) {
			buffer_add_string(out, event->name);
			return true;
		}
	}
	return attr->type == PERF_TYPE_HW_CACHE && cache_event_name(attr->config, out);
}

void generic_event_for_each(generic_event_fn *visit, void *context)
{
	__cleanup_buffer struct buffer name = {};
	struct perf_event_attr attr = {};

	array_for_each(event, named_events) {
		attr.type = event->type;
		attr.config = event->config;
		visit(event->name, event->alias, &attr, context);
	}
	attr.type = PERF_TYPE_HW_CACHE;
	for (u32 cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (u32 i = 0; i < ARRAY_SIZE(operations) * ARRAY_SIZE(results); i++) {
			attr.config = cache | i / ARRAY_SIZE(results) << OPERATION_SHIFT |
				      i % ARRAY_SIZE(results) << RESULT_SHIFT;
			name.size = 0;
			if (cache_event_name(attr.config, &name))
				visit(buffer_string(&name), NULL, &attr, context);
		}
	}
}
