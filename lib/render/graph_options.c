#include "lib/render/graph_options.h"

#include <ctype.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

static bool find_word(const char *word, const char *const *words, unsigned int *ret)
{
	for (unsigned int i = 0; words[i]; i++) {
		if (!strcasecmp(word, words[i])) {
			*ret = i;
			return true;
		}
	}
	return false;
}

static bool apply_word(struct graph_options *options, const char *word, bool *seen_threshold)
{
	static const char *const shapes[] = { "graph", "fractal", "flat", "folded", "none", NULL };
	static const char *const orders[] = { "", "caller", "callee", NULL };
	static const char *const values[] = { "percent", "period", "count", NULL };
	static const char *const keys[] = { "function", "address", "srcline", NULL };
	unsigned int key;

	if (isdigit((u8)*word) || *word == '.') {
		if (*seen_threshold)
			return text_to_u64(word, &options->max_branches);
		*seen_threshold = true;
		return text_to_percent(word, &options->min_percent);
	}
	if (find_word(word, keys, &key)) {
		options->by_line = key;
		return true;
	}
	return find_word(word, shapes, &options->shape) ||
	       find_word(word, orders, &options->order) || find_word(word, values, &options->value);
}

struct error *graph_options_parse(struct graph_options *options, const char *text)
{
	__cleanup_free char *copy = strdup(text);
	bool seen_threshold = false;
	char *list = copy, *word;

	if (!copy)
		return &error_no_memory;
	while ((word = text_next_item(&list))) {
		if (!apply_word(options, word, &seen_threshold))
			return error_new(
				ERROR_USAGE,
				"unknown call graph setting '%s'; choose among graph|fractal|flat|folded|none, "
				"a percentage, caller|callee, function|srcline and percent|period|count",
				word);
	}
	return NULL;
}
