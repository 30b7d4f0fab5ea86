#include "lib/event/event.h"

#include <stdio.h>
#include <string.h>

void event_list_deinit(struct event_list *list)
{
	vector_for_each(event, list) {
		free(event->name);
		free(event->tracepoint);
		vector_deinit(&event->cpus);
	}
	vector_deinit(list);
}

size_t event_list_group_size(const struct event_list *list, size_t leader)
{
	size_t end = leader + 1;

	while (end < list->nr && list->items[end].leader == leader)
		end++;
	return end - leader;
}

struct error *event_name_add_modifiers(struct event *event, const char *letters)
{
	bool joins = event->has_modifiers || event->name[strlen(event->name) - 1] == '/';
	char *name;

	if (!*letters || event->renamed)
		return NULL;
	if (asprintf(&name, "%s%s%s", event->name, joins ? "" : ":", letters) < 0)
		return &error_no_memory;
	free(event->name);
	event->name = name;
	event->has_modifiers = true;
	return NULL;
}
