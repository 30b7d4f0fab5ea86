#include "lib/event/pmu.h"

#include "lib/base/file.h"
#include "lib/base/names.h"
#include "lib/base/text.h"
#include "lib/event/kernel_calls.h"
#include "lib/event/pmu_model.h"

#define DEVICES "%s/bus/event_source/devices"

/* The trimmed contents of one of a PMU's files, or NULL. */
static char *read_value(const char *pmu, const char *dir, const char *file, struct buffer *text)
{
	struct error *err;

	text->size = 0;
	err = file_read(text, DEVICES "/%s/%s/%s", kernel_sysfs(), pmu, dir, file);
	error_destroy(err);
	return err || !*buffer_string(text) ? NULL : text_trim(text->data);
}

static struct error *add_entry(struct pmu_entries *entries, const char *name, const char *value)
{
	TRY(vector_append(entries, (struct pmu_entry){}));
	*vector_last(entries) = (struct pmu_entry){ strdup(name), strdup(value) };
	return vector_last(entries)->name && vector_last(entries)->value ? NULL : &error_no_memory;
}

static struct error *load_entries(const struct pmu *pmu, const char *dir, struct pmu_entries *ret)
{
	__cleanup_names struct names files = {};
	__cleanup_buffer struct buffer text = {};

	TRY(names_in_directory(&files, DEVICES "/%s/%s", kernel_sysfs(), pmu->name, dir));
	vector_for_each(file, &files) {
		/* NAME.scale, NAME.unit and the like describe an alias. */
		const char *value =
			strchr(*file, '.') ? NULL : read_value(pmu->name, dir, *file, &text);

		if (value)
			TRY(add_entry(ret, *file, value));
	}
	return NULL;
}

struct error *pmu_load(struct pmu *pmu)
{
	if (pmu->loaded)
		return NULL;
	pmu->loaded = true;
	TRY(load_entries(pmu, "format", &pmu->formats));
	return load_entries(pmu, "events", &pmu->aliases);
}

static struct error *add_pmu(struct pmu_list *list, const char *name, u32 type)
{
	TRY(vector_append(list, (struct pmu){ .type = type }));
	vector_last(list)->name = strdup(name);
	return vector_last(list)->name ? NULL : &error_no_memory;
}

static struct error *add_sysfs_pmu(struct pmu_list *list, const char *name)
{
	__cleanup_buffer struct buffer text = {};
	const char *value = read_value(name, ".", "type", &text);
	struct pmu *pmu;
	u64 type;

	if (!value || !text_to_u64(value, &type))
		return NULL;
	TRY(add_pmu(list, name, type));
	pmu = vector_last(list);

	/* The core PMUs of a hybrid CPU have "cpus", those outside the cores "cpumask". */
	value = read_value(name, ".", "cpus", &text);
	pmu->is_core = value || !strcmp(name, "cpu");
	value = value ?: read_value(name, ".", "cpumask", &text);
	if (value)
		TRY(cpu_list_parse(value, &pmu->cpus));
	if (pmu->is_core) {
		list->nr_core++;
		TRY(pmu_load(pmu));
		pmu->model = pmu_model_recognise(pmu, read_value(name, "caps", "pmu_name", &text));
	}
	return NULL;
}

static int compare_pmus(const void *left, const void *right)
{
	const struct pmu *a = left, *b = right;

	if (a->is_core != b->is_core)
		return compare(b->is_core, a->is_core);
	return a->is_core ? compare(a->type, b->type) : strverscmp(a->name, b->name);
}

struct error *pmu_list_load(struct pmu_list *list)
{
	__cleanup_names struct names names = {};

	if (list->loaded)
		return NULL;
	list->loaded = true;
	TRY(names_in_directory(&names, DEVICES, kernel_sysfs()));
	vector_for_each(name, &names)
		TRY(add_sysfs_pmu(list, *name));
	vector_sort(list, compare_pmus);
	return NULL;
}

struct error *pmu_list_imitate(struct pmu_list *list, const struct pmu_model *model)
{
	struct pmu *pmu;

	*list = (struct pmu_list){ .nr_core = 1, .loaded = true };
	TRY(add_pmu(list, "cpu", PERF_TYPE_RAW));
	pmu = vector_last(list);
	pmu->is_core = pmu->loaded = true;
	pmu->model = model;
	for (const struct pmu_entry *format = model->formats; format->name; format++)
		TRY(add_entry(&pmu->formats, format->name, format->value));
	for (const struct pmu_entry *alias = model->aliases; alias && alias->name; alias++)
		TRY(add_entry(&pmu->aliases, alias->name, alias->value));
	return NULL;
}

static void entries_deinit(struct pmu_entries *entries)
{
	vector_for_each(entry, entries) {
		free(entry->name);
		free(entry->value);
	}
	vector_deinit(entries);
}

void pmu_list_deinit(struct pmu_list *list)
{
	vector_for_each(pmu, list) {
		free(pmu->name);
		vector_deinit(&pmu->cpus);
		entries_deinit(&pmu->formats);
		entries_deinit(&pmu->aliases);
	}
	vector_deinit(list);
	*list = (struct pmu_list){};
}

struct pmu *pmu_list_find(const struct pmu_list *list, const char *name)
{
	vector_for_each(pmu, list) {
		if (!strcasecmp(name, pmu->name) ||
		    (pmu->model && pmu->model == pmu_model_find(name)))
			return pmu;
	}
	return NULL;
}

const struct pmu_entry *pmu_entry_find(const struct pmu_entries *entries, const char *name)
{
	vector_for_each(entry, entries) {
		if (!strcasecmp(name, entry->name))
			return entry;
	}
	return NULL;
}

static const struct {
	const char *name;
	size_t offset;
} config_words[] = {
	{ "config", offsetof(struct event_attr, perf.config) },
	{ "config1", offsetof(struct event_attr, perf.config1) },
	{ "config2", offsetof(struct event_attr, perf.config2) },
	{ "config3", offsetof(struct event_attr, config3) },
	{ "config4", offsetof(struct event_attr, config4) },
};

static bool parse_bit_ranges(const char *text, u64 *ret)
{
	char *end;

	*ret = 0;
	do {
		unsigned long first = strtoul(text, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (end == text || first > last || last > 63)
			return false;
		*ret |= low_bits(last + 1) & ~low_bits(first);
		text = end + 1;
	} while (*end == ',');
	return !*end;
}

bool pmu_field_parse(const char *format, struct pmu_field *ret)
{
	size_t length = strcspn(format, ":");

	array_for_each(word, config_words) {
		if (strlen(word->name) == length && !strncasecmp(format, word->name, length)) {
			*ret = (struct pmu_field){ word - config_words, UINT64_MAX };
			return !format[length] || parse_bit_ranges(format + length + 1, &ret->mask);
		}
	}
	return false;
}

bool pmu_field_set(struct pmu_field field, u64 value, struct event_attr *attr)
{
	unaligned_u64 *word = (unaligned_u64 *)((u8 *)attr + config_words[field.word].offset);

	*word &= ~field.mask;
	for_each_bit(bit, field.mask) {
		*word |= (value & 1) << bit;
		value >>= 1;
	}
	return !value;
}

u64 pmu_field_get(struct pmu_field field, const struct event_attr *attr)
{
	u64 word = *(const unaligned_u64 *)((const u8 *)attr + config_words[field.word].offset);
	unsigned int width = 0;
	u64 value = 0;

	for_each_bit(bit, field.mask)
		value |= (word >> bit & 1) << width++;
	return value;
}
