/* Each function that trapped under record --trap is a finding. */
#include <fnmatch.h>
#include <inttypes.h>

#include "lib/analysis/code/faults.h"
#include "lib/analysis/code/fp_control.h"
#include "lib/analysis/findings/kinds/kind.h"
#include "lib/analysis/findings/odd_values.h"

enum {
	MAX_CALLERS = 4,
	MAX_LISTED = 4, /* stacks or lines */
};

/* An instruction, and the way there. */
struct trap_place {
	const struct location *location;
	const struct location *callers[MAX_CALLERS];
	u64 event;
};

struct trap_site {
	struct trap_place place;
	u32 flags;
	u64 traps;
	u32 first_flags;
	struct evidence first;
};

static u64 trap_place_hash(struct trap_place place)
{
	u64 hash = (uintptr_t)place.location;

	array_for_each(caller, place.callers)
		hash = hash_combine(hash, (uintptr_t)*caller);
	return hash;
}

#define trap_places_equal(a, b) (!memcmp(&(a), &(b), sizeof(struct trap_place)))

DEFINE_HASH_MAP(trap_sites, struct trap_place, struct trap_site, trap_place_hash,
		trap_places_equal);

static struct error *add_site(struct trap_sites *sites, const struct trap_site *more)
{
	struct trap_site *site = trap_sites_get(sites, more->place);
	u32 flags;
	u64 traps;

	if (!site)
		return &error_no_memory;
	flags = site->flags | more->flags;
	traps = site->traps + more->traps;
	if (!site->traps || more->first.time < site->first.time)
		*site = *more;
	site->flags = flags;
	site->traps = traps;
	return NULL;
}

static struct error *add_trap(struct trap_sites *sites, const struct session_sample *at,
			      const struct sample_facts *facts)
{
	const struct sample *sample = &at->sample;
	const struct stack stack =
		resolver_stack(at->resolver, at->thread, &at->event->attr, sample);
	struct trap_site site = {
		.place = { .location = at->location, .event = at->event->index },
		.flags = sample->trap_flags,
		.traps = 1,
		.first_flags = sample->trap_flags,
		.first = { .tid = sample->tid, .time = sample->time },
	};

	for (size_t i = 1; i < stack.nr && i <= MAX_CALLERS; i++)
		site.place.callers[i - 1] = stack.frames[i].location;
	insn_window_for_each(nearby, facts->window) {
		if (nearby->offset)
			continue;
		evidence_take(facts->arch, nearby, sample, &site.first);
		site.first.faults = lanes_trapped(facts->arch, nearby, sample);
	}
	return add_site(sites, &site);
}

static struct error *add(void *sites, const struct session_sample *at,
			 const struct sample_facts *facts)
{
	return at->sample.trap_flags ? add_trap(sites, at, facts) : NULL;
}

static struct error *merge(void *into, void *from)
{
	hash_map_for_each(entry, (struct trap_sites *)from)
		TRY(add_site(into, &entry->value));
	return NULL;
}

/* LAPACK and its ancestors find out how the arithmetic behaves by trying it. */
static bool is_probe(const struct location *location)
{
	const struct symbol *function = location_symbol(location);

	return function && !fnmatch("?(*_)@(ieeeck|[sd]lamc[h1-5]|[rd]1mach|machar)?([_.]*)",
				    function->name, FNM_EXTMATCH | FNM_CASEFOLD);
}

/* The sites of one function, the earliest first. */
struct trapped_function {
	const struct trap_site **sites;
	size_t nr;
};

static void format_callers(const struct trap_site *site, struct buffer *out)
{
	char label[FUNCTION_LABEL_MAX];

	for (unsigned int i = 0; i < MAX_CALLERS && site->place.callers[i]; i++)
		buffer_printf(out, "%s%s (%s)", i ? " < " : "",
			      function_label(site->place.callers[i], label),
			      site->place.callers[i]->dso->name);
}

static void format_line(const struct trap_site *site, struct buffer *out)
{
	const struct source_line *line = author_line(site->place.location);

	if (line->path)
		buffer_printf(out, "%s:%u", line->name, line->line);
	else
		buffer_printf(out, "0x%" PRIx64, site->place.location->address);
}

/* Appends a sentence with the texts that differ from the first site's, if there are any. */
static void list_others(struct buffer *out, const char *start, struct trapped_function function,
			void (*format)(const struct trap_site *, struct buffer *))
{
	struct buffer texts[MAX_LISTED + 1] = {};
	size_t nr = 0;

	for (size_t i = 0; i < function.nr && nr < ARRAY_SIZE(texts); i++) {
		bool is_new = true;

		texts[nr].size = 0;
		format(function.sites[i], &texts[nr]);
		for (size_t known = 0; known < nr; known++)
			is_new &= !!strcmp(buffer_string(&texts[known]), buffer_string(&texts[nr]));
		nr += is_new && (!i || texts[nr].size);
	}
	for (size_t i = 1; i < nr; i++)
		buffer_printf(out, "%s%s%s", i > 1 ? "; " : start,
			      i < MAX_LISTED ? buffer_string(&texts[i]) : "and more",
			      i + 1 < nr ? "" : ".");
	array_for_each(text, texts)
		buffer_deinit(text);
}

static void describe(struct buffer *out, const struct arch *arch, struct trapped_function function)
{
	const struct trap_site *first = function.sites[0];
	u32 later_flags = 0;

	for (size_t i = 0; i < function.nr; i++)
		later_flags |= function.sites[i]->flags & ~first->first_flags;
	buffer_add_string(out, "Exception: ");
	exceptions_format(arch, first->first_flags, out);
	evidence_format_faults(out, &first->first);
	buffer_add_string(out, later_flags ? "; later " : "");
	exceptions_format(arch, later_flags, out);
	buffer_add_string(out, first->place.callers[0] ? ". Called from " : "");
	format_callers(first, out);
	buffer_add_char(out, '.');
	list_others(out, " Later from ", function, format_callers);
	list_others(out, " It also trapped at ", function, format_line);
}

static struct error *add_finding(struct findings *findings, const struct session *session,
				 struct trapped_function function, bool is_earliest)
{
	const struct trap_site *first = function.sites[0];
	struct finding_draft draft = {
		.kind = FINDING_FP_TRAP,
		.event = first->place.event,
		.location = first->place.location,
		.began = { first->first.time, first->first.tid },
		.evidence = first->first,
		.advice.is_note = is_probe(first->place.location),
	};
	struct advice *advice = &draft.advice;

	for (size_t i = 0; i < function.nr; i++)
		draft.out_of = draft.samples += function.sites[i]->traps;
	describe(&advice->detail, session_arch(session), function);
	if (advice->is_note)
		buffer_add_string(
			&advice->remedy,
			"None: this function tests the arithmetic, and does so on purpose.");
	else
		advise_guarding(&advice->remedy, &draft.evidence.insn);
	if (is_earliest)
		buffer_add_string(&advice->detail,
				  " Each trap takes microseconds, so the traps distort this "
				  "recording's profile.");
	return findings_add(findings, session, &draft);
}

static int compare_functions(const struct trap_site *a, const struct trap_site *b)
{
	const struct function_key left = function_key_at(a->place.location, a->place.event);
	const struct function_key right = function_key_at(b->place.location, b->place.event);

	return memcmp(&left, &right, sizeof(left));
}

static int compare_times(const struct trap_site *a, const struct trap_site *b)
{
	return compare(a->first.time, b->first.time) ?: compare(a->first.tid, b->first.tid);
}

static int compare_sites(const void *left, const void *right)
{
	const struct trap_site *const *a = left, *const *b = right;

	return compare_functions(*a, *b) ?: compare_times(*a, *b);
}

/* The one that the report starts with. */
static const struct trap_site *leading_site(const struct trap_sites *sites)
{
	const struct trap_site *best = NULL;

	hash_map_for_each(entry, sites) {
		const struct trap_site *site = &entry->value;

		if (!best ||
		    (compare(is_probe(site->place.location), is_probe(best->place.location)) ?:
			     compare_times(site, best)) < 0)
			best = site;
	}
	return best;
}

static struct error *conclude(void *state, struct session *session, struct findings *findings)
{
	const struct trap_sites *sites = state;
	__cleanup_free const struct trap_site **sorted = calloc(sites->nr + 1, sizeof(void *));
	const struct trap_site *leading = leading_site(sites);
	size_t nr = 0;

	if (!sorted)
		return &error_no_memory;
	hash_map_for_each(entry, sites)
		sorted[nr++] = &entry->value;
	qsort(sorted, nr, sizeof(void *), compare_sites);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && !compare_functions(sorted[first], sorted[end]))
			end++;
		TRY(add_finding(findings, session,
				(struct trapped_function){ sorted + first, end - first },
				sorted[first] == leading));
	}
	return NULL;
}

static void deinit(void *sites)
{
	trap_sites_deinit(sites);
}

static const struct kind_tracker tracker = {
	sizeof(struct trap_sites), add, merge, conclude, deinit, NULL,
};

DEFINE_FINDING_KIND(FINDING_FP_TRAP) = {
	.name = "fp-trap",
	.seen = "This function raised an exception",
	.remedy = "Guard or rescale the operands of this instruction.",
	.where = "trap",
	.tone = TONE_WRONG,
	.scope = SCOPE_FUNCTION,
	.needs = NEEDS_TRAPS,
	.tracker = &tracker,
};
