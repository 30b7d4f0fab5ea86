/* Which samples the user wants to see. All zeros passes everything. */
#pragma once

#include "lib/data/recording.h"
#include "lib/session/symbol_pattern.h"
#include "lib/symbol/machine.h"

struct name_list {
	VECTOR(char *);
};

struct symbol_patterns {
	VECTOR(struct symbol_pattern);
};

/* Both ends belong to a range. */
struct filter_range {
	u64 first;
	u64 last;
};

static inline bool range_holds(struct filter_range range, u64 value)
{
	return value >= range.first && value <= range.last;
}

struct range_list {
	VECTOR(struct filter_range);
};

/* In nanoseconds. An end that is relative counts from the recording's first sample. */
struct time_span {
	struct filter_range range;
	bool first_is_relative;
	bool last_is_relative;
};

struct span_list {
	VECTOR(struct time_span);
};

/* A sample must match some entry of each list that has any. */
struct filter {
	struct name_list comms;
	struct name_list dsos;
	struct symbol_patterns symbols;
	struct range_list pids;
	struct range_list tids;
	struct range_list cpus;
	struct span_list times;
	struct range_list time_shares; /* in billionths of the recording's duration */
	bool only_named;	       /* in functions that have a symbol */
	struct filter_range elapsed;   /* since the first sample; no limit if its last is 0 */
};

void filter_deinit(struct filter *filter);

/* These add what a comma-separated @text names. */
__must_check struct error *name_list_parse(struct name_list *list, const char *text);
__must_check struct error *symbol_patterns_parse(struct symbol_patterns *list, const char *text);
__must_check struct error *range_list_parse(struct range_list *list, const char *text);

/* A name may have a bare comma, so those lists also get all of @text. This tells that entry. */
bool name_is_list(const char *name);

/* Adds perf's "START,STOP" in seconds, or its "10%/2" and "0%-10%"; or "+START,+STOP". */
__must_check struct error *filter_parse_time(struct filter *filter, const char *text);

bool filter_is_empty(const struct filter *filter);

/* Fails if @filter asks about something that the samples do not have. */
__must_check struct error *filter_check(const struct filter *filter,
					const struct recording *recording);

/* Appends the filter's times, and its shares of @span, to @times. */
__must_check struct error *filter_resolve_times(const struct filter *filter,
						struct filter_range span, struct span_list *times);

/* For times that select no sample, of a recording that has some in @span. */
void filter_advise_on_times(const struct filter *filter, struct filter_range span,
			    struct buffer *out);

/* A sample passes if all three say so. Its time and CPU make up the span. */
bool filter_passes_span(const struct filter *filter, const struct span_list *times, u64 first_time,
			const struct sample *sample);
bool filter_passes_thread(const struct filter *filter, const struct thread_view *thread);
bool filter_passes_location(const struct filter *filter, const struct location *location);
