#include "lib/analysis/findings/fail_on.h"

#include "lib/base/text.h"

struct error *finding_kinds_parse(const char *name, u64 *ret)
{
	enum finding_kind kind;

	*ret = ALL_FINDING_KINDS;
	if (!strcasecmp(name, "any"))
		return NULL;
	TRY(finding_kind_parse(name, &kind));
	*ret = BIT(kind);
	return NULL;
}

static struct error *add_rule(struct fail_on *rules, char *text)
{
	const char *name = text_trim(strsep(&text, ":"));
	double percent = 0;
	u64 kinds;

	TRY(finding_kinds_parse(name, &kinds));
	if (text && !text_to_percent(text, &percent))
		return error_new(ERROR_USAGE, "'%s' after '%s:' is not a percentage from 0 to 100",
				 text, name);
	rules->kinds |= kinds;
	rules->named |= kinds == ALL_FINDING_KINDS ? 0 : kinds;
	for_each_bit(kind, kinds)
		rules->min_percent[kind] = percent;
	return NULL;
}

struct error *fail_on_parse(struct fail_on *rules, const char *text)
{
	__cleanup_free char *copy = strdup(text);
	char *list = copy, *rule;

	if (!copy)
		return &error_no_memory;
	/* An unset shell variable must not turn a check off. */
	if (!text[strspn(text, ", \t")])
		return error_new(ERROR_USAGE, "--fail-on names no kind; try 'any' or 'denormal:5'");
	while ((rule = text_next_item(&list)))
		TRY(add_rule(rules, rule));
	return NULL;
}

bool fail_on_applies(const struct fail_on *rules, const struct findings *findings,
		     enum finding_kind kind, double *ret_percent)
{
	vector_for_each(first, findings) {
		if (first->kind != kind || !fail_on_counts(rules, first))
			continue;
		*ret_percent = 0;
		vector_for_each(finding, findings) {
			if (finding->kind == kind && fail_on_counts(rules, finding) &&
			    !strcmp(finding->event, first->event))
				*ret_percent += finding->percent;
		}
		if (*ret_percent >= rules->min_percent[kind])
			return true;
	}
	return false;
}
