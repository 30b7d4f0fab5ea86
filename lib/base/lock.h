/* Locks that are released at the end of their scope. */
#pragma once

#include <pthread.h>

#include "lib/base/cleanup.h"
#include "lib/base/util.h"

#define LOCK_SCOPE(mutex) \
	__cleanup(unlock_mutex) __maybe_unused pthread_mutex_t *held_ = lock_mutex(mutex)

static inline pthread_mutex_t *lock_mutex(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void unlock_mutex(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}
