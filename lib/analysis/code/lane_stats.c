#include "lib/analysis/code/lane_stats.h"

/* A number that orders lanes as their values do, with -0 before 0. */
static u64 rank_of(u64 bits, enum lane_type type)
{
	u64 sign = lane_formats[type].is_signed ? lane_sign_bit(type) : 0;

	return lane_is_float(type) && bits & sign ? ~bits & (sign - 1) : bits ^ sign;
}

static void widen_range(struct lane_stats *stats, u64 bits)
{
	u64 rank = rank_of(bits, stats->type);

	if (!stats->has_range || rank < rank_of(stats->min, stats->type))
		stats->min = bits;
	if (!stats->has_range || rank > rank_of(stats->max, stats->type))
		stats->max = bits;
	stats->has_range = true;
}

void lane_stats_add(struct lane_stats *stats, const struct lanes *lanes)
{
	stats->type = lanes->type;
	stats->inactive += lanes->nr;
	lanes_for_each_active(i, lanes) {
		u64 bits = lane_bits(lanes->data, lanes->type, i);
		enum lane_class class = lane_classify(bits, lanes->type);

		stats->inactive--;
		stats->classes[class]++;
		if (lanes->type && class != LANE_NAN)
			widen_range(stats, bits);
	}
}

void lane_stats_merge(struct lane_stats *into, const struct lane_stats *from)
{
	into->type = from->type ?: into->type;
	into->inactive += from->inactive;
	for (unsigned int i = 0; i < NR_LANE_CLASSES; i++)
		into->classes[i] += from->classes[i];
	if (from->has_range) {
		widen_range(into, from->min);
		widen_range(into, from->max);
	}
}

u64 lane_stats_total(const struct lane_stats *stats)
{
	u64 total = stats->inactive;

	array_for_each(count, stats->classes)
		total += *count;
	return total;
}
