#include "lib/session/symbol_survey.h"

#include <sys/stat.h>

#include "lib/base/hash_map.h"
#include "lib/base/nearest.h"
#include "lib/base/text.h"
#include "lib/symbol/display_name.h"

enum {
	MAX_LISTED = 5,
	MAX_LISTED_SIZE = 80,
};

struct sampled_location {
	const struct location *location;
	u64 samples;
};

struct sampled_function {
	const char *name;
	u64 samples;
};

DEFINE_INTEGER_MAP(sampled_map, struct sampled_location);
DEFINE_HASH_MAP(sum_by_name, const char *, u64, hash_string, strings_equal);
DEFINE_INTEGER_MAP(dso_set, bool);

struct sampled_functions {
	VECTOR(struct sampled_function); /* the hottest first */
};

struct survey {
	struct symbol_patterns *patterns;
	bool *is_exact;		    /* for each of them */
	struct sampled_map sampled; /* by location id */
	struct sampled_functions functions;
	VECTOR(struct session *) sessions; /* they have the JIT code */
};

struct survey_batch {
	VECTOR(const struct location *);
};

static void survey_deinit(struct survey *survey)
{
	free(survey->is_exact);
	sampled_map_deinit(&survey->sampled);
	vector_deinit(&survey->functions);
	vector_for_each(session, &survey->sessions)
		session_destroy(*session);
	vector_deinit(&survey->sessions);
}

static struct error *add_sample(void *context __maybe_unused, void *worker __maybe_unused,
				void *batch, const struct session_sample *sample)
{
	location_function(sample->location);
	return vector_append((struct survey_batch *)batch, sample->location);
}

/* A list is also taken as one name that has commas, and that is then all that was meant. */
static bool is_settled(const struct survey *survey)
{
	bool all = true;

	for (size_t i = 0; i < survey->patterns->nr; i++) {
		bool is_whole_list = name_is_list(survey->patterns->items[i].text);

		if (is_whole_list && survey->is_exact[i])
			return true;
		all &= is_whole_list || survey->is_exact[i];
	}
	return all;
}

static struct error *count_batch(void *context, void *state)
{
	struct survey_batch *batch = state;
	struct survey *survey = context;

	vector_for_each(location, batch) {
		struct sampled_location *known = sampled_map_get(&survey->sampled, (*location)->id);

		if (!known)
			return &error_no_memory;
		known->location = *location;
		for (size_t i = 0; !known->samples && i < survey->patterns->nr; i++)
			survey->is_exact[i] |= symbol_pattern_match(&survey->patterns->items[i],
								    MATCH_NAME, *location);
		known->samples++;
	}
	batch->nr = 0;
	return is_settled(survey) ? &session_stop : NULL;
}

static void deinit_batch(void *batch)
{
	vector_deinit((struct survey_batch *)batch);
}

static struct error *read_input(struct survey *survey, const char *path,
				const struct session_options *options)
{
	static const struct session_ops ops = { .batch_size = sizeof(struct survey_batch),
						.sample = add_sample,
						.consume = count_batch,
						.batch_deinit = deinit_batch };

	TRY(vector_append(&survey->sessions, NULL));
	TRY(session_open(path, options, vector_last(&survey->sessions)));
	TRY(session_run(*vector_last(&survey->sessions), &ops, survey));
	return session_finish(*vector_last(&survey->sessions));
}

static int compare_functions(const void *left, const void *right)
{
	const struct sampled_function *a = left, *b = right;

	return compare(b->samples, a->samples) ?: strcmp(a->name, b->name);
}

static struct error *list_functions(struct survey *survey)
{
	__cleanup(sum_by_name_deinit) struct sum_by_name sums = {};

	hash_map_for_each(entry, &survey->sampled) {
		const struct symbol *function = location_function(entry->value.location);
		u64 *sum;

		if (!function || function->is_unnamed)
			continue;
		sum = sum_by_name_get(&sums, function->name);
		if (!sum)
			return &error_no_memory;
		*sum += entry->value.samples;
	}
	hash_map_for_each(sum, &sums)
		TRY(vector_append(&survey->functions,
				  (struct sampled_function){ sum->key, sum->value }));
	vector_sort(&survey->functions, compare_functions);
	return NULL;
}

static bool matches_some(const struct survey *survey, const struct symbol_pattern *pattern,
			 enum symbol_match way)
{
	hash_map_for_each(entry, &survey->sampled) {
		if (symbol_pattern_match(pattern, way, entry->value.location))
			return true;
	}
	return false;
}

/* Then no other function will do in its place. */
static bool names_idle_function(const struct survey *survey, const char *name)
{
	__cleanup(dso_set_deinit) struct dso_set asked = {};

	hash_map_for_each(entry, &survey->sampled) {
		const struct dso *dso = entry->value.location->dso;
		bool *was_asked = dso_set_get(&asked, (uintptr_t)dso);

		if (was_asked && !*was_asked && dso_has_symbol(dso, name))
			return true;
		if (was_asked)
			*was_asked = true;
	}
	return false;
}

/* How well @typed picks @name, from 0 for not at all. A PLT entry only stands in for a function. */
static int closeness(const char *name, const char *typed)
{
	int kind = !strcasecmp(name, typed) ? 3 :
		   strstr(name, typed)	    ? 2 :
					      !!strcasestr(name, typed);

	return kind && !strstr(name, "@plt") ? kind + 3 : kind;
}

/* Keeps the functions that @typed picks best. */
static struct error *find_closest(const struct survey *survey, const char *typed,
				  struct sampled_functions *ret)
{
	int best = 1;

	vector_for_each(function, &survey->functions) {
		int fit = closeness(function->name, typed);

		ret->nr = fit > best ? 0 : ret->nr;
		best = max(best, fit);
		if (fit == best)
			TRY(vector_append(ret, *function));
	}
	return NULL;
}

/* The function that all of @found are, or are copies of; or NULL. */
static char *copy_only_name(const struct sampled_functions *found)
{
	const char *name = found->items[0].name;
	char *original = strndup(name, found->nr > 1 ? strcspn(name, ".") : strlen(name));

	vector_for_each(function, found) {
		if (original && !name_is_made_from(function->name, original))
			free(take(original));
	}
	return original;
}

static void list_candidates(struct buffer *hint, const struct sampled_functions *found)
{
	buffer_printf(hint, "it is part of %zu names: ", found->nr);
	for (size_t i = 0; i < min(found->nr, MAX_LISTED); i++) {
		buffer_add_string(hint, i ? ", " : "");
		name_add_short(hint, found->items[i].name, MAX_LISTED_SIZE);
	}
	buffer_printf(hint, "%s; give one of them, or a glob for all",
		      found->nr > MAX_LISTED ? ", ..." : "");
}

static void suggest_nearest(struct buffer *hint, const struct survey *survey, const char *typed)
{
	struct nearest nearest = { .typed = typed };

	vector_for_each(function, &survey->functions) {
		char plain[NEAREST_MAX_LENGTH + 1];

		nearest_consider(&nearest, function->name);
		/* What is left without the scopes and arguments of C++ will do as a part. */
		snprintf(plain, sizeof(plain), "%.*s", (int)strcspn(function->name, "<"),
			 function->name);
		nearest_consider(&nearest, strrchr(plain, ':') ? strrchr(plain, ':') + 1 : plain);
	}
	if (*nearest.best)
		buffer_printf(hint, "did you mean '%s'?", nearest.best);
}

static void sampled_functions_deinit(struct sampled_functions *functions)
{
	vector_deinit(functions);
}

static struct error *settle_part(const struct survey *survey, struct symbol_pattern *pattern)
{
	__cleanup(sampled_functions_deinit) struct sampled_functions found = {};
	__cleanup_buffer struct buffer hint = {};
	char *name;

	TRY(find_closest(survey, pattern->text, &found));
	name = found.nr ? copy_only_name(&found) : NULL;
	if (name) {
		free(pattern->text);
		pattern->text = name;
		return NULL;
	}
	if (found.nr)
		list_candidates(&hint, &found);
	else
		suggest_nearest(&hint, survey, pattern->text);
	return hint.size ? buffer_to_string(&hint, &pattern->hint) : NULL;
}

static struct error *settle(const struct survey *survey, struct symbol_pattern *pattern)
{
	const unsigned int ways = (pattern->ways | MATCH_INLINED) & ~MATCH_NAME;

	for_each_bit(way, ways) {
		pattern->ways = BIT(way);
		if (matches_some(survey, pattern, pattern->ways))
			return NULL;
	}
	pattern->ways = MATCH_NAME;
	return names_idle_function(survey, pattern->text) ? NULL : settle_part(survey, pattern);
}

static bool can_be_read_twice(const char *path)
{
	struct stat status;

	return strcmp(path, "-") && !stat(path, &status) &&
	       (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

struct error *symbol_survey(const char *const *paths, size_t nr, struct session_options *options)
{
	struct symbol_patterns *patterns = &options->filter.symbols;
	__cleanup(survey_deinit) struct survey survey = { .patterns = patterns };
	struct session_options unfiltered = *options;
	bool is_over;

	for (size_t i = 0; i < nr; i++) {
		if (!patterns->nr || !can_be_read_twice(paths[i]))
			return NULL;
	}
	survey.is_exact = calloc(patterns->nr, sizeof(*survey.is_exact));
	if (!survey.is_exact)
		return &error_no_memory;
	unfiltered.filter.symbols = (struct symbol_patterns){};
	for (size_t i = 0; i < nr && !is_settled(&survey); i++)
		TRY(read_input(&survey, paths[i], &unfiltered));

	is_over = is_settled(&survey);
	TRY(list_functions(&survey));
	for (size_t i = 0; i < patterns->nr; i++) {
		if (is_over || survey.is_exact[i] || name_is_list(patterns->items[i].text))
			patterns->items[i].ways = MATCH_NAME;
		else
			TRY(settle(&survey, &patterns->items[i]));
	}
	return NULL;
}
