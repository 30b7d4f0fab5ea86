/*
 * Files "xperf-NAME" in the user's cache directory, for what is slow to find out again.
 * Each is bound to a @key, and counts as absent under any other, or if it is damaged.
 */
#pragma once

#include "lib/base/buffer.h"

/* Fills the empty @contents. */
bool user_cache_load(const char *name, u64 key, struct buffer *contents);

/* Fails silently. */
void user_cache_store(const char *name, u64 key, struct byte_span contents);
