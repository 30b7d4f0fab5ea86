#include "lib/analysis/variants/seeker.h"
#include "lib/symbol/linkage.h"

enum {
	TABLE_REACH = 8,	 /* words */
	MAX_NAMES_READ = 250000, /* the hottest function is always sought among all */
	MAX_NAMESAKES = 64,
};

struct namesakes {
	const struct variant_rules *rules;
	struct variant_name name;
	VECTOR(struct namesake {
		u64 address;
		struct variant_name name;
	});
};

static void namesakes_deinit(struct namesakes *namesakes)
{
	vector_deinit(namesakes);
}

static struct error *add_namesake(const char *text, u64 address, void *context)
{
	struct namesakes *namesakes = context;
	struct variant_name name = variant_name_parse(namesakes->rules, text);

	return name.job == namesakes->name.job && namesakes->nr < MAX_NAMESAKES ?
		       vector_append(namesakes, (struct namesake){ address, name }) :
		       NULL;
}

struct error *seek_by_name(struct inquiry *inquiry)
{
	const struct symbol *symbol = inquiry->entry->symbol;
	struct seeker *seeker = inquiry->seeker;
	__cleanup(namesakes_deinit) struct namesakes namesakes = {
		.rules = seeker->rules,
		.name = variant_name_parse(seeker->rules, symbol->name),
	};
	const char *const parts[NR_NAME_PARTS + 1] = { namesakes.name.parts[0],
						       namesakes.name.parts[1],
						       namesakes.name.parts[2] };

	if (symbol->is_unnamed || !*parts[0])
		return NULL;
	if (seeker->nr_name_searches++ &&
	    seeker->nr_name_searches * location_count_symbols(seeker->routines->known) >
		    MAX_NAMES_READ)
		return NULL;
	TRY(location_visit_symbols(seeker->routines->known, parts, add_namesake, &namesakes));
	vector_for_each(other, &namesakes) {
		const struct variant_word *word = other->name.word;
		const struct routine *routine = NULL;

		/* One source that was built several times gives them all the same name. */
		if (!word && !namesakes.name.word)
			TRY(routines_find(seeker->routines, other->address, &routine));
		if (routine && routine->bits >= WIDE && routine->bits > inquiry->entry->bits)
			inquiry->subject->seeks_unnamed = true;
		if (variant_name_level(&other->name) > variant_name_level(&namesakes.name) &&
		    seeker_cpu_has(seeker, word->flag))
			TRY(inquiry_consider(inquiry, other->address, TIE_NAME, word));
	}
	return NULL;
}

static struct error *find_handovers(struct seeker *seeker, const struct routine *routine,
				    struct handovers *ret)
{
	struct handovers *known = handover_map_get(&seeker->handovers, routine->symbol->start);

	if (!known)
		return &error_no_memory;
	if (!known->capacity) {
		TRY(vector_reserve(known, 1));
		TRY(routine_list_handovers(seeker->routines, routine, &seeker->pointers, known));
	}
	*ret = *known;
	return NULL;
}

/* A callee has the same structure in another register. */
static bool is_same_place(struct destination a, struct destination b, bool is_in_callee)
{
	if (is_in_callee && a.base != BASE_NONE)
		return a.offset == b.offset && a.base < BASE_NONE && b.base < BASE_NONE;
	return a.offset == b.offset && a.base == b.base;
}

static struct error *seek_in_place(struct inquiry *inquiry, const struct routine *routine,
				   struct destination place, bool is_in_callee)
{
	struct handovers handovers;

	TRY(find_handovers(inquiry->seeker, routine, &handovers));
	vector_for_each(other, &handovers) {
		if (is_same_place(place, other->destination, is_in_callee))
			TRY(inquiry_consider(inquiry, other->function, TIE_POINTER, NULL));
	}
	return NULL;
}

/* Portable code sets a pointer, and may then call a function that knows of better ones. */
static struct error *seek_in_chooser(struct inquiry *inquiry, const struct routine *chooser)
{
	struct handovers handovers;

	TRY(find_handovers(inquiry->seeker, chooser, &handovers));
	vector_for_each(own, &handovers) {
		if (own->function != inquiry->entry->symbol->start)
			continue;
		TRY(seek_in_place(inquiry, chooser, own->destination, false));
		for (size_t i = 0;
		     chooser->callees.nr <= MAX_WRAPPER_CALLEES && i < chooser->callees.nr; i++) {
			const struct routine *callee;

			TRY(routines_find(inquiry->seeker->routines, chooser->callees.items[i],
					  &callee));
			if (callee)
				TRY(seek_in_place(inquiry, callee, own->destination, true));
		}
	}
	return NULL;
}

static struct error *seek_in_table(struct inquiry *inquiry, const struct range *own)
{
	const struct ranges *pointers = &inquiry->seeker->pointers;
	const u64 reach = TABLE_REACH * (own->end - own->start);

	if (!hot_function_is_dominant(inquiry->subject->hot) ||
	    inquiry->entry != inquiry->subject->hot->routine ||
	    location_has_in_got(inquiry->seeker->routines->known, own->start))
		return NULL;
	for (size_t i = ranges_count_up_to(pointers, own->start - min(own->start, reach + 1));
	     i < ranges_count_up_to(pointers, own->start + reach); i++)
		TRY(inquiry_consider(inquiry, pointers->items[i].value, TIE_TABLE, NULL));
	return NULL;
}

struct error *seek_by_address(struct inquiry *inquiry)
{
	__cleanup(routine_list_deinit) struct routine_list choosers = {};
	const u64 start = inquiry->entry->symbol->start;
	struct seeker *seeker = inquiry->seeker;

	if (!inquiry->subject->seeks_unnamed)
		return NULL;
	TRY(mentions_list(&seeker->mentions, seeker->routines, start, &choosers));
	vector_for_each(pointer, &seeker->pointers) {
		if (pointer->value != start)
			continue;
		TRY(seek_in_table(inquiry, pointer));
		TRY(mentions_list(&seeker->mentions, seeker->routines, pointer->start, &choosers));
	}
	vector_for_each(chooser, &choosers)
		TRY(seek_in_chooser(inquiry, *chooser));
	return NULL;
}

/* @narrow is the step of @caller that calls the hot code, or is that code. */
static struct error *seek_beside_step(struct inquiry *inquiry, const struct routine *caller,
				      u32 narrow)
{
	struct hot_subject *subject = inquiry->subject;

	vector_for_each(step, &caller->steps) {
		struct inquiry trial = {
			inquiry->seeker, subject, inquiry->entry, {}, inquiry->loop
		};
		const struct routine *named = subject->hot->wider.entry;
		enum choice choice;

		if (!step->callee)
			continue;
		if (subject->seeks_unnamed || inquiry->loop) {
			/* A sampled callee tells nothing before it is known to be a variant. */
			struct hot_subject copy = *subject;

			trial.subject = &copy;
			TRY(inquiry_consider(&trial, step->callee, TIE_BRANCH, NULL));
		}
		if (!trial.best.tie && !(named && named->symbol->start == step->callee))
			continue;
		choice = routine_choice(inquiry->seeker->routines, caller, narrow,
					step - caller->steps.items);
		subject->is_cleared |= choice == CHOICE_BY_SIZE;
		if (choice && trial.best.tie && variant_is_better(&trial.best, &inquiry->best))
			inquiry->best = trial.best;
	}
	return NULL;
}

struct error *seek_by_branch(struct inquiry *inquiry)
{
	const struct routine *routine = inquiry->entry;
	u32 hottest = routine_step_at(routine, inquiry->subject->hot->hottest->address);
	struct routine loop = routine_loop_at(routine, hottest);
	struct inquiry of_loop;

	vector_for_each(caller, &inquiry->subject->callers) {
		vector_for_each(step, &(*caller)->steps) {
			if (step->callee == routine->symbol->start)
				TRY(seek_beside_step(inquiry, *caller,
						     step - (*caller)->steps.items));
		}
	}
	/* The baseline's variant may be inlined into the function that chooses. */
	of_loop = *inquiry;
	of_loop.loop = &loop;
	if (loop.steps.nr)
		TRY(seek_beside_step(&of_loop, routine, hottest));
	inquiry->best = of_loop.best;
	return NULL;
}
