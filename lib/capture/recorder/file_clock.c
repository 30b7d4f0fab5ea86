#include "lib/capture/recorder/file_clock.h"

static struct clock_pair clock_pair_read(clockid_t other)
{
	struct clock_pair best = {};
	u64 least = UINT64_MAX;

	/* The thread may be interrupted between two readings. */
	for (int tries = 0; tries < 3; tries++) {
		u64 before = clock_now(), time = clock_read(other), spread = clock_now() - before;

		if (spread < least)
			best = (struct clock_pair){ before + spread / 2, time };
		least = min(least, spread);
	}
	return best;
}

u64 file_clock_lead(clockid_t id)
{
	const struct clock_pair now = clock_pair_read(id);

	return now.other - now.monotonic;
}

void file_clock_init(struct file_clock *clock, clockid_t id)
{
	const struct clock_pair now = clock_pair_read(id);

	*clock = (struct file_clock){ id, now, now };
}

void file_clock_update(struct file_clock *clock, u64 written)
{
	if (written > clock->from.monotonic)
		clock->from = (struct clock_pair){ written, file_clock_time(clock, written) };
	clock->to = clock_pair_read(clock->id);
}

u64 file_clock_time(const struct file_clock *clock, u64 monotonic)
{
	const s64 span = clock->to.monotonic - clock->from.monotonic;
	const s64 other_span = clock->to.other - clock->from.other;
	const s64 since = monotonic - clock->from.monotonic;

	if (!monotonic || clock->id == CLOCK_MONOTONIC)
		return monotonic;
	/* A clock that was set back is not followed, since readers sort by time. */
	if (span <= 0 || other_span <= 0 || since < 0)
		return clock->from.other + since;
	return clock->from.other + (u64)((__int128)since * other_span / span);
}
