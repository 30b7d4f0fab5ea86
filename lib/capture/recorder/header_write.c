#include "lib/capture/recorder/header_write.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "arch/host.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/proc.h"
#include "lib/capture/recorder/calibrate.h"
#include "lib/data/record_write.h"
#include "lib/data/writer.h"
#include "lib/event/tracefs.h"

enum {
	/* A longer command line is cut, so that it fits a record. */
	CMDLINE_MAX = 60000,
	COMPRESSION_ZSTD = 1,
	EVENT_UPDATE_NAME = 2,
};

static size_t feature_begin(struct buffer *out, enum feature feature)
{
	size_t start = record_begin(out, RECORD_FEATURE, 0);

	buffer_add_u64(out, feature);
	return start;
}

static void add_feature(struct buffer *out, enum feature feature, const void *payload, size_t size)
{
	size_t start = feature_begin(out, feature);

	buffer_add(out, payload, size);
	record_end(out, start);
}

static void add_string(struct buffer *out, const char *string)
{
	size_t length = strlen(string), padded = ALIGN(length + 1, 4);

	buffer_add_u32(out, padded);
	buffer_add(out, string, length);
	buffer_add_repeated(out, 0, padded - length);
}

static void add_string_feature(struct buffer *out, enum feature feature, const char *string)
{
	size_t start = feature_begin(out, feature);

	add_string(out, string);
	record_end(out, start);
}

static void add_attr(struct buffer *out, const struct event_attr *attr, u32 size)
{
	struct event_attr sized = *attr;

	sized.perf.size = size;
	buffer_add(out, &sized, size);
}

static void add_attr_records(struct buffer *out, const struct event_list *events)
{
	for (size_t i = 0; i < events->nr; i++) {
		const struct event_attr *attr = &events->items[i].attr;
		size_t start = record_begin(out, RECORD_ATTR, 0);

		add_attr(out, attr, event_attr_size(attr));
		buffer_add_u64(out, file_event_id(i));
		record_end(out, start);
	}
}

static void add_event_names(struct buffer *out, const struct event_list *events)
{
	for (size_t i = 0; i < events->nr; i++) {
		const char *name = events->items[i].name;
		size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);

		buffer_add_u64(out, EVENT_UPDATE_NAME);
		buffer_add_u64(out, file_event_id(i));
		buffer_add(out, name, strlen(name) + 1);
		record_end(out, start);
	}
}

/* This repeats the attrs and names for perf's --header, so it is left out when it cannot fit. */
static void add_event_descriptions(struct buffer *out, const struct event_list *events)
{
	size_t start = feature_begin(out, FEATURE_EVENT_DESC);

	buffer_add_u32(out, events->nr);
	buffer_add_u32(out, ATTR_SIZE_PLAIN);
	for (size_t i = 0; i < events->nr; i++) {
		add_attr(out, &events->items[i].attr, ATTR_SIZE_PLAIN);
		buffer_add_u32(out, 1);
		add_string(out, events->items[i].name);
		buffer_add_u64(out, file_event_id(i));
	}
	record_end(out, start);
	if (out->size - start > UINT16_MAX)
		out->size = start;
}

static void add_command_line(struct buffer *out, char *const *argv)
{
	size_t start = feature_begin(out, FEATURE_CMDLINE), size = 0;
	u32 count = 0;

	while (argv[count] && (size += strlen(argv[count]) + 8) < CMDLINE_MAX)
		count++;
	buffer_add_u32(out, count);
	for (u32 i = 0; i < count; i++)
		add_string(out, argv[i]);
	record_end(out, start);
}

static void add_host(struct buffer *out)
{
	const u32 cpus[] = { get_nprocs_conf(), get_nprocs() };
	const u64 memory_kb = get_phys_pages() * (getpagesize() / 1024);
	struct utsname host;

	uname(&host);
	add_string_feature(out, FEATURE_HOSTNAME, host.nodename);
	add_string_feature(out, FEATURE_OSRELEASE, host.release);
	add_string_feature(out, FEATURE_VERSION, "xperf " XPERF_VERSION);
	add_string_feature(out, FEATURE_ARCH, host.machine);
	add_feature(out, FEATURE_NRCPUS, cpus, sizeof(cpus));
	add_feature(out, FEATURE_TOTAL_MEM, &memory_kb, sizeof(memory_kb));
}

static void add_cpu_features(struct buffer *out, const char *cpuinfo)
{
	__cleanup_buffer struct buffer id = {}, description = {};

	proc_field_copy(cpuinfo, host_system.cpu_name_key, &description);
	add_string_feature(out, FEATURE_CPUDESC, buffer_string(&description));
	array_for_each(key, host_system.cpu_id_keys) {
		if (key != host_system.cpu_id_keys)
			buffer_add_char(&id, ',');
		proc_field_copy(cpuinfo, *key, &id);
	}
	add_string_feature(out, FEATURE_CPUID, buffer_string(&id));
}

static void add_compression(struct buffer *out, int level)
{
	const u32 version = 0, unknown_ratio = 0;
	const u32 fields[] = { version, COMPRESSION_ZSTD, level, unknown_ratio,
			       ALIGN(WRITER_CHUNK_SIZE, 4096) };

	add_feature(out, FEATURE_COMPRESSED, fields, sizeof(fields));
}

static struct note_reg_set note_reg_set(const struct reg_set *set)
{
	return (struct note_reg_set){
		.gprs = set->gprs,
		.vectors = { set->vectors[0], set->vectors[1], set->vectors[2] },
		.preds = set->preds,
		.fp_control = set->fp_control,
	};
}

static void add_notes(struct buffer *out, const struct header_facts *facts, const char *cpuinfo)
{
	const struct plan *plan = facts->plan;
	const struct note_reg_set shown[] = { note_reg_set(&plan->intr_regs),
					      note_reg_set(&plan->user_regs) };
	const struct note_fp_setup fp_setup = { facts->traps, plan->forced_fp_mode };
	const u32 version = XPERF_FORMAT_VERSION, path = plan->path;
	const struct cpu_costs costs = calibrate(cpuinfo);
	__cleanup_buffer struct buffer flags = {};

	record_add_note(out, NOTE_VERSION, &version, sizeof(version), NULL);
	record_add_note(out, NOTE_CAPTURE, &path, sizeof(path), NULL);
	record_add_note(out, NOTE_SHOWN_REGS, shown, sizeof(shown), NULL);
	if (proc_field_copy(cpuinfo, host_system.cpu_flags_key, &flags))
		record_add_note(out, NOTE_CPU_FLAGS, NULL, 0, buffer_string(&flags));
	if (costs.cycle_picoseconds)
		record_add_note(out, NOTE_CPU_COSTS, &costs, sizeof(costs), NULL);
	if (fp_setup.traps || fp_setup.forced_mode)
		record_add_note(out, NOTE_FP_SETUP, &fp_setup, sizeof(fp_setup), NULL);
	if (facts->rank >= 0)
		record_add_note(out, NOTE_RANK, &facts->rank, sizeof(facts->rank), NULL);
}

/* The data follows its record, and may be longer than one. */
static struct error *add_tracing_data(struct buffer *out, const struct event_list *events)
{
	__cleanup_buffer struct buffer data = {};
	size_t start;

	TRY(tracefs_describe(events, &data));
	if (!data.size)
		return NULL;
	record_pad(&data, 0);
	start = record_begin(out, RECORD_TRACING_DATA, 0);
	buffer_add_u32(out, data.size);
	record_end(out, start);
	buffer_add(out, data.data, data.size);
	return buffer_error(&data);
}

struct error *header_write(const struct header_facts *facts, struct buffer *out)
{
	__cleanup_buffer struct buffer cpuinfo = {};

	log_error(LOG_LEVEL_WARNING, file_read(&cpuinfo, "/proc/cpuinfo"));
	buffer_add_string(out, PERF_MAGIC);
	buffer_add_u64(out, sizeof(struct pipe_header));
	add_attr_records(out, facts->events);
	add_host(out);
	add_cpu_features(out, buffer_string(&cpuinfo));
	add_command_line(out, facts->argv);
	add_event_descriptions(out, facts->events);
	if (facts->compression_level)
		add_compression(out, facts->compression_level);
	add_event_names(out, facts->events);
	TRY(add_tracing_data(out, facts->events));
	add_notes(out, facts, buffer_string(&cpuinfo));
	return buffer_error(out);
}
