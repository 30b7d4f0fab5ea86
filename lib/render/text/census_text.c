#include "lib/render/text/census_text.h"

#include <inttypes.h>

#include "lib/base/text.h"

enum {
	ID_WIDTH = 7
};

/* By their numbers, some of which older kernel headers lack. */
static const char *const record_names[] = {
	NULL,
	"MMAP",
	"LOST",
	"COMM",
	"EXIT",
	"THROTTLE",
	"UNTHROTTLE",
	"FORK",
	"READ",
	"SAMPLE",
	"MMAP2",
	"AUX",
	"ITRACE_START",
	"LOST_SAMPLES",
	"SWITCH",
	"SWITCH_CPU_WIDE",
	"NAMESPACES",
	"KSYMBOL",
	"BPF_EVENT",
	"CGROUP",
	"TEXT_POKE",
	"AUX_OUTPUT_HW_ID",
	"CALLCHAIN_DEFERRED",
};

static void print_records(struct buffer *out, const char *name, u64 count)
{
	buffer_printf(out, "%20s events: %10" PRIu64, name, count);
}

void census_print_records(struct buffer *out, const struct profile *profile)
{
	u64 counts[ARRAY_SIZE(record_names)], total = 0;

	memcpy(counts, profile->census.records, sizeof(counts));
	vector_for_each(event, &profile->events)
		counts[PERF_RECORD_SAMPLE] += event->matched.samples;
	for (size_t type = 1; type < ARRAY_SIZE(counts); type++)
		total += counts[type];

	buffer_add_string(out, "\nAggregated stats:\n");
	print_records(out, "TOTAL", total);
	buffer_add_char(out, '\n');
	for (size_t type = 1; type < ARRAY_SIZE(counts); type++) {
		if (!counts[type])
			continue;
		print_records(out, record_names[type], counts[type]);
		buffer_printf(out, "  (%4.1f%%)\n", percent_of(counts[type], total));
	}
	vector_for_each(event, &profile->events) {
		if (!event->matched.samples)
			continue;
		buffer_add_printable(out, event->name);
		buffer_add_string(out, " stats:\n");
		print_records(out, "SAMPLE", event->matched.samples);
		buffer_add_char(out, '\n');
	}
}

static int compare_threads(const void *left, const void *right)
{
	const struct counted_thread *a = left, *b = right;

	return compare(a->input, b->input) ?: compare(a->pid, b->pid) ?: compare(a->tid, b->tid);
}

struct thread_table {
	VECTOR(struct counted_thread) threads; /* once for each event */
	VECTOR(int) widths;		       /* by event; 0 if it has no counts */
};

static void thread_table_deinit(struct thread_table *table)
{
	vector_deinit(&table->threads);
	vector_deinit(&table->widths);
}

static int column_width(const struct profile *profile, u32 event)
{
	int digits = 0;

	hash_map_for_each(entry, &profile->census.counts) {
		if (entry->key.event == event)
			digits = max(digits, snprintf(NULL, 0, "%" PRIu64, entry->value));
	}
	return digits ? 2 + max(digits, (int)text_columns(profile->events.items[event].name)) : 0;
}

/* With a separator, a cell has no padding. */
static void print_count(struct buffer *out, const char *separator, const char *text, int width)
{
	buffer_add_string(out, separator ?: "");
	buffer_add_padded(out, text, separator ? 0 : width);
}

static void print_thread(struct buffer *out, const struct thread_table *table,
			 const struct census *census, struct counted_thread key,
			 const char *separator)
{
	if (separator)
		buffer_printf(out, "%d%s%d", key.pid, separator, key.tid);
	else
		buffer_printf(out, "  %*d  %*d", ID_WIDTH, key.pid, ID_WIDTH, key.tid);
	for (key.event = 0; key.event < table->widths.nr; key.event++) {
		const u64 *count = thread_sums_find(&census->counts, key);
		char text[sizeof("18446744073709551615")] = "-";

		if (count)
			snprintf(text, sizeof(text), "%" PRIu64, *count);
		if (table->widths.items[key.event])
			print_count(out, separator, text, table->widths.items[key.event]);
	}
	buffer_add_char(out, '\n');
}

struct error *census_print_threads(struct buffer *out, const struct profile *profile,
				   const char *separator)
{
	__cleanup(thread_table_deinit) struct thread_table table = {};

	for (u32 event = 0; event < profile->events.nr; event++)
		TRY(vector_append(&table.widths, column_width(profile, event)));
	hash_map_for_each(entry, &profile->census.counts)
		TRY(vector_append(&table.threads, entry->key));
	vector_sort(&table.threads, compare_threads);

	buffer_add_string(out, "\n# ");
	buffer_add_padded(out, "PID", separator ? 0 : ID_WIDTH);
	print_count(out, separator, "TID", 2 + ID_WIDTH);
	for (size_t event = 0; event < table.widths.nr; event++) {
		if (table.widths.items[event])
			print_count(out, separator, profile->events.items[event].name,
				    table.widths.items[event]);
	}
	buffer_add_char(out, '\n');
	vector_for_each(thread, &table.threads) {
		if (thread == table.threads.items || compare_threads(thread - 1, thread))
			print_thread(out, &table, &profile->census, *thread, separator);
	}
	return NULL;
}
