/* What a report's rows can be told apart by. A new column is one more entry in sort_key.c. */
#pragma once

#include "lib/analysis/profile/profile.h"

#define DEFAULT_TIME_QUANTUM (100 * NSEC_PER_MSEC)

/* Some samples, and one frame of their stack. */
struct cell_source {
	const struct profile *profile;
	const struct profile_entry *entry;
	u32 place;
	size_t max_name_size; /* see name_add_short() */
};

struct sort_key {
	const char *name; /* after -s, and in JSON */
	const char *alias;
	const char *heading;
	unsigned int details; /* enum profile_detail */
	bool of_place;	      /* depends on the place alone; else on the entry alone */

	/* Appends the cell, in printable text. */
	void (*format)(struct buffer *out, const struct cell_source *source);
	/* Appends bytes that are equal for equal rows. NULL if the cell will do. */
	void (*identify)(struct buffer *out, const struct cell_source *source);
	/* For JSON, where the key is a number; negative if it was not recorded. */
	s64 (*number)(const struct cell_source *source);
	size_t unsorted; /* so many bytes at the start of a cell do not count for its order */
};

enum sort_key_id {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_CPU,
	SORT_DSO,
	SORT_SYM,
	SORT_ADDRESS,
	SORT_SRCLINE,
	SORT_SRCFILE,
	SORT_WIDTH,
	SORT_LANES,
	SORT_ISA,
	SORT_INSN,
	SORT_LOOP,
	SORT_RANK,
	SORT_HOST,
	SORT_TIME,
	SORT_PYLINE,
	SORT_PYFUNC,
	SORT_PYFILE,
	SORT_PYLEAF,
	NR_SORT_KEYS
};

extern const struct sort_key sort_keys[NR_SORT_KEYS];

/* "lane-type", "Lane_Type" and "lanetype" are one name. */
bool text_names_key(const char *typed, const char *name);

/* The error lists the keys, and after them @others. */
__must_check struct error *sort_key_find(const char *name, const char *others,
					 const struct sort_key **ret);

/* Appends bytes that are equal where the key is. */
static inline void sort_key_identify(struct buffer *out, const struct sort_key *key,
				     const struct cell_source *source)
{
	(key->identify ?: key->format)(out, source);
	buffer_add_char(out, '\0');
}

/* The keys of a report, from the left. All zeros has none. */
struct sort_order {
	const struct sort_key *keys[NR_SORT_KEYS];
	size_t nr;
};

#define sort_order_for_each(key, order)                                                            \
	for (const struct sort_key *const *key = (order)->keys; key < (order)->keys + (order)->nr; \
	     key++)

/* These append a key, or those of a comma-separated list; but none twice. */
void sort_order_add(struct sort_order *order, const struct sort_key *key);
__must_check struct error *sort_order_parse(struct sort_order *order, const char *text);

/* What a profile needs for it. */
static inline unsigned int sort_order_details(const struct sort_order *order)
{
	unsigned int details = 0;

	sort_order_for_each(key, order)
		details |= (*key)->details;
	return details;
}

bool sort_order_has(const struct sort_order *order, enum sort_key_id id);
