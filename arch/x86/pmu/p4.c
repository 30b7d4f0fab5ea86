/*
 * The Pentium 4's PMU. An event takes two registers: an ESCR says what to count
 * and a CCCR how. Linux packs both into one config, the ESCR in the upper half,
 * and puts an index and a metric of its own into bits that it sets itself.
 */
#include <cpuid.h>

#include "arch/x86/pmu/p4_events.h"
#include "arch/x86/pmu/pmu_models.h"
#include "lib/base/text.h"
#include "lib/event/explain.h"

/* What the kernel keeps of a raw config. */
#define KEPT_BITS UINT64_C(0x7ffffff001ff0fff)

#define KERNEL_PREFIX "P4_EVENT_"

struct p4_field {
	const char *name;
	u8 shift;
	u8 width;
	const char *meaning;
};

enum field_id {
	INDEX,
	MASK,
	TAG,
	TAG_ENABLE,
	METRIC,
	ACTIVE_THREAD,
	COMPARE,
	COMPLEMENT,
	THRESHOLD,
	EDGE,
	PEBS_ENABLE,
	NR_FIELDS
};

static const struct p4_field fields[NR_FIELDS] = {
	[INDEX] = { "index", 57, 6, "the kernel's number for the event, not the hardware's" },
	[MASK] = { "mask", 41, 16, "which cases of the event count" },
	[TAG] = { "tag", 37, 4, "the tag for EXECUTION_EVENT to count" },
	[TAG_ENABLE] = { "tag_enable", 36, 1, "if 1, put that tag on the uops" },
	[METRIC] = { "metric", 0, 6, "what replay tagging marks" },
	[ACTIVE_THREAD] = { "active_thread", 16, 2, "how many logical CPUs must be active" },
	[COMPARE] = { "compare", 18, 1, "if 1, count cycles with more events than the threshold" },
	[COMPLEMENT] = { "complement", 19, 1, "if 1, with at most that many instead" },
	[THRESHOLD] = { "threshold", 20, 4, "for compare" },
	[EDGE] = { "edge", 24, 1, "if 1, only the first cycle of each run" },
	[PEBS_ENABLE] = { "pebs_enable", 7, 1, "must be 0" },
};

/* The kernel clears these in a raw config, and sets them itself. */
static const struct p4_field dropped_fields[] = {
	{ "enable", 12, 1, NULL },     { "ESCR select", 13, 3, NULL }, { "FORCE_OVF", 25, 1, NULL },
	{ "OVF_PMI_T0", 26, 1, NULL }, { "OVF_PMI_T1", 27, 1, NULL },  { "reserved", 28, 2, NULL },
	{ "cascade", 30, 1, NULL },    { "OVF", 31, 1, NULL },	       { "T1_USR", 32, 1, NULL },
	{ "T1_OS", 33, 1, NULL },      { "T0_USR", 34, 1, NULL },      { "T0_OS", 35, 1, NULL },
	{ "HT thread", 63, 1, NULL },
};

static const struct pmu_entry formats[] = {
	{ "cccr", "config:0-31" },
	{ "escr", "config:32-62" },
	{ "ht", "config:63" },
	{},
};

#define CONFIG(index, mask, cccr) ((u64)(index) << 57 | (u64)(mask) << 41 | (cccr))

static const struct model_event generic_events[] = {
	{ "cycles", CONFIG(24, 0x1, 0), 0 },
	{ "instructions", CONFIG(38, 0x5, 0), 0 },
	{ "cache-references", CONFIG(9, 0x3f, 0), 0 },
	{ "cache-misses", CONFIG(9, 0x700, 0), 0 },
	{ "branches", CONFIG(28, 0x1e, 0), 0 },
	{ "branch-misses", CONFIG(42, 0x1, 0), 0 },
	{ "bus-cycles", CONFIG(12, 0x3, 0x1040000), 0 },
	{ "L1-dcache-load-misses", CONFIG(37, 0x1, 1), 0 },
	{ "LLC-load-misses", CONFIG(37, 0x1, 2), 0 },
	{ "dTLB-load-misses", CONFIG(37, 0x1, 3), 0 },
	{ "dTLB-store-misses", CONFIG(37, 0x1, 4), 0 },
	{ "iTLB-loads", CONFIG(2, 0x1, 0), 0 },
	{ "iTLB-load-misses", CONFIG(2, 0x2, 0), 0 },
	{},
};

static unsigned int get_bits(u64 config, const struct p4_field *field)
{
	return config >> field->shift & low_bits(field->width);
}

static unsigned int get(u64 config, enum field_id id)
{
	return get_bits(config, &fields[id]);
}

static u64 put(u64 value, enum field_id id)
{
	return value << fields[id].shift;
}

static unsigned int valid_mask(const struct p4_event *event)
{
	unsigned int valid = 0;

	for (unsigned int bit = 0; bit < P4_MASK_BITS; bit++)
		valid |= event->masks[bit] ? BIT(bit) : 0;
	return valid;
}

static const char *mask_names(const struct p4_event *event, unsigned int mask, struct buffer *out)
{
	for_each_bit(bit, mask)
		buffer_printf(out, "%s%s", out->size ? " " : "", event->masks[bit]);
	return mask ? buffer_string(out) : "none";
}

static int find_name(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (names[i] && !strcasecmp(name, names[i]))
			return i;
	}
	return -1;
}

static bool recognise(const struct pmu *pmu, const char *caps_name __maybe_unused)
{
	return pmu_entry_find(&pmu->formats, "cccr");
}

static struct error *bad_metric(const char *metric)
{
	__cleanup_buffer struct buffer names = {};

	for (int i = 0; i < P4_NR_METRICS; i++)
		buffer_printf(&names, "%s%d %s", i ? ", " : "", i, p4_metrics[i]);
	return error_new(ERROR_USAGE, "there is no metric %s; the metrics are %s", metric,
			 buffer_string(&names));
}

/* A mask bit, a metric, or FIELD[=VALUE]. */
static struct error *encode_part(const struct p4_event *event, char *part, u64 *config)
{
	__cleanup_buffer struct buffer masks = {};
	const char *name = strsep(&part, "=");
	int bit = part ? -1 : find_name(event->masks, P4_MASK_BITS, name);
	bool is_metric = part && !strcasecmp(name, fields[METRIC].name);
	int metric = find_name(p4_metrics, P4_NR_METRICS, is_metric ? part : name);
	u64 value = 1;

	if (bit >= 0 || metric >= 0) {
		if (metric >= 0 && get(*config, METRIC))
			return error_new(ERROR_USAGE, "it names more than one metric");
		*config |= bit >= 0 ? put(BIT(bit), MASK) : put(metric, METRIC);
		return NULL;
	}
	for (enum field_id id = MASK; id < NR_FIELDS; id++) {
		if (strcasecmp(name, fields[id].name))
			continue;
		if ((part && !text_to_u64(part, &value)) || value > low_bits(fields[id].width))
			return is_metric ? bad_metric(part) :
					   error_new(ERROR_USAGE,
						     "%s takes a number up to %ju, not '%s'", name,
						     (uintmax_t)low_bits(fields[id].width), part);
		*config |= put(value, id);
		return NULL;
	}
	return error_new(
		ERROR_USAGE,
		"'%s' is no mask bit of %s (%s), no metric and no field; see 'xperf list --pmu=p4'",
		name, event->name, mask_names(event, valid_mask(event), &masks));
}

static struct error *encode_parts(const struct p4_event *event, char *parts, u64 *ret)
{
	__cleanup_buffer struct buffer masks = {};
	unsigned int valid = valid_mask(event);

	*ret |= put(event - p4_events, INDEX);
	while (parts)
		TRY(encode_part(event, strsep(&parts, ":."), ret));
	if (get(*ret, MASK) || !valid)
		return NULL;
	if (count_bits(valid) > 1)
		return error_new(ERROR_USAGE,
				 "%s counts nothing without a mask bit; add :MASK for some of %s",
				 event->name, mask_names(event, valid, &masks));
	*ret |= put(valid, MASK);
	return NULL;
}

/* EVENT[:PART]..., with colons or dots. A metric stands for the event that counts it. */
static struct error *encode(const char *text, bool *ret_known, u64 *ret_config)
{
	__cleanup_free char *copy = strdup(text);
	char *parts = copy, *name = strsep(&parts, ":.");
	int metric;

	if (!copy)
		return &error_no_memory;
	*ret_known = true;
	metric = find_name(p4_metrics, P4_NR_METRICS, name);
	if (metric > 0) {
		*ret_config = put(metric, METRIC) | put(P4_NOT_BOGUS, MASK);
		return encode_parts(&p4_events[P4_REPLAY_EVENT], parts, ret_config);
	}
	if (!strncasecmp(name, KERNEL_PREFIX, strlen(KERNEL_PREFIX)))
		name += strlen(KERNEL_PREFIX);
	*ret_config = 0;
	array_for_each(event, p4_events) {
		if (!strcasecmp(name, event->name))
			return encode_parts(event, parts, ret_config);
	}
	*ret_known = false;
	return NULL;
}

/* False only on a Pentium 4 that lacks it: elsewhere events are explained, not opened. */
static bool has_instr_completed(void)
{
	unsigned int signature, unused, family, model;

	__cpuid(1, signature, unused, unused, unused);
	family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
	model = signature >> 4 & 0xf;
	return family != 15 || model == 3 || model == 4 || model == 6;
}

static struct error *check(const struct perf_event_attr *attr)
{
	unsigned int index = get(attr->config, INDEX), mask = get(attr->config, MASK);
	__cleanup_buffer struct buffer text = {};
	const struct p4_event *event;

	if (index >= P4_NR_EVENTS)
		return error_new(
			ERROR_USAGE,
			"there is no event index %u; the last is %d; see 'xperf list --pmu=p4'",
			index, P4_NR_EVENTS - 1);
	event = &p4_events[index];
	if (index == P4_INSTR_COMPLETED && !has_instr_completed())
		return error_new(ERROR_OTHER,
				 "%s exists only on models 3, 4 and 6; use INSTR_RETIRED",
				 event->name);
	if (mask & ~valid_mask(event))
		return error_new(
			ERROR_USAGE,
			"event mask 0x%x has the bits 0x%x, which %s lacks; its valid mask is 0x%x (%s)",
			mask, mask & ~valid_mask(event), event->name, valid_mask(event),
			mask_names(event, valid_mask(event), &text));
	if (get(attr->config, METRIC) >= P4_NR_METRICS) {
		buffer_printf(&text, "%u", get(attr->config, METRIC));
		return bad_metric(buffer_string(&text));
	}
	if (get(attr->config, PEBS_ENABLE))
		return error_new(ERROR_USAGE,
				 "the kernel refuses the PEBS enable bit; clear bit 7");
	if (attr->precise_ip)
		return error_new(ERROR_OTHER,
				 "the kernel has no precise sampling for this PMU; leave out :p");
	return NULL;
}

static void explain_field(u64 config, enum field_id id, struct buffer *out)
{
	explain_line(out, 2, fields[id].name, "%u: %s", get(config, id), fields[id].meaning);
}

static void explain_dropped(u64 config, struct buffer *out)
{
	__cleanup_buffer struct buffer names = {};

	array_for_each(field, dropped_fields) {
		if (get_bits(config, field))
			buffer_printf(&names, "%s%s", names.size ? ", " : "", field->name);
	}
	explain_line(out, 1, "dropped bits", "0x%jx (%s): the kernel keeps only 0x%jx",
		     (uintmax_t)(config & ~KEPT_BITS), names.size ? buffer_string(&names) : "none",
		     (uintmax_t)KEPT_BITS);
	if (names.size)
		explain_line(out, 2, "what is left", "0x%jx", (uintmax_t)(config & KEPT_BITS));
}

static void explain(const struct perf_event_attr *attr, struct buffer *out)
{
	static const char *const active_threads[] = {
		"count while no logical CPU is active",
		"count while exactly one is active",
		"count while both are active",
		"count while any is active",
	};
	const u64 config = attr->config;
	const struct p4_event *event = &p4_events[get(config, INDEX)];
	unsigned int mask = get(config, MASK), active = get(config, ACTIVE_THREAD);
	__cleanup_buffer struct buffer names = {};

	explain_line(out, 1, "ESCR", "0x%08x, the upper half: what to count", (u32)(config >> 32));
	explain_line(out, 2, "index", "%u: %s%s", get(config, INDEX), event->name,
		     get(config, INDEX) == P4_INSTR_COMPLETED ? ", only on models 3, 4 and 6" : "");
	explain_line(out, 2, "mask", "0x%x: %s%s", mask, mask_names(event, mask, &names),
		     !mask && valid_mask(event) ? ", so it counts nothing" : "");
	explain_field(config, TAG, out);
	explain_field(config, TAG_ENABLE, out);
	explain_line(out, 1, "CCCR", "0x%08x, the lower half: how to count", (u32)config);
	explain_line(out, 2, "metric", "%u: %s", get(config, METRIC),
		     p4_metrics[get(config, METRIC)]);
	explain_line(out, 2, "active thread", "%u: %s%s", active, active_threads[active],
		     active == 3 ? "" : "; but the kernel always makes it 3, any");
	for (enum field_id id = COMPARE; id <= EDGE; id++)
		explain_field(config, id, out);
	explain_dropped(config, out);
	explain_line(out, 1, "hyper-threads", "%s",
		     event->shared ?
			     "shared between the two: with HT on it needs CPU-wide permission" :
			     "counted for each apart");
}

static void describe(struct buffer *out)
{
	explain_line(out, 1, "models", "family 15 (NetBurst)");
	explain_line(out, 1, "config", "the ESCR in bits 32-62, the CCCR in bits 0-31");
	explain_line(out, 1, "dropped bits", "0x%jx", (uintmax_t)~KEPT_BITS);
	explain_line(out, 1, "names", "EVENT[:MASK]...[:METRIC][:FIELD[=VALUE]]...");
	buffer_printf(out, "\nFields\n");
	array_for_each(field, fields)
		explain_line(out, 1, field->name, "config:%u-%u, %s", field->shift,
			     field->shift + field->width - 1, field->meaning);
	buffer_printf(out, "\nEvents and their masks\n");
	array_for_each(event, p4_events) {
		__cleanup_buffer struct buffer names = {};

		buffer_printf(out, "  %2td %-28s %s%s\n", event - p4_events, event->name,
			      mask_names(event, valid_mask(event), &names),
			      event->shared ? " (shared between hyper-threads)" : "");
	}
	buffer_printf(out, "\nMetrics\n");
	for (int i = 0; i < P4_NR_METRICS; i++)
		buffer_printf(out, "  %2d %s\n", i, p4_metrics[i]);
}

const struct pmu_model p4_model = {
	.names = { "p4", "pentium4", "pentium-4", "netburst" },
	.title = "Pentium 4",
	.pfm_name = "netburst_p",
	.formats = formats,
	.generic_events = generic_events,
	.recognise = recognise,
	.encode = encode,
	.check = check,
	.explain = explain,
	.describe = describe,
};
