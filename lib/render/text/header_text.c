#include "lib/render/text/header_text.h"

#include <inttypes.h>
#include <time.h>

#include "lib/analysis/code/fp_control.h"
#include "lib/base/number.h"
#include "lib/base/text.h"

static void print_text(struct buffer *out, const char *name, const char *text)
{
	if (!text)
		return;
	buffer_printf(out, "# %s : ", name);
	buffer_add_printable(out, text);
	buffer_add_char(out, '\n');
}

static void print_number(struct buffer *out, const char *name, u64 number, const char *unit)
{
	if (number)
		buffer_printf(out, "# %s : %" PRIu64 "%s\n", name, number, unit);
}

static void print_time(struct buffer *out, const char *name, u64 time, const char *unit)
{
	buffer_printf(out, "# %s : ", name);
	buffer_add_fixed(out, time / NSEC_PER_USEC, *unit ? 3 : 6, 0);
	buffer_printf(out, "%s\n", unit);
}

static void print_event(struct buffer *out, const struct recorded_event *event)
{
	static const char *const fields[] = {
		"IP",
		"TID",
		"TIME",
		"ADDR",
		"READ",
		"CALLCHAIN",
		"ID",
		"CPU",
		"PERIOD",
		"STREAM_ID",
		"RAW",
		"BRANCH_STACK",
		"REGS_USER",
		"STACK_USER",
		"WEIGHT",
		"DATA_SRC",
		"IDENTIFIER",
		"TRANSACTION",
		"REGS_INTR",
		"PHYS_ADDR",
		"AUX",
		"CGROUP",
		"DATA_PAGE_SIZE",
		"CODE_PAGE_SIZE",
		"WEIGHT_STRUCT",
	};
	const struct perf_event_attr *attr = &event->attr.perf;
	const char *separator = ", sample_type = ";

	buffer_add_string(out, "# event : name = ");
	buffer_add_printable(out, event->name);
	buffer_printf(out, ", type = %u, config = %#llx, %s = %llu", attr->type, attr->config,
		      attr->freq ? "sample_freq" : "sample_period", attr->sample_period);
	for_each_bit(bit, attr->sample_type & low_bits(ARRAY_SIZE(fields))) {
		buffer_printf(out, "%s%s", separator, fields[bit]);
		separator = "|";
	}
	if (attr->precise_ip)
		buffer_printf(out, ", precise_ip = %u", (unsigned int)attr->precise_ip);
	buffer_add_char(out, '\n');
}

static void print_totals(struct buffer *out, const struct recording *recording)
{
	const struct recording_totals *totals = &recording->totals;
	u64 first = totals->last_time ? totals->first_time : recording->first_sample_time;
	u64 last = totals->last_time ?: recording->last_sample_time;

	for_each_bit(path, totals->capture_paths)
		print_text(out, "captured by", capture_path_name(path));
	print_number(out, "timer rate reached", totals->timer_rate, " Hz");
	if (!last || last < first)
		return;
	print_time(out, "time of first sample", first, "");
	print_time(out, "time of last sample", last, "");
	print_time(out, "sample duration", last - first, " ms");
}

static void print_forced_mode(struct buffer *out, const struct recording *recording)
{
	const struct arch *arch = arch_by_name(recording->arch_name);

	if (!recording->fp_setup.forced_mode || !arch->insns)
		return;
	buffer_add_string(out, "# forced fp mode : ");
	fp_mode_format(arch, recording->fp_setup.forced_mode, out);
	buffer_add_char(out, '\n');
}

void header_print(struct buffer *out, const struct recording *recording)
{
	time_t modified = recording->modified;
	struct tm local;
	char date[64];

	buffer_add_string(out, "# ========\n");
	print_text(out, "file", recording->name);
	if (modified && localtime_r(&modified, &local) &&
	    strftime(date, sizeof(date), "%c", &local))
		print_text(out, "captured on", date);
	print_number(out, "xperf format version", recording->format_version, "");
	print_number(out, "data offset", recording->data_offset, "");
	print_number(out, "data size", recording->data_size, "");
	print_text(out, "hostname", recording->hostname);
	if (recording->rank >= 0)
		buffer_printf(out, "# rank : %d\n", recording->rank);
	print_text(out, "os release", recording->os_release);
	print_text(out, "perf version", recording->tool_version);
	print_text(out, "arch", recording->arch_name);
	print_number(out, "nrcpus online", recording->nr_cpus_online, "");
	print_number(out, "nrcpus avail", recording->nr_cpus_available, "");
	print_text(out, "cpudesc", recording->cpu_description);
	print_text(out, "cpuid", recording->cpu_id);
	print_text(out, "cpu flags", recording->cpu_flags);
	print_number(out, "total memory", recording->total_memory, " kB");
	print_text(out, "cmdline", recording->command_line);
	print_forced_mode(out, recording);
	vector_for_each(event, &recording->events)
		print_event(out, event);
	if (recording->compressed)
		buffer_printf(out, "# compressed : Zstd, level = %u\n",
			      recording->compression_level);
	print_totals(out, recording);
	buffer_add_string(out, "# ========\n#\n");
}
