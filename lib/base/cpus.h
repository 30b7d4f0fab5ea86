/* The CPUs that this process may run on, and which thread gets which. */
#pragma once

#include <pthread.h>
#include <sched.h>

struct cpus {
	cpu_set_t usable; /* empty if the machine has more than the set can hold */
	int home;	  /* where the caller of cpus_init() ran */
};

void cpus_init(struct cpus *cpus);

static inline unsigned int cpus_count(const struct cpus *cpus)
{
	return CPU_COUNT(&cpus->usable) ?: CPU_SETSIZE;
}

/* Keeps @thread on the @nth usable CPU, counted from home. Both calls are only hints. */
void cpus_bind(const struct cpus *cpus, pthread_t thread, unsigned int nth);

/* Lets the calling thread run on any of them again. */
void cpus_release(const struct cpus *cpus);
