#include "lib/capture/live/code_records.h"

#include "lib/base/proc.h"

enum {
	MIN_SIZE_TO_TIDY = 16 << 10
};

struct record_offsets {
	VECTOR(size_t);
};

static void record_offsets_deinit(struct record_offsets *offsets)
{
	vector_deinit(offsets);
}

void code_records_deinit(struct code_records *code)
{
	buffer_deinit(&code->records);
	vector_deinit(&code->mapped);
	*code = (struct code_records){};
}

/* A JIT's pages may be writable for a while, but what it only reserves cannot be touched. */
static struct error *look(struct code_records *code, pid_t pid, u64 now)
{
	__cleanup_buffer struct buffer text = {};

	for (const char *line = proc_read(&text, pid, "maps"); *line;) {
		struct extent extent;
		char *rest;

		extent.start = strtoull(line, &rest, 16);
		extent.end = strtoull(rest + !!*rest, &rest, 16);
		if (strncmp(rest, " ---", strlen(" ---")))
			TRY(vector_append(&code->mapped, extent));
		line = strchrnul(rest, '\n');
		line += !!*line;
	}
	code->time_of_look = now;
	code->size_at_look = code->records.size;
	/* Another user's maps are secret. */
	return code->mapped.nr ? NULL :
				 vector_append(&code->mapped, (struct extent){ 0, UINT64_MAX });
}

/* A record without code says that the function at its address is gone. */
static struct extent extent_of(const void *record)
{
	const struct poke_record *poke = record;
	const struct task_record *map = record;

	if (poke->header.type == PERF_RECORD_TEXT_POKE)
		return (struct extent){ poke->start, poke->start + max(poke->size, 1) };
	return (struct extent){ map->start, map->start + map->size };
}

static size_t first_ending_after(const struct code_records *code, u64 address)
{
	size_t low = 0, high = code->mapped.nr;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (code->mapped.items[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Takes @wanted out of what is mapped. *@ret_any: some of it was still there. */
static struct error *claim(struct code_records *code, struct extent wanted, bool *ret_any)
{
	const size_t first = first_ending_after(code, wanted.start);
	struct extent rests[2], *all;
	size_t end = first, nr = 0;

	TRY(vector_reserve(&code->mapped, code->mapped.nr + 1));
	all = code->mapped.items;
	while (end < code->mapped.nr && all[end].start < wanted.end)
		end++;
	*ret_any = end > first;
	if (!*ret_any)
		return NULL;
	if (all[first].start < wanted.start)
		rests[nr++] = (struct extent){ all[first].start, wanted.start };
	if (all[end - 1].end > wanted.end)
		rests[nr++] = (struct extent){ wanted.end, all[end - 1].end };
	memmove(all + first + nr, all + end, (code->mapped.nr - end) * sizeof(*all));
	memcpy(all + first, rests, nr * sizeof(*all));
	code->mapped.nr += nr - (end - first);
	return NULL;
}

/* The newest have the first claim. Those that stay gather at the end, and then move down. */
static struct error *drop_unmapped(struct code_records *code)
{
	__cleanup(record_offsets_deinit) struct record_offsets starts = {};
	char *const records = code->records.data;
	size_t kept_from = code->size_at_look;

	for (size_t at = 0; at < code->size_at_look;
	     at += ((const struct record_header *)(records + at))->size)
		TRY(vector_append(&starts, at));
	while (starts.nr) {
		const struct record_header *record =
			(const void *)(records + starts.items[--starts.nr]);
		const size_t size = record->size;
		bool is_needed;

		TRY(claim(code, extent_of(record), &is_needed));
		if (is_needed)
			memmove(records + (kept_from -= size), record, size);
	}
	code->size_kept = code->size_at_look - kept_from;
	code->records.size -= kept_from;
	memmove(records, records + kept_from, code->records.size);
	code->time_of_look = code->mapped.nr = 0;
	return NULL;
}

struct error *code_records_tidy(struct code_records *code, pid_t pid, u64 now, u64 limit)
{
	if (code->time_of_look && code->time_of_look < limit)
		TRY(drop_unmapped(code));
	if (code->time_of_look || code->records.size < 2 * code->size_kept + MIN_SIZE_TO_TIDY)
		return NULL;
	return look(code, pid, now);
}
