#include "lib/base/text.h"
#include "lib/event/pmu.h"
#include "lib/event/resolve.h"

/* In an alias, a value that the user has to give. */
#define PARAMETER "?"

static struct error *unknown_term(const struct event *event, const char *term)
{
	__cleanup_buffer struct buffer known = {};

	if (event->pmu) {
		vector_for_each(format, &event->pmu->formats)
			buffer_printf(&known, "%s, ", format->name);
	}
	return error_new(
		ERROR_USAGE,
		"unknown term '%s'; the terms are %sconfig, config1, config2, period, freq and name",
		term, buffer_string(&known));
}

static struct error *set_name(struct event *event, const char *name)
{
	size_t length = strlen(name);
	bool quoted = length > 1 && (*name == '\'' || *name == '"') && name[length - 1] == *name;

	if (length == (quoted ? 2 : 0))
		return error_new(ERROR_USAGE, "the term 'name' needs a value");
	free(event->name);
	event->name = strndup(name + quoted, length - 2 * quoted);
	event->renamed = true;
	return event->name ? NULL : &error_no_memory;
}

static struct error *set_number(struct event *event, const char *term, const char *text)
{
	const struct pmu_entry *format =
		event->pmu ? pmu_entry_find(&event->pmu->formats, term) : NULL;
	bool is_rate = !format && (!strcasecmp(term, "period") || !strcasecmp(term, "freq"));
	struct pmu_field field;
	u64 value;

	if (!is_rate && !pmu_field_parse(format ? format->value : term, &field))
		return unknown_term(event, term);
	if (!text_to_u64(text, &value))
		return error_new(ERROR_USAGE,
				 "the term '%s' takes a decimal or 0x number, not '%s'", term,
				 text);
	if (is_rate) {
		event->attr.perf.freq = !strcasecmp(term, "freq");
		event->attr.perf.sample_period = value;
		return value ? NULL : error_new(ERROR_USAGE, "the term '%s' cannot be 0", term);
	}
	if (!pmu_field_set(field, value, &event->attr))
		return error_new(ERROR_USAGE, "%s is too large for the term '%s'; the most is %#jx",
				 text, term, (uintmax_t)low_bits(count_bits(field.mask)));
	return NULL;
}

static bool sets_term(const char *terms, const char *term)
{
	size_t length = strlen(term);

	for (const char *at = terms; at; at = strchr(at, ',')) {
		at += strspn(at, ", ");
		if (!strncasecmp(at, term, length) && at[length + strspn(at + length, " ")] == '=')
			return true;
	}
	return false;
}

/* @user_terms are those beside which the alias was named. */
static struct error *apply_alias(struct event *event, const struct pmu_entry *alias,
				 const char *user_terms)
{
	__cleanup_free char *copy = strdup(alias->value);
	char *list = copy, *value;

	if (!copy)
		return &error_no_memory;
	while ((value = text_next_item(&list))) {
		const char *term = strsep(&value, "=");

		if (sets_term(user_terms, term))
			continue;
		if (value && !strcmp(value, PARAMETER))
			return error_new(ERROR_USAGE, "'%s' needs the term %s=VALUE", alias->name,
					 term);
		TRY(set_number(event, term, value ?: "1"));
	}
	return NULL;
}

struct error *event_apply_terms(struct event *event, const char *terms)
{
	__cleanup_free char *copy = strdup(terms);
	char *list = copy, *value;

	if (!copy)
		return &error_no_memory;
	while ((value = text_next_item(&list))) {
		const char *term = text_trim(strsep(&value, "="));
		const struct pmu_entry *alias =
			event->pmu && !value ? pmu_entry_find(&event->pmu->aliases, term) : NULL;

		if (alias)
			TRY(apply_alias(event, alias, terms));
		else if (!strcasecmp(term, "name"))
			TRY(set_name(event, value ? text_trim(value) : ""));
		else
			TRY(set_number(event, term, value ? text_trim(value) : "1"));
	}
	return NULL;
}

bool pmu_knows_term(const struct pmu *pmu, const char *term)
{
	return pmu_entry_find(&pmu->formats, term) || pmu_entry_find(&pmu->aliases, term);
}
