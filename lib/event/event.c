#include "lib/event/event.h"

void event_list_deinit(struct event_list *list)
{
	vector_for_each(event, list) {
		free(event->name);
		vector_deinit(&event->cpus);
	}
	vector_deinit(list);
}
