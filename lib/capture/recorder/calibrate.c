#include "lib/capture/recorder/calibrate.h"

#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>

#include "arch/calibration.h"
#include "arch/host.h"
#include "lib/base/clock.h"
#include "lib/base/hash_map.h"
#include "lib/base/log.h"
#include "lib/base/proc.h"
#include "lib/base/user_cache.h"

enum {
	/* The fastest counts, so an interrupt or a busy neighbour on the core does not. */
	ROUNDS = 3,
	REPEATS = 2,
	MIN_RUN_NANOSECONDS = 800,
	/* Wide units run at a fraction of their speed until they have had work for a while. */
	WAKE_NANOSECONDS = 100000,
	MAX_PASSES = 4096,
	MEMORY_BYTES = 128 << 10,
	MAX_L3_BYTES = 4 << 20,
	/* Raise this when the probes change. */
	METHOD = 1,
};

static u64 now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

static double time_passes(const struct timed_run *run, u64 passes)
{
	static _Alignas(CALIBRATION_SCRATCH) u8 scratch[CALIBRATION_SCRATCH];
	double best = INFINITY;

	for (int i = 0; i < REPEATS; i++) {
		u64 start = now();

		run->run(passes, scratch);
		best = fmin(best, now() - start);
	}
	return best;
}

/* In nanoseconds for each instruction. A run of one pass shows what is not theirs. */
static double time_run(const struct timed_run *run)
{
	double one, many;
	u64 passes = 1;

	if (!run->run)
		return 0;
	one = time_passes(run, passes);
	do {
		passes *= 4;
		many = time_passes(run, passes);
	} while (passes < MAX_PASSES && many < MIN_RUN_NANOSECONDS);
	return fmax(many - one, 0) / (double)((passes - 1) * run->per_pass);
}

/* In nanoseconds for each line of the first @size bytes. */
static double time_lines(const struct calibration *host, const void *memory, size_t size,
			 bool evicted)
{
	const size_t nr = size / CALIBRATION_LINE;
	double best = INFINITY;

	for (int i = 0; i < REPEATS; i++) {
		u64 start;

		if (evicted)
			host->evict_lines(memory, nr);
		start = now();
		host->read_lines(memory, nr);
		best = fmin(best, now() - start);
	}
	return best / (double)nr;
}

static u32 in_units(double nanoseconds, double cycle)
{
	return fmin(nanoseconds / cycle * COST_UNITS_PER_CYCLE + 0.5, UINT32_MAX);
}

static void measure_caches(const struct calibration *host, double cycle, struct cpu_costs *costs)
{
	const long sizes[] = { sysconf(_SC_LEVEL1_DCACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE),
			       sysconf(_SC_LEVEL3_CACHE_SIZE) };
	const size_t size = min(max(2 * sizes[1], MEMORY_BYTES), MAX_L3_BYTES);
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		costs->cache_kilobytes[i] = max(sizes[i], 0) >> 10;
	if (memory == MAP_FAILED)
		return;
	costs->of[COST_LINE_L3][COST_SCALAR].interval =
		in_units(time_lines(host, memory, size, false), cycle);
	costs->of[COST_LINE_L2][COST_SCALAR].interval =
		in_units(time_lines(host, memory, MEMORY_BYTES, false), cycle);
	costs->of[COST_LINE_MEMORY][COST_SCALAR].interval =
		in_units(time_lines(host, memory, MEMORY_BYTES, true), cycle);
	munmap(memory, size);
}

static void wake(const struct timed_run *run)
{
	for (u64 end = now() + WAKE_NANOSECONDS; now() < end;)
		time_passes(run, MAX_PASSES / 64);
}

static u32 least_known(u32 a, u32 b)
{
	return a && b ? min(a, b) : a | b;
}

static void run_probes(const struct calibration *host, double cycle, struct cpu_costs *costs)
{
	for (const struct cost_probe *probe = host->probes; probe < host->probes + host->nr_probes;
	     probe++) {
		struct cost *cost = &costs->of[probe->id][probe->width];

		if (probe->width > COST_128 && probe->width != probe[-1].width)
			wake(&probe->independent);
		cost->latency =
			least_known(cost->latency, in_units(time_run(&probe->chained), cycle));
		cost->interval =
			least_known(cost->interval, in_units(time_run(&probe->independent), cycle));
	}
}

static struct cpu_costs measure(void)
{
	const struct calibration host = host_calibration();
	struct cpu_costs costs = {};
	double cycle = INFINITY;

	if (!host.nr_probes)
		return costs;
	for (int round = 0; round < ROUNDS; round++)
		cycle = fmin(cycle, time_run(&host.cycle) ?: INFINITY);
	/* The clock may be too coarse. */
	if (isinf(cycle))
		return costs;
	costs.cycle_picoseconds = cycle * 1000;
	measure_caches(&host, cycle, &costs);
	for (int round = 0; round < ROUNDS; round++)
		run_probes(&host, cycle, &costs);
	return costs;
}

/* The nodes of a cluster may share a home, and differ in their CPUs. */
static u64 identify_cpu(const char *cpuinfo)
{
	__cleanup_buffer struct buffer text = {};

	proc_field_copy(cpuinfo, host_system.cpu_name_key, &text);
	proc_field_copy(cpuinfo, host_system.cpu_flags_key, &text);
	/* An update can make gathers several times slower. */
	proc_field_copy(cpuinfo, "microcode", &text);
	array_for_each(key, host_system.cpu_id_keys)
		proc_field_copy(cpuinfo, *key, &text);
	return hash_combine(hash_string(buffer_string(&text)), METHOD);
}

struct cpu_costs calibrate(const char *cpuinfo)
{
	__cleanup_buffer struct buffer kept = {};
	const u64 cpu = identify_cpu(cpuinfo), start = now();
	struct cpu_costs costs;
	char name[32];

	snprintf(name, sizeof(name), "costs-%016" PRIx64, cpu);
	if (user_cache_load(name, cpu, &kept) && kept.size == sizeof(costs))
		return *(const struct cpu_costs *)kept.data;
	costs = measure();
	log_verbose("measured what instructions cost on this CPU, in %.1f ms",
		    (double)(now() - start) / NSEC_PER_MSEC);
	user_cache_store(name, cpu, (struct byte_span){ (const u8 *)&costs, sizeof(costs) });
	return costs;
}
