/*
 * All of a capture goes by CLOCK_MONOTONIC, which never jumps and which every event allows. A file
 * that is to have another clock's times gets them as it is written.
 */
#pragma once

#include "lib/base/clock.h"

/* One instant on both clocks. */
struct clock_pair {
	u64 monotonic;
	u64 other;
};

struct file_clock {
	clockid_t id;
	struct clock_pair from, to; /* times lie on the line through these */
};

/* By how much clock @id is ahead now, modulo 2^64. */
u64 file_clock_lead(clockid_t id);

void file_clock_init(struct file_clock *clock, clockid_t id);

/* Follows the other clock up to now. Times up to @written keep their order with later ones. */
void file_clock_update(struct file_clock *clock, u64 written);

/* 0 stays 0, which is older than the recording. */
u64 file_clock_time(const struct file_clock *clock, u64 monotonic);
