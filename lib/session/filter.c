#include "lib/session/filter.h"

#include <ctype.h>
#include <math.h>

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/symbol/display_name.h"

#define WHOLE_SHARE NSEC_PER_SEC

static void name_list_deinit(struct name_list *list)
{
	vector_for_each(name, list)
		free(*name);
	vector_deinit(list);
}

void filter_deinit(struct filter *filter)
{
	name_list_deinit(&filter->comms);
	name_list_deinit(&filter->dsos);
	vector_for_each(pattern, &filter->symbols)
		symbol_pattern_deinit(pattern);
	vector_deinit(&filter->symbols);
	vector_deinit(&filter->pids);
	vector_deinit(&filter->tids);
	vector_deinit(&filter->cpus);
	vector_deinit(&filter->times);
	vector_deinit(&filter->time_shares);
}

/* Names are compared in the form in which they are shown. */
static struct error *add_name(struct name_list *list, const char *text, size_t size)
{
	__cleanup_free char *typed = strndup(text, size);
	__cleanup_buffer struct buffer name = {};

	if (!typed)
		return &error_no_memory;
	buffer_add_printable(&name, text_trim(typed));
	if (!*buffer_string(&name))
		return buffer_error(&name);
	TRY(vector_append(list, name.data));
	name = (struct buffer){};
	return NULL;
}

/* Ends at a comma, unless that is between brackets, as in "dot<float, 8>". */
static size_t name_length(const char *text)
{
	size_t length = 0;
	int depth = 0;

	while (text[length] && (text[length] != ',' || depth > 0)) {
		size_t token =
			length && text[length - 1] == ':' ? name_operator_length(text + length) : 0;

		depth += token ? 0 : !!strchr("<(", text[length]) - !!strchr(">)", text[length]);
		length += token ?: 1;
	}
	return depth ? strcspn(text, ",") : length;
}

struct error *name_list_parse(struct name_list *list, const char *text)
{
	size_t nr_before = list->nr;

	for (const char *at = text; *at; at += *at == ',') {
		size_t length = name_length(at);

		TRY(add_name(list, at, length));
		at += length;
	}
	if (list->nr == nr_before)
		return error_new(ERROR_USAGE, "'%s' names nothing", text);
	return name_is_list(text) ? add_name(list, text, strlen(text)) : NULL;
}

bool name_is_list(const char *name)
{
	return name[name_length(name)];
}

struct error *symbol_patterns_parse(struct symbol_patterns *list, const char *text)
{
	__cleanup(name_list_deinit) struct name_list names = {};

	TRY(name_list_parse(&names, text));
	vector_for_each(name, &names) {
		TRY(vector_append(list, (struct symbol_pattern){}));
		TRY(symbol_pattern_init(vector_last(list), *name));
	}
	return NULL;
}

struct error *range_list_parse(struct range_list *list, const char *text)
{
	__cleanup_free char *copy = strdup(text);
	size_t nr_before = list->nr;
	char *rest = copy, *item;

	if (!copy)
		return &error_no_memory;
	while ((item = text_next_item(&rest))) {
		char *last = item, *first = strsep(&last, "-");
		struct filter_range range;

		if (!text_to_u64(first, &range.first) || !text_to_u64(last ?: first, &range.last) ||
		    range.first > range.last)
			break;
		TRY(vector_append(list, range));
	}
	if (item || list->nr == nr_before)
		return error_new(ERROR_USAGE, "'%s' is not a list of numbers, like 1,4-7", text);
	return NULL;
}

static bool take_char(const char **text, char c)
{
	const char *at = *text + strspn(*text, " \t");

	if (*at == c)
		*text = at + (c != '\0');
	return *at == c;
}

static bool take_percent(const char **text, u64 *ret)
{
	if (!text_take_billionths(text, ret) || !take_char(text, '%'))
		return false;
	*ret /= 100;
	return *ret <= WHOLE_SHARE;
}

/* "10%" is the first tenth, "10%/2" the second. */
static bool take_share(const char **text, struct filter_range *ret)
{
	u64 slice = NSEC_PER_SEC, width;

	if (!take_percent(text, &width))
		return false;
	if (take_char(text, '-')) {
		ret->first = width;
		return take_percent(text, &ret->last);
	}
	if (take_char(text, '/') && !text_take_billionths(text, &slice))
		return false;
	if (!slice || slice % NSEC_PER_SEC)
		return false;
	ret->last = width * (slice / NSEC_PER_SEC);
	ret->first = ret->last - width;
	return ret->last <= WHOLE_SHARE;
}

static bool take_time(const char **text, u64 *ret, bool *ret_is_relative)
{
	const char *at = *text;
	const bool is_relative = take_char(&at, '+');

	if (!text_take_billionths(&at, ret))
		return false;
	*text = at;
	*ret_is_relative = is_relative;
	return true;
}

/* Either end may be left out. A space ends a span, but may follow its comma if all is then said. */
static bool take_span(const char **text, struct time_span *ret)
{
	struct time_span both;
	const char *after_comma, *at;
	bool has_start;

	*ret = (struct time_span){ .range = { 0, UINT64_MAX } };
	has_start = take_time(text, &ret->range.first, &ret->first_is_relative);
	if (!take_char(text, ','))
		return has_start;
	at = after_comma = *text;
	both = *ret;
	if (take_time(&at, &both.range.last, &both.last_is_relative) &&
	    !(isspace((u8)*after_comma) && *at == ',')) {
		*ret = both;
		*text = at;
	}
	return true;
}

struct error *filter_parse_time(struct filter *filter, const char *text)
{
	bool in_percent = strchr(text, '%');
	const char *at = text;

	do {
		struct time_span span = {};

		if (!(in_percent ? take_share(&at, &span.range) : take_span(&at, &span)) ||
		    (*at && !isspace((u8)*at) && !(in_percent && *at == ',')))
			return error_new(
				ERROR_USAGE,
				"'%s' is no time span; give START,STOP in seconds as script shows them, +START,+STOP from the first sample, 10%%-20%%, or 10%%/2",
				text);
		if (span.range.first > span.range.last &&
		    (span.first_is_relative || !span.last_is_relative))
			return error_new(ERROR_USAGE, "the time span '%s' ends before it starts",
					 text);
		TRY(in_percent ? vector_append(&filter->time_shares, span.range) :
				 vector_append(&filter->times, span));
		if (in_percent)
			take_char(&at, ',');
	} while (!take_char(&at, '\0'));
	return NULL;
}

bool filter_is_empty(const struct filter *filter)
{
	return !filter->comms.nr && !filter->dsos.nr && !filter->symbols.nr && !filter->pids.nr &&
	       !filter->tids.nr && !filter->cpus.nr && !filter->times.nr &&
	       !filter->time_shares.nr && !filter->elapsed.last && !filter->only_named;
}

struct error *filter_check(const struct filter *filter, const struct recording *recording)
{
	if (filter->cpus.nr && !recording_samples(recording, PERF_SAMPLE_CPU))
		return error_new(ERROR_OTHER, "cannot filter by CPU: the samples of '%s' have none",
				 recording->name);
	if ((filter->times.nr || filter->time_shares.nr) &&
	    !recording_samples(recording, PERF_SAMPLE_TIME))
		return error_new(ERROR_OTHER,
				 "cannot filter by time: the samples of '%s' have none",
				 recording->name);
	return NULL;
}

static u64 time_at_share(struct filter_range span, u64 share)
{
	return span.first +
	       (u64)roundl((long double)(span.last - span.first) * share / WHOLE_SHARE);
}

struct error *filter_resolve_times(const struct filter *filter, struct filter_range span,
				   struct span_list *times)
{
	vector_for_each(time, &filter->times)
		TRY(vector_append(times, *time));
	vector_for_each(share, &filter->time_shares) {
		struct filter_range range = { time_at_share(span, share->first),
					      time_at_share(span, share->last) };

		/* Slices that meet share no sample. */
		range.last -= share->last < WHOLE_SHARE && range.last > range.first;
		TRY(vector_append(times, (struct time_span){ .range = range }));
	}
	return NULL;
}

static void add_seconds(struct buffer *out, const char *before, u64 time)
{
	buffer_add_string(out, before);
	buffer_add_seconds(out, time);
}

void filter_advise_on_times(const struct filter *filter, struct filter_range span,
			    struct buffer *out)
{
	const struct time_span *typed = filter->times.items;

	add_seconds(out, "its samples start at ", span.first / NSEC_PER_USEC * NSEC_PER_USEC);
	add_seconds(out, " and go on for ",
		    (span.last - span.first) / NSEC_PER_MSEC * NSEC_PER_MSEC);
	buffer_add_string(out, " s");
	if (typed->last_is_relative || typed->range.last >= span.first)
		return;
	add_seconds(out, "; to count from the first, write --time +", typed->range.first);
	add_seconds(out, ",+", typed->range.last);
}

static bool times_pass(const struct span_list *list, u64 first_time, u64 time)
{
	/* Other records may come before the first sample. */
	const u64 since = time - min(time, first_time);

	vector_for_each(span, list) {
		if ((span->first_is_relative ? time >= first_time && since >= span->range.first :
					       time >= span->range.first) &&
		    (span->last_is_relative ? since : time) <= span->range.last)
			return true;
	}
	return !list->nr;
}

static bool ranges_pass(const struct range_list *list, u64 value)
{
	vector_for_each(range, list) {
		if (range_holds(*range, value))
			return true;
	}
	return !list->nr;
}

static bool names_pass(const struct name_list *list, const char *name)
{
	vector_for_each(wanted, list) {
		if (!strcmp(*wanted, name))
			return true;
	}
	return !list->nr;
}

bool filter_passes_span(const struct filter *filter, const struct span_list *times, u64 first_time,
			const struct sample *sample)
{
	const u64 elapsed = sample->time - min(sample->time, first_time);

	if (filter->elapsed.last && !range_holds(filter->elapsed, elapsed))
		return false;
	return ranges_pass(&filter->cpus, sample->cpu) &&
	       times_pass(times, first_time, sample->time);
}

bool filter_passes_thread(const struct filter *filter, const struct thread_view *thread)
{
	return ranges_pass(&filter->pids, thread->pid) && ranges_pass(&filter->tids, thread->tid) &&
	       names_pass(&filter->comms, thread->comm);
}

bool filter_passes_location(const struct filter *filter, const struct location *location)
{
	if (filter->only_named &&
	    (!location_symbol(location) || location_symbol(location)->is_unnamed))
		return false;
	if (!names_pass(&filter->dsos, location->dso->name) &&
	    !names_pass(&filter->dsos, location->dso->path))
		return false;
	vector_for_each(wanted, &filter->symbols) {
		if (symbol_pattern_match(wanted, wanted->ways, location))
			return true;
	}
	return !filter->symbols.nr;
}
