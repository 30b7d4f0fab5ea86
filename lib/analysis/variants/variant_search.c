#include "lib/analysis/variants/variant_search.h"

#include <fnmatch.h>

#include "lib/analysis/variants/seeker.h"
#include "lib/symbol/linkage.h"

enum {
	CALLER_REACH = 256 << 10, /* bytes; a kernel's callers are linked near it */
	SHORT_JUMP = 128,
	SMALL_FILE = 2 << 20,
};

/* What it takes of a function whose name has no sign of being a variant's. */
static const double LEAST_PLAIN_PERCENT = 1;

static void seeker_deinit(struct seeker *seeker)
{
	vector_for_each(subject, &seeker->subjects)
		vector_deinit(&subject->callers);
	vector_deinit(&seeker->subjects);
	width_map_deinit(&seeker->widths);
	vector_deinit(&seeker->pointers);
	mentions_deinit(&seeker->mentions);
	hash_map_for_each(entry, &seeker->handovers)
		vector_deinit(&entry->value);
	handover_map_deinit(&seeker->handovers);
}

void variant_search_deinit(struct variant_search *search)
{
	vector_deinit(&search->sampled);
	vector_deinit(&search->hot);
	routines_deinit(&search->routines);
}

typedef struct error *seek_fn(struct inquiry *inquiry);

static struct error *inquire(struct seeker *seeker, struct hot_subject *subject, seek_fn *seek)
{
	struct inquiry inquiry = { seeker, subject, subject->hot->routine, subject->hot->wider,
				   NULL };

	TRY(seek(&inquiry));
	subject->hot->wider = inquiry.best;
	return NULL;
}

/* A caller stands for a helper if it was seen to run; or else if three in four agree. */
static struct error *inquire_of_callers(struct seeker *seeker, struct hot_subject *subject,
					seek_fn *seek)
{
	struct variant of_sampled = {}, of_any = {};
	size_t nr_without = 0;

	if (subject->hot->wider.tie)
		return NULL;
	vector_for_each(caller, &subject->callers) {
		struct inquiry inquiry = { seeker, subject, *caller, {}, NULL };

		TRY(seek(&inquiry));
		nr_without += !inquiry.best.tie;
		if (inquiry.best.tie && seeker_saw(seeker, *caller))
			of_sampled = inquiry.best;
		if (inquiry.best.tie)
			of_any = inquiry.best;
	}
	subject->hot->wider =
		4 * nr_without <= subject->callers.nr && !of_sampled.tie ? of_any : of_sampled;
	return NULL;
}

static struct error *list_callers(struct seeker *seeker, const struct mentions *mentions,
				  struct hot_subject *subject)
{
	__cleanup(routine_list_deinit) struct routine_list near = {};
	const struct routine *routine = subject->hot->routine;
	const u64 start = routine->symbol->start;
	const bool is_small = location_code(seeker->routines->known).bytes.size <= SMALL_FILE;

	TRY(mentions_list(mentions, seeker->routines, start, &near));
	/* Asking about the padding between functions has all of a binary surveyed. */
	for (u64 at = start - min(start, SHORT_JUMP); is_small && at < start + SHORT_JUMP;
	     at += FUNCTION_ALIGNMENT / 2)
		TRY(routine_list_add(&near, seeker->routines, at));
	vector_for_each(other, &near) {
		if (*other != routine && routine_calls(*other, routine))
			TRY(vector_append(&subject->callers, *other));
	}
	return NULL;
}

static struct error *find_callers(struct seeker *seeker)
{
	__cleanup(mentions_deinit) struct mentions mentions = {};

	vector_for_each(subject, &seeker->subjects)
		TRY(mentions_want(&mentions, subject->hot->routine->symbol->start));
	TRY(mentions_search(&mentions, seeker->routines, CALLER_REACH));
	vector_for_each(subject, &seeker->subjects)
		TRY(list_callers(seeker, &mentions, subject));
	return NULL;
}

/* This is what reads all of the code. */
static struct error *find_choosers(struct seeker *seeker)
{
	__cleanup(ranges_deinit) struct ranges entries = {};

	vector_for_each(subject, &seeker->subjects) {
		if (!subject->seeks_unnamed)
			continue;
		TRY(mentions_want(&seeker->mentions, subject->hot->routine->symbol->start));
		vector_for_each(caller, &subject->callers)
			TRY(mentions_want(&seeker->mentions, (*caller)->symbol->start));
	}
	if (!seeker->mentions.wanted.nr)
		return NULL;
	vector_for_each(entry, &seeker->mentions.wanted)
		TRY(vector_append(&entries, *entry));
	TRY(ranges_sort(&entries));
	ranges_index(&entries);
	TRY(location_list_pointers(seeker->routines->known, &seeker->pointers));
	vector_for_each(pointer, &seeker->pointers) {
		if (ranges_find(&entries, pointer->value))
			TRY(mentions_want(&seeker->mentions, pointer->start));
	}
	return mentions_search(&seeker->mentions, seeker->routines, UINT64_MAX);
}

static const struct variant_library *find_library(const struct seeker *seeker)
{
	const char *file = seeker->routines->known->dso->name;
	const struct symbol *hottest = location_symbol(seeker->routines->known);

	for (const struct variant_library *library = seeker->rules->libraries; library->files;
	     library++) {
		if (!fnmatch(library->files, file, FNM_EXTMATCH) ||
		    (hottest && !fnmatch(library->functions, hottest->name, FNM_EXTMATCH)))
			return library;
	}
	return NULL;
}

static void find_option(struct variant_search *search)
{
	const char *glob = search->library ? search->library->option : NULL;
	size_t length;

	for (const char *at = search->command ?: ""; glob && *at; at += length + !!at[length]) {
		length = strcspn(at, " ");
		snprintf(search->option, sizeof(search->option), "%.*s", (int)length, at);
		if (!fnmatch(glob, search->option, FNM_EXTMATCH))
			return;
	}
	*search->option = '\0';
}

bool location_knows_best(const struct variant_rules *rules, const struct location *location)
{
	const struct symbol *function = location_symbol(location);

	for (const struct variant_library *library = rules ? rules->libraries : NULL;
	     library && library->files; library++) {
		if (library->knows_best &&
		    (!fnmatch(library->files, location->dso->name, FNM_EXTMATCH) ||
		     (function && !fnmatch(library->functions, function->name, FNM_EXTMATCH))))
			return true;
	}
	return false;
}

static struct error *add_subject(struct seeker *seeker, struct hot_function *hot)
{
	const unsigned int widths[] = { WIDE, seeker->search->cpu.floats };
	const struct symbol *symbol = location_extent(hot->hottest);
	struct hot_subject subject = { .hot = hot };
	bool may_gain = false, is_likely;

	if (!symbol)
		return NULL;
	/* A search of all the names for each function of a large program would take long. */
	is_likely = hot->percent >= LEAST_PLAIN_PERCENT ||
		    variant_name_parse(seeker->rules, symbol->name).word;
	if ((!is_likely && !symbol->is_unnamed) || location_knows_best(seeker->rules, hot->hottest))
		return NULL;
	TRY(routines_find(seeker->routines, symbol->start, &hot->routine));
	if (!hot->routine || hot->routine->has_crypto)
		return NULL;
	array_for_each(bits, widths) {
		if (seeker_found_width(seeker, *bits) || !seeker_expects_gain(seeker, hot, *bits))
			continue;
		may_gain = true;
		subject.seeks_unnamed |=
			symbol->is_unnamed && seeker_may_be_held_back(seeker, hot, *bits);
	}
	if (may_gain && (subject.seeks_unnamed || is_likely))
		return vector_append(&seeker->subjects, subject);
	return NULL;
}

static struct error *find_subjects(struct seeker *seeker)
{
	struct byte_span code = location_code(seeker->routines->known).bytes;
	const struct variant_library *library = seeker->search->library;
	const unsigned int cpu_bits = seeker->search->cpu.floats;

	if (code.size > SMALL_FILE && !seeker->rules->may_be_wide(code))
		return NULL;
	TRY(seeker_survey(seeker));
	if (seeker_found_width(seeker, library && library->widest ? min(library->widest, cpu_bits) :
								    cpu_bits))
		return NULL;
	vector_for_each(hot, &seeker->search->hot)
		TRY(add_subject(seeker, hot));
	return NULL;
}

struct error *variant_search_run(struct variant_search *search)
{
	__cleanup(seeker_deinit) struct seeker seeker = {
		.search = search,
		.routines = &search->routines,
		.rules = search->routines.rules,
	};

	search->library = find_library(&seeker);
	find_option(search);
	TRY(find_subjects(&seeker));
	TRY(find_callers(&seeker));
	vector_for_each(subject, &seeker.subjects) {
		TRY(inquire(&seeker, subject, seek_by_name));
		if (subject->hot->routine->ops || hot_function_is_dominant(subject->hot))
			TRY(inquire_of_callers(&seeker, subject, seek_by_name));
		subject->seeks_unnamed &= !subject->hot->wider.tie && !subject->is_cleared;
		TRY(inquire(&seeker, subject, seek_by_branch));
	}
	TRY(find_choosers(&seeker));
	vector_for_each(subject, &seeker.subjects) {
		TRY(inquire(&seeker, subject, seek_by_address));
		TRY(inquire_of_callers(&seeker, subject, seek_by_address));
	}
	/* A library asks for all the extensions of a level at once, whichever a function uses. */
	vector_for_each(subject, &seeker.subjects) {
		struct variant *wider = &subject->hot->wider;

		if (subject->is_cleared || (wider->tie && wider->tie != TIE_NAME &&
					    wider->kernel->bits & seeker.lacked_bits))
			*wider = (struct variant){};
	}
	return NULL;
}
