/* The recorder's own events: a ring per CPU, the side band, and on the kernel path the samples. */
#pragma once

#include "lib/capture/recorder/thread_counts.h"

/* Fills @capture's rings. The events, which @ret gets, start disabled. */
__must_check struct error *cpu_rings_open(struct capture *capture, struct event_set *ret,
					  struct thread_counts *counts);
