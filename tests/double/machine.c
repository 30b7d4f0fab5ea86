/* The machines, and the sysfs of each. */
#include <err.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "lib/event/kernel_calls.h"
#include "tests/double/double.h"

#define ICELAKE (HAS_PMU | HAS_ADAPTIVE_PEBS | HAS_AVX | HAS_AVX512)

static const struct machine machines[] = {
	{ "no-pmu", 144, HAS_AVX, 0, 0, NULL },
	{ "no-pmu-5.15", 128, HAS_AVX | SIGNALS_ONCE, 0, 0, NULL },
	{ "amd-7.4", 176, HAS_PMU | HAS_IBS | HAS_AVX, 0, 6, NULL },
	{ "pentium4", 128, HAS_PMU | IS_P4, 0, 18, NULL },
	{ "tremont-6.1", 128, HAS_PMU | HAS_ADAPTIVE_PEBS, 3, 4, "Tremont" },
	{ "icelake-6.12", 136, ICELAKE, 3, 8, "icelake" },
	{ "icelake-backport", 176, ICELAKE, 3, 8, "icelake" },
	{ "icelake-7.4", 176, ICELAKE | HAS_SIMD_CAP, 3, 8, "icelake" },
	{ "narrow-7.4", 176, ICELAKE | HAS_SIMD_CAP | DUMPS_ONLY_XMM, 3, 8, "icelake" },
	{ "arch-pebs-7.4", 176, ICELAKE | HAS_SIMD_CAP | HAS_ARCH_PEBS | HAS_APX | HAS_SHADOW_STACK,
	  3, 8, "panthercove" },
	{ "hybrid-7.4", 176, HAS_PMU | HAS_ADAPTIVE_PEBS | HAS_AVX | HAS_SIMD_CAP | IS_HYBRID, 3, 6,
	  "alderlake_hybrid" },
};

const struct machine *double_machine(void)
{
	const char *name = getenv("XPERF_DOUBLE") ?: "";

	array_for_each(machine, machines) {
		if (!strcmp(name, machine->name))
			return machine;
	}
	errx(99, "XPERF_DOUBLE names no machine: '%s'", name);
}

static char root[PATH_MAX];
static pid_t root_owner;

static void put(const char *dir, const char *name, const char *value)
{
	char path[2 * PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s/%s", root, dir, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = fopen(path, "we");
	if (!file || fprintf(file, "%s\n", value) < 0 || fclose(file))
		err(99, "%s", path);
}

#define PMU(name) "bus/event_source/devices/" name

static void put_core_pmu(const char *dir, const char *type)
{
	const struct machine *machine = double_machine();

	put(dir, "type", type);
	if (machine->features & IS_P4) {
		put(dir, "format/cccr", "config:0-31");
		put(dir, "format/escr", "config:32-62");
		put(dir, "format/ht", "config:63");
		return;
	}
	put(dir, "format/event", machine->features & HAS_IBS ? "config:0-7,32-35" : "config:0-7");
	put(dir, "format/umask", "config:8-15");
	put(dir, "format/edge", "config:18");
	put(dir, "format/inv", "config:23");
	put(dir, "format/cmask", "config:24-31");
	put(dir, "events/instructions", "event=0xc0");
	if (!machine->pmu_name)
		return;
	put(dir, "caps/pmu_name", machine->pmu_name);
	put(dir, "format/offcore_rsp", "config1:0-63");
	put(dir, "events/topdown-retiring", "event=0xc2,umask=0x0");
	put(dir, "events/topdown-retiring.scale", "2");
}

static int remove_entry(const char *path, const struct stat *status __maybe_unused,
			int kind __maybe_unused, struct FTW *walk __maybe_unused)
{
	return remove(path);
}

static void remove_root(void)
{
	if (getpid() == root_owner)
		nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *kernel_sysfs(void)
{
	enum feature features = double_machine()->features;
	char cpus[32];

	if (*root)
		return root;
	snprintf(root, sizeof(root), "%s/sysfs.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(root))
		err(99, "%s", root);
	root_owner = getpid();
	atexit(remove_root);

	snprintf(cpus, sizeof(cpus), "0-%d", get_nprocs() - 1);
	put("devices/system/cpu", "online", cpus);
	put(PMU("software"), "type", "1");
	if (features & IS_HYBRID) {
		snprintf(cpus, sizeof(cpus), "1-%d", max(get_nprocs() - 1, 1));
		put_core_pmu(PMU("cpu_atom"), "10");
		put(PMU("cpu_atom"), "cpus", cpus);
		put_core_pmu(PMU("cpu_core"), "4");
		put(PMU("cpu_core"), "cpus", "0");
	} else if (features & HAS_PMU) {
		put_core_pmu(PMU("cpu"), "4");
	}
	return root;
}
