/*
 * From the samples of one session to its findings. Give each worker a
 * diagnosis, merge them into an empty one, and conclude. All zeros is an empty one.
 */
#pragma once

#include "lib/analysis/findings/fp_mode.h"
#include "lib/analysis/findings/symptom.h"
#include "lib/session/session.h"

/* The user-mode samples of one event at one location. */
struct spot {
	const struct location *location;
	u64 samples;
	u64 with_state; /* MXCSR or vectors */
	u64 with_vectors;
	u64 with_code;
};

/* Samples with no state and no code of their own all look alike, so one is judged for all. */
struct plain_spot {
	const struct location *location;
	u64 first_time;
	u64 samples;
	s32 tid; /* of the first */
	u16 misc;
};

/* Each worker that saw a location adds a spot for it. */
struct plain_spots {
	VECTOR(struct plain_spot);
	VECTOR(u64)
	counts; /* by location id, to stay in the cache; merging moves them to the spots */
};

enum {
	NR_PLAIN_EVENTS = 4, /* the samples of later events are judged one by one */
	TRAP_MAX_CALLERS = 4,
};

/* The samples of one event at one location that show one symptom. */
struct tally {
	const struct location *location;
	u64 samples;
	u64 with_ftz;
	u64 with_daz;
	u32 trap_flags;
	const struct location *callers[TRAP_MAX_CALLERS]; /* of the first trap */
	struct evidence first;
};

/* Keys are made by diagnosis_key(). */
DEFINE_INTEGER_MAP(spot_map, struct spot);
DEFINE_INTEGER_MAP(tally_map, struct tally *);

static inline u64 diagnosis_key(const struct location *location, u32 event, unsigned int symptom)
{
	return (u64)location->id << 32 | event << 4 | symptom;
}

static inline u32 diagnosis_key_event(u64 key)
{
	return (u32)key >> 4;
}

static inline unsigned int diagnosis_key_symptom(u64 key)
{
	return key & 0xf;
}

_Static_assert(NR_SYMPTOMS <= 16, "a key has four bits for the symptom");

struct diagnosis {
	const struct arch *arch;
	struct cpu_widths cpu;
	struct insn_window_cache windows;
	struct spot_map spots;
	struct plain_spots plain[NR_PLAIN_EVENTS];
	struct tally_map tallies;
	struct fp_modes fp_modes;
};

void diagnosis_deinit(struct diagnosis *diagnosis);

/*
 * Takes any sample of @recording. @ret_kinds gets a bit for each kind that this
 * one sample shows; see findings_at() for those that became findings. Pass NULL
 * if possible: that spares decoding most of a plain profile.
 */
__must_check struct error *diagnosis_add(struct diagnosis *diagnosis,
					 const struct recording *recording,
					 const struct session_sample *sample, u32 *ret_kinds);

/* @from still needs its diagnosis_deinit(). */
__must_check struct error *diagnosis_merge(struct diagnosis *into, struct diagnosis *from);

/* Call once, after the last merge. *@ret needs findings_deinit() even if this fails. */
__must_check struct error *diagnosis_conclude(struct diagnosis *diagnosis, struct session *session,
					      struct findings *ret);

/* For diagnosis_conclude(), which picks the plain spots that are worth decoding. */
__must_check struct error *diagnosis_judge_plain(struct diagnosis *diagnosis, u32 event,
						 const struct plain_spot *spot);
