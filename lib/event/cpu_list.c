#include "lib/event/cpu_list.h"

#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/event/kernel_calls.h"

enum {
	MAX_CPUS = 8192 /* the kernel's own limit */
};

static struct error *list_chosen(const bool *chosen, struct cpu_list *ret)
{
	TRY(vector_reserve(ret, MAX_CPUS));
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (chosen[cpu])
			ret->items[ret->nr++] = cpu;
	}
	return NULL;
}

struct error *cpu_list_parse(const char *text, struct cpu_list *ret)
{
	__cleanup_free char *copy = strdup(text);
	bool chosen[MAX_CPUS] = {};
	char *list = copy, *item;

	if (!copy)
		return &error_no_memory;
	while ((item = text_next_item(&list))) {
		const char *first_text = strsep(&item, "-");
		u64 first, last;

		if (!text_to_u64(first_text, &first) || !text_to_u64(item ?: first_text, &last) ||
		    first > last || last >= MAX_CPUS)
			return error_new(
				ERROR_USAGE,
				"bad CPU list '%s'; give numbers below %d and rising ranges, as in 0-3,8",
				text, MAX_CPUS);
		memset(chosen + first, true, last - first + 1);
	}
	return list_chosen(chosen, ret);
}

struct error *cpu_list_online(struct cpu_list *ret)
{
	__cleanup_buffer struct buffer text = {};
	struct error *err = file_read(&text, "%s/devices/system/cpu/online", kernel_sysfs());
	bool chosen[MAX_CPUS] = {};

	if (!err)
		return cpu_list_parse(buffer_string(&text), ret);

	/* Sandboxes may have no sysfs. */
	log_error(LOG_LEVEL_VERBOSE, err);
	memset(chosen, true, min(max(sysconf(_SC_NPROCESSORS_ONLN), 1), MAX_CPUS));
	return list_chosen(chosen, ret);
}

struct error *cpu_list_copy(const struct cpu_list *list, struct cpu_list *ret)
{
	TRY(vector_reserve(ret, list->nr));
	vector_for_each(cpu, list)
		ret->items[ret->nr++] = *cpu;
	return NULL;
}

struct error *cpu_list_parse_online(const char *text, struct cpu_list *ret)
{
	struct cpu_list online = {};
	struct error *err = cpu_list_online(&online) ?: cpu_list_parse(text, ret);

	if (!err && !ret->nr)
		err = error_new(ERROR_USAGE, "no CPU in '%s'; give a list such as 0-3,8", text);
	vector_for_each(cpu, ret) {
		if (!err && !cpu_list_has(&online, *cpu))
			err = error_new(
				ERROR_OTHER,
				"CPU %d of '%s' is not online; see %s/devices/system/cpu/online",
				*cpu, text, kernel_sysfs());
	}
	vector_deinit(&online);
	if (err)
		vector_deinit(ret);
	return err;
}

bool cpu_list_has(const struct cpu_list *list, int cpu)
{
	vector_for_each(item, list) {
		if (*item == cpu)
			return true;
	}
	return false;
}
