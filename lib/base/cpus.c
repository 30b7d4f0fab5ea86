#include "lib/base/cpus.h"

void cpus_init(struct cpus *cpus)
{
	*cpus = (struct cpus){ .home = sched_getcpu() };
	sched_getaffinity(0, sizeof(cpus->usable), &cpus->usable);
}

void cpus_bind(const struct cpus *cpus, pthread_t thread, unsigned int nth)
{
	unsigned int to_skip = nth % cpus_count(cpus);
	cpu_set_t one = {};

	for (unsigned int i = 0; i < CPU_SETSIZE; i++) {
		unsigned int cpu = (cpus->home + i) % CPU_SETSIZE;

		if (CPU_ISSET(cpu, &cpus->usable) && !to_skip--) {
			CPU_SET(cpu, &one);
			pthread_setaffinity_np(thread, sizeof(one), &one);
			return;
		}
	}
}

void cpus_release(const struct cpus *cpus)
{
	sched_setaffinity(0, sizeof(cpus->usable), &cpus->usable);
}
