#include "lib/analysis/annotate/exponents.h"

#include <math.h>

void exponent_log_deinit(struct exponent_log *log)
{
	vector_deinit(log);
	vector_deinit(&log->sizes);
}

static u32 magnitude_of(u64 bits, enum lane_type type)
{
	switch (lane_classify(bits, type)) {
	case LANE_ZERO:
		return MAGNITUDE_ZERO;
	case LANE_INF:
		return MAGNITUDE_INF;
	case LANE_NAN:
		return MAGNITUDE_NAN;
	default:
		return ilogb(lane_value(bits, type)) - MIN_EXPONENT;
	}
}

static struct error *add_lane(struct exponent_log *log, u32 magnitude, enum lane_type type)
{
	u16 *size = vector_last(&log->sizes);

	for (size_t i = log->nr - *size; i < log->nr; i++) {
		if (log->items[i].magnitude == magnitude && log->items[i].type == type) {
			log->items[i].lanes++;
			return NULL;
		}
	}
	TRY(vector_append(log, (struct exponent_count){ magnitude, type, 1 }));
	++*size;
	return NULL;
}

struct error *exponent_log_add(struct exponent_log *log, const struct lanes *lanes)
{
	lanes_for_each_active(i, lanes)
		TRY(add_lane(log, magnitude_of(lane_bits(lanes->data, lanes->type, i), lanes->type),
			     lanes->type));
	return NULL;
}

struct error *exponent_log_move(struct exponent_log *into, struct exponent_log *from)
{
	vector_for_each(count, from)
		TRY(vector_append(into, *count));
	vector_for_each(size, &from->sizes)
		TRY(vector_append(&into->sizes, *size));
	from->nr = from->sizes.nr = 0;
	return NULL;
}
