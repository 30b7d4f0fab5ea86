#include "lib/capture/recorder/header_write.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "arch/host.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/proc.h"
#include "lib/capture/recorder/calibrate.h"
#include "lib/capture/recorder/file_clock.h"
#include "lib/data/record_write.h"
#include "lib/event/tracefs.h"

enum {
	/* A longer command line is cut, so that it fits a record. */
	CMDLINE_MAX = 60000,
	CLOCK_DATA_VERSION = 1,
};

static void add_command_line(struct buffer *out, char *const *argv)
{
	size_t size = 0;
	u32 count = 0;

	while (argv[count] && (size += strlen(argv[count]) + 12) < CMDLINE_MAX)
		count++;
	buffer_add_u32(out, count);
	for (u32 i = 0; i < count; i++)
		feature_add_string(out, argv[i]);
}

static void add_host(struct buffer *features)
{
	struct utsname host;

	uname(&host);
	feature_add_string(&features[FEATURE_HOSTNAME], host.nodename);
	feature_add_string(&features[FEATURE_OSRELEASE], host.release);
	feature_add_string(&features[FEATURE_VERSION], "xperf " XPERF_VERSION);
	feature_add_string(&features[FEATURE_ARCH], host.machine);
	buffer_add_u32(&features[FEATURE_NRCPUS], get_nprocs_conf());
	buffer_add_u32(&features[FEATURE_NRCPUS], get_nprocs());
	buffer_add_u64(&features[FEATURE_TOTAL_MEM], get_phys_pages() * (getpagesize() / 1024));
}

static void add_cpu(struct buffer *features, const char *cpuinfo)
{
	__cleanup_buffer struct buffer id = {}, description = {};

	proc_field_copy(cpuinfo, host_system.cpu_name_key, &description);
	feature_add_string(&features[FEATURE_CPUDESC], buffer_string(&description));
	array_for_each(key, host_system.cpu_id_keys) {
		if (key != host_system.cpu_id_keys)
			buffer_add_char(&id, ',');
		proc_field_copy(cpuinfo, *key, &id);
	}
	feature_add_string(&features[FEATURE_CPUID], buffer_string(&id));
}

/* From these, readers get the time of day of a sample. */
static void add_clock(struct buffer *features, clockid_t clock)
{
	struct timespec resolution = {};

	clock_getres(clock, &resolution);
	buffer_add_u64(&features[FEATURE_CLOCKID], nanoseconds_of(resolution));
	buffer_add_u32(&features[FEATURE_CLOCK_DATA], CLOCK_DATA_VERSION);
	buffer_add_u32(&features[FEATURE_CLOCK_DATA], clock);
	buffer_add_u64(&features[FEATURE_CLOCK_DATA], clock_read(CLOCK_REALTIME));
	buffer_add_u64(&features[FEATURE_CLOCK_DATA], clock_read(clock));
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
	const u32 path = plan->path;
	const u64 lead = file_clock_lead(facts->clock);
	const struct cpu_costs costs = calibrate(cpuinfo);
	__cleanup_buffer struct buffer flags = {};

	record_add_note(out, NOTE_CAPTURE, &path, sizeof(path), NULL);
	record_add_note(out, NOTE_SHOWN_REGS, shown, sizeof(shown), NULL);
	if (proc_field_copy(cpuinfo, host_system.cpu_flags_key, &flags))
		record_add_note(out, NOTE_CPU_FLAGS, NULL, 0, buffer_string(&flags));
	if (costs.cycle_picoseconds)
		record_add_note(out, NOTE_CPU_COSTS, &costs, sizeof(costs), NULL);
	if (fp_setup.traps || fp_setup.forced_mode)
		record_add_note(out, NOTE_FP_SETUP, &fp_setup, sizeof(fp_setup), NULL);
	if (facts->clock != CLOCK_MONOTONIC)
		record_add_note(out, NOTE_CLOCK_LEAD, &lead, sizeof(lead), NULL);
	if (facts->rank >= 0)
		record_add_note(out, NOTE_RANK, &facts->rank, sizeof(facts->rank), NULL);
}

struct error *header_write(const struct header_facts *facts, struct feature_set *features,
			   struct buffer *notes)
{
	__cleanup_buffer struct buffer cpuinfo = {};

	log_error(LOG_LEVEL_WARNING, file_read(&cpuinfo, "/proc/cpuinfo"));
	add_host(features->items);
	add_cpu(features->items, buffer_string(&cpuinfo));
	add_command_line(&features->items[FEATURE_CMDLINE], facts->argv);
	add_clock(features->items, facts->clock);
	add_notes(notes, facts, buffer_string(&cpuinfo));
	return tracefs_describe(&facts->plan->events, &features->items[FEATURE_TRACING_DATA]);
}
