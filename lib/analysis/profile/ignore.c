#include "lib/analysis/profile/ignore.h"

#include <fnmatch.h>

#include "lib/analysis/findings/fail_on.h"
#include "lib/analysis/profile/name_items.h"
#include "lib/base/text.h"

void ignore_rules_deinit(struct ignore_rules *rules)
{
	vector_for_each(rule, rules)
		symbol_pattern_deinit(&rule->pattern);
	vector_deinit(rules);
}

/* The colon after @item's kind, or NULL. Those of C++ come in pairs. */
static char *end_of_kind(const char *item)
{
	char *colon = strchr(item, ':');

	return colon && colon[1] != ':' ? colon : NULL;
}

static bool names_kinds(const char *item)
{
	u64 kinds;
	struct error *err = finding_kinds_parse(item, &kinds);

	error_destroy(err);
	return !err;
}

/* Whether @item is in a list of kinds, as in "nan,inf:solve", rather than a function's name. */
static bool leads_to_kind(char *const *item, char *const *end)
{
	while (item < end && names_kinds(*item))
		item++;
	return item < end && end_of_kind(*item);
}

static struct error *no_glob(const char *kind)
{
	return error_new(ERROR_USAGE,
			 "--ignore takes KIND:GLOB; name a function, binary or source file, or "
			 "write '%s:*' for all",
			 kind);
}

struct error *ignore_rules_parse(struct ignore_rules *rules, const char *text)
{
	__cleanup(name_items_deinit) struct name_list items = {};
	u64 listed = 0, kinds = 0, more;

	TRY(name_items_parse(&items, text));
	vector_for_each(item, &items) {
		char *glob = *item, *colon = end_of_kind(*item);

		if (colon) {
			*colon = '\0';
			glob = text_trim(colon + 1);
		}
		if (colon || !kinds || leads_to_kind(item, items.items + items.nr)) {
			TRY(finding_kinds_parse(text_trim(*item), &more));
			listed |= more;
			if (!colon)
				continue;
			kinds = listed;
			listed = 0;
		}
		if (!*glob)
			return no_glob(*item);
		TRY(vector_append(rules, (struct ignore_rule){ .kinds = kinds }));
		TRY(symbol_pattern_init(&vector_last(rules)->pattern, glob));
	}
	return listed ? no_glob(*vector_last(&items)) : NULL;
}

static bool fits_name(const struct symbol_pattern *pattern, const char *name)
{
	return name_is_made_from(name, pattern->text) ||
	       (pattern->glob && !fnmatch(pattern->glob, name, 0));
}

/* Any number of leading folders may be left out. */
static bool fits_path(const struct symbol_pattern *pattern, const char *path)
{
	while (path && !fits_name(pattern, path)) {
		path = strchr(path, '/');
		path = path ? path + 1 : NULL;
	}
	return path;
}

/* A finding has only the name of its source file, and the places of its function have the rest. */
static const char *source_path(const struct profile *profile, const struct finding *finding,
			       const char *name)
{
	vector_for_each(place, &profile->places) {
		const struct location *location = place->location;
		const struct source_line *line;

		if (!location || location->dso != finding->home ||
		    function_of(location) != finding->function)
			continue;
		line = caller_line(location);
		if (line->path && !strcmp(line->name, name))
			return line->path;
	}
	return NULL;
}

static bool fits_finding(const struct symbol_pattern *pattern, const struct profile *profile,
			 const struct finding *finding)
{
	const char *colon = strrchr(finding->srcline, ':');
	char file[NAME_MAX + 1];

	snprintf(file, sizeof(file), "%.*s", colon ? (int)(colon - finding->srcline) : 0,
		 finding->srcline);
	if (fits_name(pattern, finding->sym) || fits_name(pattern, finding->dso) ||
	    fits_name(pattern, file) || fits_name(pattern, finding->srcline))
		return true;
	return strchr(pattern->text, '/') && finding->home &&
	       (fits_path(pattern, finding->home->path) ||
		fits_path(pattern, source_path(profile, finding, file)));
}

static bool is_ignored(const struct profile *profile, const struct finding *finding)
{
	vector_for_each(rule, profile->ignore) {
		if (rule->kinds & BIT(finding->kind) &&
		    fits_finding(&rule->pattern, profile, finding))
			return true;
	}
	return false;
}

void ignore_mark_findings(struct profile *profile)
{
	vector_for_each(findings, &profile->input_findings) {
		vector_for_each(finding, findings)
			finding->is_ignored = profile->ignore && is_ignored(profile, finding);
	}
}
