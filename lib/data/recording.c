#include "lib/data/recording.h"

void feature_set_deinit(struct feature_set *features)
{
	array_for_each(feature, features->items)
		buffer_deinit(feature);
}

void recording_deinit(struct recording *recording)
{
	vector_for_each(event, &recording->events)
		free(event->name);
	vector_deinit(&recording->events);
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
	feature_set_deinit(&recording->features);
}

bool recording_samples(const struct recording *recording, u64 sample_type)
{
	vector_for_each(event, &recording->events) {
		if ((event->attr.perf.sample_type & sample_type) == sample_type)
			return true;
	}
	return false;
}
