/*
 * From the samples of one session to its findings. Give each worker a collector,
 * merge them into an empty one, and conclude. All zeros is an empty one.
 */
#pragma once

#include "lib/analysis/findings/detect.h"
#include "lib/analysis/findings/python_shares.h"
#include "lib/analysis/loops/witness.h"
#include "lib/session/session.h"

/* Samples in user mode, by what they offer to be judged by. */
struct sample_counts {
	u64 samples;
	u64 with_state; /* either of the next two */
	u64 with_vectors;
	u64 with_fp_control;
	u64 with_code;
	u64 lacking_memory;
	u64 in_fpu;
	u64 with_fpu_state;
	u64 on_tiles;
	u64 near_unknown; /* instructions */
	u64 unknown_isas; /* a bit for the extension of each of those */
};

void sample_counts_add(struct sample_counts *sum, const struct sample_counts *more);
void detection_sum_add(struct detection_sum *sum, const struct detection_sum *more);

/* What the samples of one site show of one kind. */
struct tally {
	struct tally *next;
	enum finding_kind kind;
	struct detection_sum sum;
	/* If some sample showed it. */
	struct first_sample began;
	struct evidence first;
};

/* The samples of one event at one location. */
struct sample_site {
	const struct location *location;
	u32 event;
	struct first_sample first;
	struct sample_counts counts;
	struct tally *tallies;
};

DEFINE_INTEGER_MAP(site_numbers, u32);

struct collector {
	const struct arch *arch;
	struct disassembler *disassembler;
	struct cpu_widths cpu;
	u64 kinds_of_speed;
	struct insn_window_cache windows;
	VECTOR(struct sample_site) sites;
	/* Their numbers, from 1. Most locations see one event, and hashing it is slower. */
	VECTOR(u32) first_sites; /* by location id */
	struct site_numbers other_sites;
	struct witnesses witnesses;
	struct python_sites python;
	void *trackers[NR_FINDING_KINDS]; /* their states, once they have had a sample */
};

void collector_deinit(struct collector *collector);

/* Takes any sample of @recording. @ret may be NULL. */
__must_check struct error *collector_add(struct collector *collector,
					 struct disassembler *disassembler,
					 const struct recording *recording,
					 const struct session_sample *at, struct symptoms *ret);

/* The kinds that a sample shows, and those of speed, which any may count towards. */
static inline u64 collector_suspected_kinds(const struct collector *collector,
					    const struct symptoms *symptoms)
{
	return symptoms->kinds | collector->kinds_of_speed;
}

void collector_prefetch(const struct collector *collector, const struct location *location);

/* @from still needs its collector_deinit(). */
__must_check struct error *collector_merge(struct collector *into, struct collector *from);

/* NULL if there is none. */
struct sample_site *collector_find_site(const struct collector *collector,
					const struct location *location, u32 event);
