#include "lib/analysis/findings/fail_on.h"

#include "lib/base/text.h"

static struct error *add_rule(struct fail_on *rules, char *text)
{
	const char *name = text_trim(strsep(&text, ":"));
	u64 kinds = ALL_FINDING_KINDS;
	double percent = 0;

	if (strcasecmp(name, "any")) {
		enum finding_kind kind;

		TRY(finding_kind_parse(name, &kind));
		kinds = BIT(kind);
		rules->named |= kinds;
	}
	if (text && !text_to_percent(text, &percent))
		return error_new(ERROR_USAGE, "'%s' after '%s:' is not a percentage from 0 to 100",
				 text, name);
	rules->kinds |= kinds;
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

static bool counts_as(const struct fail_on *rules, const struct finding *finding,
		      enum finding_kind kind)
{
	return finding->kind == kind &&
	       (finding->is_note ? rules->named : rules->kinds) & BIT(kind);
}

bool fail_on_applies(const struct fail_on *rules, const struct findings *findings,
		     enum finding_kind kind, double *ret_percent)
{
	vector_for_each(first, findings) {
		if (!counts_as(rules, first, kind))
			continue;
		*ret_percent = 0;
		vector_for_each(finding, findings) {
			if (counts_as(rules, finding, kind) &&
			    !strcmp(finding->event, first->event))
				*ret_percent += finding->percent;
		}
		if (*ret_percent >= rules->min_percent[kind])
			return true;
	}
	return false;
}
