/*
 * lib/analysis/profile: samples, counted by where and in which thread they were taken. Every view
 * of report and diff is made from this. It grows with the distinct addresses and stacks, and
 * numbers things in the order of the recordings, whatever the number of workers.
 */
#pragma once

#include "lib/analysis/annotate/hot_listings.h"
#include "lib/analysis/findings/finding.h"
#include "lib/analysis/profile/census.h"
#include "lib/analysis/profile/timeline.h"
#include "lib/analysis/profile/weight.h"
#include "lib/base/intern.h"
#include "lib/data/gaps.h"
#include "lib/session/session.h"

/* What to tell samples apart by, besides the event, the thread's name and the address. */
enum profile_detail {
	DETAIL_PROCESS = 1 << 0,
	DETAIL_THREAD = 1 << 1,
	DETAIL_CPU = 1 << 2,
	DETAIL_STACK = 1 << 3,
	DETAIL_INLINES = 1 << 4, /* in stacks */
	DETAIL_INSN = 1 << 5,
	DETAIL_LINE = 1 << 6,
	DETAIL_KINDS = 1 << 7, /* needs DETAIL_FINDINGS */
	DETAIL_INPUT = 1 << 8,
	DETAIL_PYTHON = 1 << 14, /* lines */
	DETAIL_WOVEN = 1 << 15,	 /* with DETAIL_STACK, each also with its Python frames */
	DETAIL_TIME = 1 << 16,

	/* What else to collect. */
	DETAIL_FLOW = 1 << 13, /* a struct place_flow for each place */
	DETAIL_FINDINGS = 1 << 9,
	DETAIL_TIMELINE = 1 << 10,
	DETAIL_LISTINGS = 1 << 11,
	DETAIL_CENSUS = 1 << 17,
	/* These two need DETAIL_TIMELINE, and DETAIL_FINDINGS or DETAIL_LISTINGS. */
	DETAIL_FINDING_MOMENTS = 1 << 20,
	DETAIL_EXPONENTS = 1 << 21,
	DETAIL_CALLERS =
		1 << 12, /* without DETAIL_STACK, those of unnamed functions all the same */
};

struct profile_input {
	struct session *session;
	const struct recording *recording;
};

/* The events of one name in all inputs. */
struct profile_event {
	const char *name;
	const struct event_attr *attr;
	bool has_stacks;
	struct weight all; /* what shares are taken of */
	u64 vector_samples;
	struct weight matched; /* what passed the filters */
	u64 cut_stacks[2];     /* matched samples whose native, or woven, stack is not whole */
	u64 unit; /* the amount of a sample in user mode, in the input where that is least; or 0 */
};

static inline u64 profile_event_amount(const struct profile_event *event, struct weight weight)
{
	return event_attr_amount(event->attr, weight.samples, weight.period);
}

/* For views that are drawn from counts: how many samples of the usual period @weight is worth. */
static inline u64 profile_event_count(const struct profile_event *event, struct weight weight)
{
	if (!event->unit || !weight.samples)
		return weight.samples;
	return (profile_event_amount(event, weight) + event->unit / 2) / event->unit ?: 1;
}

/* What the samples tell of a function that has no name. Each is 0 if they do not. */
struct function_hints {
	enum insn_isa isa;    /* the newest that was seen */
	enum lane_type lanes; /* the most frequent */
	u32 caller;	      /* the function with a name that is most often the nearest */
};

/* The same in all inputs. Each address that is in no known function is one of its own. */
struct function {
	const char *name; /* "0x..." without a symbol */
	u32 label;	  /* in profile->names: the name, or "[DSO]" for such an address */
	bool in_kernel;
	const struct dso *dso;
	const struct symbol *symbol; /* or NULL */
	struct function_hints hints;
};

/* An instruction, as part of its function or of one that is inlined there. */
struct place {
	const struct location *location; /* NULL in CUT_PLACE */
	const struct source_line *line;	 /* use place_line(), with DETAIL_LINE */
	u32 function;
	u64 findings; /* the kinds that were found in the function */
};

/* What the code around a place tells. */
struct place_flow {
	const struct source_line *loop_line; /* NULL if it is in no loop */
	u64 loop;			     /* the address of the innermost */
	const char *insn;		     /* the name of its instruction */
	const char *culprit; /* and of the one that a timer's sample there is likely for */
};

enum {
	/* Ends a stack that is not whole. */
	CUT_PLACE = 0
};

#define NO_STACK UINT32_MAX
/* In place of the depth of a frame. */
#define WHOLE_STACK UINT32_MAX

struct stack_places {
	size_t first; /* in profile->frames */
	u32 nr;
};

/* The two are the same without DETAIL_WOVEN, or without Python frames. */
struct stack_forms {
	struct stack_places native;
	struct stack_places woven;
};

/* Without padding, as it is hashed. A detail that was not asked for, or not recorded, is -1. */
struct sample_class {
	const char *comm;
	const char *process_comm;
	s32 pid;
	s32 tid;
	s32 cpu;
	u32 input; /* 0 without DETAIL_INPUT */
	u32 event;
	u32 place; /* of the IP, in the function that was not inlined */
	u32 stack; /* see profile_stack() */
	/* With DETAIL_INSN, as in struct work. */
	u8 width;
	u8 lanes;
	u8 isa;
	bool computes;
	u64 kinds; /* with DETAIL_KINDS: the kinds of finding that they show */
	u64 time;  /* with DETAIL_TIME: when their quantum starts */
	struct python_place python;
};

#define classes_equal(a, b) (!memcmp(&(a), &(b), sizeof(struct sample_class)))

#define class_hash(class) hash_bytes(&(class), sizeof(class))
DEFINE_HASH_MAP(entry_numbers, struct sample_class, u32, class_hash, classes_equal);

/* What the inputs are counted with, up to profile_finish(). */
struct profile_tables {
	VECTOR(u32) places;	      /* by location id; 0 if it has none yet */
	struct entry_numbers entries; /* from 1 */
	struct intern_table stacks;
	struct disassembler disassembler;
};

struct profile_entry {
	struct sample_class of;
	struct weight weight;
};

/* All zeros, with the members up to the first blank line set, is an empty profile. */
struct profile {
	unsigned int details;
	const char *only_event;		   /* leave the others out; or NULL */
	u64 max_stack;			   /* 0: no limit */
	const struct ignore_rules *ignore; /* or NULL */
	u64 time_quantum;		   /* in nanoseconds, with DETAIL_TIME */
	bool shows_woven;		   /* which form profile_stack() gives; it may change */

	VECTOR(struct profile_input) inputs;
	VECTOR(struct profile_event) events;
	VECTOR(struct profile_entry) entries;
	VECTOR(struct function) functions;
	VECTOR(struct place) places;
	VECTOR(struct place_flow) flows; /* by place */
	VECTOR(struct stack_forms) stacks;
	VECTOR(u32) frames;
	struct intern_table names;
	struct intern_table function_keys;
	struct profile_tables tables;

	struct findings findings; /* after profile_finish() */
	VECTOR(struct findings) input_findings;
	struct census census;
	struct timeline timeline;
	struct hot_listings listings;  /* of the main event */
	struct exponent_log exponents; /* a sample for each moment of the timeline */
};

void profile_deinit(struct profile *profile);

/*
 * Reads all of @session, which the profile owns from now on, also after a failure. All
 * sessions of a profile must have the same store.
 */
__must_check struct error *profile_add(struct profile *profile, struct session *session);

/* Call after the last input. Until then, places have no functions, and there are no stacks. */
__must_check struct error *profile_finish(struct profile *profile);

/* The first event with samples, or else the first. A profile has at least one. */
u32 profile_main_event(const struct profile *profile);

/* Events without samples are left out, but one is always shown. */
static inline bool profile_shows_event(const struct profile *profile, u32 event)
{
	return profile->events.items[event].all.samples || event == profile_main_event(profile);
}

/* Of all inputs. */
u64 profile_lost_samples(const struct profile *profile);
struct note_gaps profile_gaps(const struct profile *profile);

/* The places of @entry's stack, the innermost first; only its own if it has none. */
static inline const u32 *profile_stack(const struct profile *profile,
				       const struct profile_entry *entry, u32 *ret_nr)
{
	const struct stack_forms *forms;
	const struct stack_places *stack;

	if (entry->of.stack == NO_STACK) {
		*ret_nr = 1;
		return &entry->of.place;
	}
	forms = &profile->stacks.items[entry->of.stack];
	stack = profile->shows_woven ? &forms->woven : &forms->native;
	*ret_nr = stack->nr;
	return profile->frames.items + stack->first;
}

static inline const struct function *profile_function(const struct profile *profile, u32 place)
{
	return &profile->functions.items[profile->places.items[place].function];
}

static inline const struct recording *profile_recording(const struct profile *profile,
							const struct profile_entry *entry)
{
	return profile->inputs.items[entry->of.input].recording;
}

static inline const struct source_line *place_line(const struct place *place)
{
	return place->line ?: location_line(place->location);
}

static inline const char *profile_label(const struct profile *profile,
					const struct function *function)
{
	return interned_string(&profile->names, function->label);
}

static inline bool function_is_named(const struct function *function)
{
	return function->symbol && !function->symbol->is_unnamed;
}

static inline bool function_is_recovered(const struct function *function)
{
	return function->symbol && function->symbol->is_unnamed;
}

static inline bool function_is_inlined(const struct function *function)
{
	return function->symbol && function->symbol->inlined;
}

/* If not, WIDTH_NONE does not mean that there was no vector work. */
static inline bool profile_is_decoded(const struct profile *profile)
{
	vector_for_each(input, &profile->inputs) {
		if (!session_arch(input->session)->insns)
			return false;
	}
	return true;
}
