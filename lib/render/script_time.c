#include "lib/render/script_time.h"

#include <inttypes.h>
#include <time.h>

#include "lib/base/cursor.h"

struct error *script_clock_find_day(struct script_clock *clock, const struct recording *recording)
{
	const struct buffer *feature = &recording->features.items[FEATURE_CLOCK_DATA];
	struct cursor in = cursor_over(feature->data, feature->size);
	const u32 version = cursor_u32(&in);

	cursor_u32(&in);
	clock->day_offset = cursor_u64(&in);
	clock->day_offset -= cursor_u64(&in);
	if (in.overrun || version != 1)
		return error_new(
			ERROR_OTHER,
			"cannot show 'tod': '%s' does not say what time it was; record with -k monotonic",
			recording->name);
	tzset();
	return NULL;
}

static u64 in_decimals(u64 nanoseconds, unsigned int decimals)
{
	return decimals == 9 ? nanoseconds : nanoseconds / NSEC_PER_USEC;
}

/* Records of what was there before the recording have the time 0, and keep it. */
static s64 take_elapsed(struct script_clock *clock, u64 time)
{
	const s64 elapsed = time && clock->origin ? time - clock->origin : 0;

	if (time && (!clock->origin || clock->base == TIME_SINCE_LAST))
		clock->origin = time;
	return elapsed;
}

void script_clock_add_time(struct buffer *out, struct script_clock *clock, u64 time,
			   unsigned int decimals, int width)
{
	if (clock->base != TIME_OF_CLOCK) {
		const s64 elapsed = take_elapsed(clock, time);

		time = elapsed < 0 ? -(u64)elapsed : (u64)elapsed;
		/* Only a sample that came too late to be sorted. */
		if (elapsed < 0) {
			buffer_add_char(out, '-');
			width = 0;
		}
	}
	buffer_add_fixed(out, in_decimals(time, decimals), decimals, width);
}

void script_clock_add_day(struct buffer *out, const struct script_clock *clock, u64 time,
			  unsigned int decimals)
{
	const u64 since_epoch = time + clock->day_offset;
	const time_t seconds = since_epoch / NSEC_PER_SEC;
	struct tm local;
	char date[32];

	if (time && localtime_r(&seconds, &local) && strftime(date, sizeof(date), "%F %T", &local))
		buffer_printf(out, "%s.%0*" PRIu64, date, decimals,
			      in_decimals(since_epoch % NSEC_PER_SEC, decimals));
	else
		buffer_add_char(out, '-');
}
