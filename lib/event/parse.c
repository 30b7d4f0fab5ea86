/* perf's -e syntax: lists, groups and modifiers. resolve.c gives the names their meaning. */
#include <ctype.h>

#include "lib/base/text.h"
#include "lib/event/pmu.h"
#include "lib/event/resolve.h"

/* U and K are u and k; h, H, p and P all differ. */
#define MODIFIERS "uUkKhGHpP"

/* The first slash that opens or closes terms: the one in mem:0x1000/8 does not. */
static char *find_slash(char *item)
{
	char *slash = strchr(item, '/');

	if (slash && !strncasecmp(item, "mem:", 4) && isdigit((u8)slash[1]))
		return strchr(slash + 1, '/');
	return slash;
}

/* Like text_next_item(), but a comma between slashes or braces does not end the item. */
static char *next_item(char **list)
{
	char *item = *list + strspn(*list, ", \t\n"), *end = item + strcspn(item, ",");
	char *slash = find_slash(item), *closing = NULL;

	if (*item == '{')
		closing = strchrnul(item, '}');
	else if (slash && slash < end)
		closing = strchrnul(slash + 1, '/');
	if (closing)
		end = strchrnul(closing, ',');
	*list = end + !!*end;
	*end = '\0';
	return *item ? text_trim(item) : NULL;
}

static bool is_modifiers(const char *text)
{
	return *text && !text[strspn(text, MODIFIERS)];
}

static struct error *apply_modifiers(struct event *event, const char *letters, const char *typed)
{
	struct perf_event_attr *attr = &event->attr.perf;
	unsigned int precise_ip = attr->precise_ip;

	if (strpbrk(letters, "uUkKh") && !event->modes_named) {
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = true;
		event->modes_named = true;
	}
	if (strpbrk(letters, "GH")) {
		attr->exclude_guest = !strchr(letters, 'G');
		attr->exclude_host = !strchr(letters, 'H');
	}
	attr->exclude_user &= !strpbrk(letters, "uU");
	attr->exclude_kernel &= !strpbrk(letters, "kK");
	attr->exclude_hv &= !strchr(letters, 'h');
	event->max_precise |= !!strchr(letters, 'P');
	for (const char *letter = letters; *letter; letter++)
		precise_ip += *letter == 'p';

	if (precise_ip > MAX_PRECISE_IP || (precise_ip && event->max_precise))
		return error_new(ERROR_USAGE,
				 "'%s' names more than one precision; give p, pp, ppp or P", typed);
	attr->precise_ip = precise_ip;
	return event_name_add_modifiers(event, letters);
}

/* @tail is what follows the closing slash or brace. */
static struct error *apply_tail(struct event_list *list, size_t first, char *tail,
				const char *typed)
{
	tail = text_trim(tail);
	tail += *tail == ':';
	if (*tail && !is_modifiers(tail))
		return unknown_modifiers(tail, typed);
	for (size_t i = first; i < list->nr; i++)
		TRY(apply_modifiers(&list->items[i], tail, typed));
	return NULL;
}

/* Moves the modifiers that end @name, with their colons, to @letters. */
static void take_modifiers(char *name, struct buffer *letters)
{
	char *end = name + strlen(name), *start = end, *colon;

	while ((colon = memrchr(name, ':', start - name)) &&
	       colon + 1 + strspn(colon + 1, MODIFIERS) == start)
		start = colon;
	for (const char *at = start; at < end; at++) {
		if (*at != ':')
			buffer_add_char(letters, *at);
	}
	*start = '\0';
}

static struct error *parse_event(struct event_list *list, struct pmu_list *pmus, const char *typed)
{
	__cleanup_buffer struct buffer letters = {};
	__cleanup_free char *name = strdup(typed);
	struct event_text text = { .typed = typed };
	size_t first = list->nr;
	char *terms, *tail = NULL;

	if (!name)
		return &error_no_memory;
	if (strpbrk(name, "{}"))
		return error_new(
			ERROR_USAGE,
			"stray brace in '%s'; a group is {EVENT,EVENT}, and groups do not nest",
			typed);
	terms = find_slash(name);
	if (terms) {
		*terms++ = '\0';
		tail = strchr(terms, '/');
		if (!tail)
			return error_new(ERROR_USAGE,
					 "'%s' lacks the slash that ends its terms: '%s/'", typed,
					 typed);
		*tail++ = '\0';
	}
	take_modifiers(name, &letters);
	text.name = text_trim(name);
	text.terms = terms;
	TRY(event_resolve(list, pmus, &text));
	for (size_t i = first; i < list->nr; i++) {
		list->items[i].leader = i;
		TRY(apply_modifiers(&list->items[i], buffer_string(&letters), typed));
	}
	return tail ? apply_tail(list, first, tail, typed) : NULL;
}

/* The place of the event's core PMU among them, or @otherwise for an event of another kind. */
static size_t core_rank(const struct event *event, const struct pmu_list *pmus, size_t otherwise)
{
	return event->pmu && event->pmu->is_core ? (size_t)(event->pmu - pmus->items) : otherwise;
}

/* A group cannot span the core PMUs of a hybrid CPU, so it becomes one group for each. */
static void form_groups(struct event_list *list, const struct pmu_list *pmus, size_t first)
{
	size_t lowest = SIZE_MAX, placed = first;

	for (size_t i = first; i < list->nr; i++)
		lowest = min(lowest, core_rank(&list->items[i], pmus, SIZE_MAX));
	for (size_t rank = lowest; placed < list->nr; rank++) {
		for (size_t leader = placed, i = placed; i < list->nr; i++) {
			struct event event = list->items[i];

			if (core_rank(&event, pmus, lowest) != rank)
				continue;
			memmove(&list->items[placed + 1], &list->items[placed],
				(i - placed) * sizeof(event));
			event.leader = leader;
			list->items[placed++] = event;
		}
	}
}

/* A group counts only where all of its members can. */
static struct error *share_cpus(struct event *group, size_t count)
{
	const struct cpu_list *cpus = &group->cpus;

	for (size_t i = 1; i < count && !cpus->nr; i++)
		cpus = &group[i].cpus;
	for (size_t i = 0; i < count; i++) {
		if (!group[i].cpus.nr)
			TRY(cpu_list_copy(cpus, &group[i].cpus));
	}
	return NULL;
}

static struct error *parse_group(struct event_list *list, struct pmu_list *pmus, const char *typed)
{
	__cleanup_free char *copy = strdup(typed + 1);
	char *tail = copy, *members = strsep(&tail, "}"), *member;
	size_t first = list->nr;

	if (!copy)
		return &error_no_memory;
	if (!tail)
		return error_new(ERROR_USAGE, "group '%s' lacks its closing brace", typed);
	while ((member = next_item(&members)))
		TRY(parse_event(list, pmus, member));
	if (list->nr == first)
		return error_new(ERROR_USAGE, "group '%s' is empty; write {EVENT,EVENT}", typed);
	form_groups(list, pmus, first);
	for (size_t i = first; i < list->nr; i += event_list_group_size(list, i))
		TRY(share_cpus(&list->items[i], event_list_group_size(list, i)));
	return apply_tail(list, first, tail, typed);
}

struct error *event_list_parse(struct event_list *list, struct pmu_list *pmus, const char *text)
{
	__cleanup_free char *copy = strdup(text);
	size_t first = list->nr;
	char *rest = copy, *item;

	if (!copy)
		return &error_no_memory;
	while ((item = next_item(&rest)))
		TRY(*item == '{' ? parse_group(list, pmus, item) : parse_event(list, pmus, item));
	if (list->nr == first)
		return error_new(ERROR_USAGE, "no event in '%s'; see 'xperf list'", text);
	return NULL;
}
