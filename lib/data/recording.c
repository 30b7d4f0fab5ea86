#include "lib/data/recording.h"

#include <sys/mman.h>

#include "lib/data/limits.h"

/*
 * Records point to their events, which therefore must not move. The room that they leave costs
 * nothing, unless it comes from malloc(), which hands out pages that were in use before.
 */
#define EVENTS_ROOM (LIMIT_EVENTS * sizeof(struct recorded_event))

struct error *recording_add_event(struct recording *recording, const struct recorded_event *event)
{
	void *room = recording->events.items ?:
					       mmap(NULL, EVENTS_ROOM, PROT_READ | PROT_WRITE,
						    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (room == MAP_FAILED)
		return &error_no_memory;
	/* One huge page would be thousands of events. */
	if (!recording->events.nr)
		madvise(room, EVENTS_ROOM, MADV_NOHUGEPAGE);
	recording->events.items = room;
	recording->events.items[recording->events.nr++] = *event;
	return NULL;
}

void recording_deinit(struct recording *recording)
{
	vector_for_each(event, &recording->events)
		free(event->name);
	if (recording->events.items)
		munmap(recording->events.items, EVENTS_ROOM);
	free(recording->name);
	free(recording->hostname);
	free(recording->os_release);
	free(recording->tool_version);
	free(recording->arch_name);
	free(recording->cpu_description);
	free(recording->cpu_id);
	free(recording->command_line);
	free(recording->cpu_flags);
	buffer_deinit(&recording->build_ids);
	buffer_deinit(&recording->tracing_data);
}

bool recording_samples(const struct recording *recording, u64 sample_type)
{
	vector_for_each(event, &recording->events) {
		if ((event->attr.perf.sample_type & sample_type) == sample_type)
			return true;
	}
	return false;
}
