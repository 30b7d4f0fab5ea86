#include "lib/capture/recorder/jit_capture.h"

#include "arch/arch.h"
#include "arch/function_sweep.h"
#include "lib/base/clock.h"
#include "lib/capture/remote_memory.h"
#include "lib/capture/synthesize.h"

enum {
	/* How much is read on each side of the address; more while the function nears an edge. */
	FIRST_REACH = 8 << 10,
	MAX_REACH = 512 << 10,
	MAX_MEMORY = 16 << 20,
	/* A sample without code cannot show that a function was replaced, so memory is compared. */
	CHECK_INTERVAL = 100 * NSEC_PER_MSEC,
	/* A tenth of a CPU, in bursts of up to 20 ms. */
	NSEC_PER_CPU_NSEC = 10,
	CPU_CREDIT = 20 * NSEC_PER_MSEC * NSEC_PER_CPU_NSEC,
	/* 64 KiB a second, beyond the first 16 MiB. */
	NSEC_PER_FILE_BYTE = NSEC_PER_SEC / (64 << 10),
};

#define FILE_CREDIT ((UINT64_C(16) << 20) * NSEC_PER_FILE_BYTE)

struct saved_function {
	u64 time; /* of its record */
	u64 checked;
	u8 bytes[];
};

/* Bytes of a process, and where they are. */
struct code_window {
	u64 start;
	struct byte_span bytes;
};

static u64 window_end(struct code_window window)
{
	return window.start + window.bytes.size;
}

static struct code_window window_of(const struct address_range *range)
{
	const struct saved_function *function = range->value;

	return (struct code_window){ range->start, { function->bytes, range->end - range->start } };
}

static struct code_window window_part(struct code_window window, u64 start, u64 end)
{
	return (struct code_window){ start,
				     { window.bytes.data + (start - window.start), end - start } };
}

/* Wherever they overlap. */
static bool windows_agree(struct code_window a, struct code_window b)
{
	u64 start = max(a.start, b.start), end = min(window_end(a), window_end(b));

	return start >= end || !memcmp(a.bytes.data + (start - a.start),
				       b.bytes.data + (start - b.start), end - start);
}

static void forget(struct jit_process *process, struct jit_budget *budget, size_t index)
{
	const struct address_range *range = &process->functions.items[index];

	budget->memory -= sizeof(struct saved_function) + (range->end - range->start);
	free(range->value);
	address_ranges_remove(&process->functions, index);
}

void jit_process_deinit(struct jit_process *process, struct jit_budget *budget)
{
	while (process->functions.nr)
		forget(process, budget, process->functions.nr - 1);
	vector_deinit(&process->functions);
}

/* Reads into @to, which stands for the pages from @start to @end, the run that holds @address. */
static struct code_window read_around(pid_t pid, u64 address, u64 start, u64 end, u8 *to)
{
	struct iovec local[MAX_REACH / HOST_PAGE_SIZE], remote[ARRAY_SIZE(local)];
	const u64 middle = address - address % HOST_PAGE_SIZE;
	size_t count = 0, before, after;

	after = remote_read(pid, middle, to + (middle - start), end - middle);
	/* Downwards, as a read ends at the first page that fails. */
	for (u64 page = middle; after && page > start; count++) {
		page -= HOST_PAGE_SIZE;
		local[count] = (struct iovec){ to + (page - start), HOST_PAGE_SIZE };
		remote[count] = (struct iovec){ (void *)page, HOST_PAGE_SIZE };
	}
	before = count ? remote_read_spans(pid, remote, local, count) : 0;
	return (struct code_window){ middle - before,
				     { to + (middle - before - start), before + after } };
}

/* The sampled thread may have ended by now, or else the main thread. */
static pid_t living_id(const struct sample *sample, u64 address)
{
	u8 byte;

	return remote_read(sample->pid, address, &byte, 1) ? sample->pid : sample->tid;
}

/* Returns it, or nothing, as a part of *@ret_memory, whose bytes are in @room. */
static struct code_window find_function(const struct sample *sample, u64 address,
					const struct address_range *map, struct buffer *room,
					struct code_window *ret_memory)
{
	const u64 page = address - address % HOST_PAGE_SIZE;
	struct machine_code code = {
		.insns = arch_host.insns,
		.is_32bit =
			(sample->intr_regs.abi | sample->user_regs.abi) & PERF_SAMPLE_REGS_ABI_32,
	};

	for (u64 reach = FIRST_REACH;; reach *= 4) {
		u64 start = page - min(reach, page - map->start),
		    end = min(page + reach + HOST_PAGE_SIZE, map->end);
		u8 *to = (u8 *)buffer_reserve(room, end - start);
		struct code_extent found;
		bool is_cramped;

		if (!to)
			return (struct code_window){};
		*ret_memory = read_around(living_id(sample, address), address, start, end, to);
		code.bytes = ret_memory->bytes;
		found = function_sweep_around(&code, address - ret_memory->start);
		if (found.start == found.end)
			return (struct code_window){};
		start = ret_memory->start + found.start;
		end = ret_memory->start + found.end;
		is_cramped = (ret_memory->start == page - reach && start < page - reach / 2) ||
			     (window_end(*ret_memory) > page + reach &&
			      end > page + HOST_PAGE_SIZE + reach / 2);
		if (!is_cramped || reach == MAX_REACH)
			return window_part(*ret_memory, start, end);
	}
}

/*
 * Sweeps from two addresses can disagree. A function that is still in @memory keeps its bounds,
 * or the two would displace each other for ever.
 */
static struct code_window fit_among_others(struct jit_process *process, struct jit_budget *budget,
					   struct code_window function, struct code_window memory,
					   u64 address)
{
	const struct address_ranges *others = &process->functions;
	u64 start = function.start, end = window_end(function);

	for (size_t i = address_ranges_seek(others, start);
	     i < others->nr && others->items[i].start < end;) {
		const struct address_range *other = &others->items[i];

		if ((other->start <= address && address < other->end) ||
		    !windows_agree(window_of(other), memory)) {
			forget(process, budget, i);
			continue;
		}
		if (other->end <= address)
			start = other->end;
		else
			end = other->start;
		i++;
	}
	return window_part(function, start, end);
}

static bool remember(struct jit_process *process, struct jit_budget *budget,
		     struct code_window code, u64 time)
{
	const size_t size = sizeof(struct saved_function) + code.bytes.size;
	struct saved_function *function;

	if (budget->memory + size > MAX_MEMORY)
		jit_process_deinit(process, budget);
	function = budget->memory + size <= MAX_MEMORY ? malloc(size) : NULL;
	if (!function ||
	    address_ranges_set(&process->functions,
			       (struct address_range){ code.start, window_end(code), function })) {
		free(function);
		return false;
	}
	function->time = function->checked = time;
	memcpy(function->bytes, code.bytes.data, code.bytes.size);
	budget->memory += size;
	return true;
}

static bool is_in_memory(pid_t tid, struct code_window code)
{
	__cleanup_free u8 *now = malloc(code.bytes.size);

	/* What can no longer be read stays as it was last seen. */
	return !now ||
	       windows_agree(code, (struct code_window){ code.start,
							 { now, remote_read(tid, code.start, now,
									    code.bytes.size) } });
}

static struct code_window own_code(const struct sample *sample)
{
	return (struct code_window){ sample->ip - sample->code_before, sample->code };
}

/* Returns the bytes that the file grows by. */
static size_t capture(struct jit_process *process, struct jit_budget *budget,
		      const struct sample *sample, u64 address, const struct address_range *map,
		      struct buffer *pokes)
{
	const struct address_range *known = address_ranges_find(&process->functions, address);
	struct saved_function *saved = known ? known->value : NULL;
	__cleanup_buffer struct buffer room = {};
	struct code_window function, memory;
	size_t size_before = pokes->size;

	if (saved && saved->time <= sample->time &&
	    is_in_memory(living_id(sample, address), window_of(known))) {
		saved->checked = sample->time;
		return 0;
	}
	function = find_function(sample, address, map, &room, &memory);
	if (!function.bytes.size || !windows_agree(function, own_code(sample)))
		return 0;
	function = fit_among_others(process, budget, function, memory, address);
	if (remember(process, budget, function, sample->time))
		synthesize_pokes(pokes, sample, function.start, function.bytes);
	return pokes->size - size_before;
}

/* Takes back a function that the sample's own bytes show to be gone, even if no other is found. */
static bool is_captured(struct jit_process *process, struct jit_budget *budget,
			const struct sample *sample, u64 address, struct buffer *pokes)
{
	const struct address_range *known = address_ranges_find(&process->functions, address);
	const struct saved_function *saved = known ? known->value : NULL;

	if (!saved || saved->time > sample->time)
		return false;
	if (address != sample->ip || !sample->code.size)
		return sample->time < saved->checked + CHECK_INTERVAL;
	if (windows_agree(window_of(known), own_code(sample)))
		return true;
	synthesize_pokes(pokes, sample, address, (struct byte_span){ saved->bytes, 0 });
	forget(process, budget, known - process->functions.items);
	return false;
}

void jit_capture(struct jit_process *process, struct jit_budget *budget,
		 const struct sample *sample, u64 address, const struct address_range *map,
		 struct buffer *pokes)
{
	/* Callers, and words that only look like them, leave half for what is sampled. */
	const u64 share = address == sample->ip ? 1 : 2;
	u64 now, cpu_time;
	size_t size;

	if (is_captured(process, budget, sample, address, pokes))
		return;
	now = clock_now();
	if (budget->cpu_paid_at > now + CPU_CREDIT / share ||
	    budget->file_paid_at > now + FILE_CREDIT / share)
		return;
	cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
	size = capture(process, budget, sample, address, map, pokes);
	cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
	budget->cpu_paid_at = max(budget->cpu_paid_at, now) + cpu_time * NSEC_PER_CPU_NSEC;
	budget->file_paid_at = max(budget->file_paid_at, now) + size * NSEC_PER_FILE_BYTE;
}
