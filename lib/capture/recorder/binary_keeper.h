/* Puts binaries into the build-id cache on a thread of its own, so that no ring fills meanwhile. */
#pragma once

#include <pthread.h>

#include "lib/base/vector.h"
#include "lib/capture/recorder/build_id_notes.h"

struct keep_request {
	const struct seen_file *file;
	int fd;
	u64 size;
};

/* All zeros is an idle one. */
struct binary_keeper {
	pthread_mutex_t lock;
	VECTOR(struct keep_request) waiting;
	bool is_busy;
	bool has_thread;
	pthread_t thread;
};

/* Takes @fd over. The @file must outlast the keeper. Failures are told only with -v. */
void binary_keeper_add(struct binary_keeper *keeper, const struct seen_file *file, int fd);

/* Waits for the copies. */
void binary_keeper_deinit(struct binary_keeper *keeper);
