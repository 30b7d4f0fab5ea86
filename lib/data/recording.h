/*
 * What a perf.data says about itself. All of it is known once the file is open
 * and stays as it is, except for the totals. A string that the file lacks is
 * NULL; all of them are untrusted text.
 */
#pragma once

#include "lib/base/number.h"
#include "lib/base/vector.h"
#include "lib/perf/cpu_costs.h"
#include "lib/perf/reg_set.h"
#include "lib/perf/sample.h"

struct recorded_event {
	struct event_attr attr;
	char *name; /* never NULL */
	u32 nr_ids;
	u32 index; /* among the recording's events */

	/* Offsets in its records, or 0. */
	u8 tid_at;
	u8 time_at;
	u8 time_from_end; /* in those that are not samples */

	/* Totals, before any filter. */
	u64 samples;
	u64 period;
	u64 vector_samples;

	/* The same within the times and CPUs that the user chose. */
	u64 span_samples;
	u64 span_period;
	u64 span_vector_samples;
	u64 span_user_samples;
	u64 span_user_period;
};

/* Of all the samples in the span; see event_attr_amount(). */
static inline u64 recorded_event_amount(const struct recorded_event *event)
{
	return event_attr_amount(&event->attr, event->span_samples, event->span_period);
}

/* Of @samples average samples in user mode, if there are any. */
static inline u64 recorded_event_user_amount(const struct recorded_event *event, u64 samples)
{
	return event_attr_amount(&event->attr, samples,
				 (unsigned __int128)samples * event->span_user_period /
					 (event->span_user_samples ?: 1));
}

/* Complete when the last record has been read. */
struct recording_totals {
	u64 samples;
	u64 vector_samples;
	u64 first_time; /* of samples */
	u64 last_time;
	u64 lost;	   /* samples that a full ring or the PMU dropped */
	u64 lost_states;   /* vector states that were dropped; their samples remain */
	u32 capture_paths; /* a bit for each enum capture_path that was used */
	u32 timer_rate;	   /* as in struct note_end */
	bool cut_off;	   /* the file ends early, or is damaged */
	struct note_gaps gaps;
};

/* Header features as the file has them, by their number. An absent one is empty. */
struct feature_set {
	struct buffer items[FEATURE_LAST_KNOWN + 1];
};

void feature_set_deinit(struct feature_set *features);

struct recording {
	char *name; /* the path, or "standard input" */
	VECTOR(struct recorded_event) events;

	char *hostname;
	char *os_release;
	char *tool_version;
	char *arch_name; /* as uname -m prints it */
	char *cpu_description;
	char *cpu_id;
	char *command_line;
	u32 nr_cpus_online;
	u32 nr_cpus_available;
	u64 total_memory;      /* in kB */
	u64 first_sample_time; /* as perf noted them, or 0 */
	u64 last_sample_time;
	struct buffer build_ids;     /* struct build_id_record, each of a size that fits */
	struct feature_set features; /* those that xperf reads */

	u64 data_offset; /* in the file layout */
	u64 data_size;
	u64 modified; /* seconds since the epoch; 0 for a pipe */
	bool compressed;
	u32 compression_level;
	u32 ring_size; /* of each of the recorder's buffers, if it compressed */

	/* From xperf's notes. */
	u32 format_version; /* 0: xperf did not write it */
	enum capture_path capture;
	char *cpu_flags; /* as in /proc/cpuinfo */
	struct cpu_costs costs;
	struct note_fp_setup fp_setup;
	bool has_shown_regs;
	struct reg_set shown_intr_regs; /* what the user named; samples may hold more */
	struct reg_set shown_user_regs;
	s32 rank; /* in an MPI job, or -1 */

	struct recording_totals totals;
};

void recording_deinit(struct recording *recording);

/* From its first sample to its last. */
static inline u64 recording_duration(const struct recording *recording)
{
	return recording->totals.last_time - recording->totals.first_time;
}

/* In either block, with the floating-point control. It counts if ->has_shown_regs. */
static inline struct reg_set recording_shown_regs(const struct recording *recording)
{
	struct reg_set shown = recording->shown_intr_regs;

	reg_set_add(&shown, &recording->shown_user_regs);
	shown.fp_control = true;
	return shown;
}

/* Whether some event has all of these PERF_SAMPLE_ bits. */
bool recording_samples(const struct recording *recording, u64 sample_type);

/* The share of @event that so many of its samples in user mode stand for. */
static inline double recording_user_percent(const struct recording *recording, u32 event,
					    u64 samples)
{
	const struct recorded_event *recorded = &recording->events.items[event];

	return percent_of(recorded_event_user_amount(recorded, samples),
			  recorded_event_amount(recorded));
}
