/* Where several clocks watch a thread, some of their samples stand for no time of the program's. */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/capture/capture.h"
#include "lib/capture/recorder/held_record.h"

/* When a thread had a young clock. */
struct youth {
	u64 start;
	u64 end;
	u32 surplus;
};

DEFINE_INTEGER_MAP(youth_map, struct youth);

/* Marks the new samples of inherited clocks for which a young clock stood in. @held is sorted. */
__must_check struct error *surplus_mark_replaced(struct youth_map *youths, struct held_list *held);

/* Once no older sample can come. */
void surplus_forget(struct youth_map *youths, const struct relay_young_clock *notice);

/* Marks the samples in the kernel that were taken on the way to a snapshot. @held is joined. */
__must_check struct error *surplus_mark_overhead(struct held_list *held);
