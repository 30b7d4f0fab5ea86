#include <fnmatch.h>

#include "cmd/command.h"
#include "cmd/output.h"
#include "lib/event/catalog.h"
#include "lib/event/explain.h"
#include "lib/event/paths.h"
#include "lib/event/pfm.h"
#include "lib/event/pmu_model.h"

enum {
	NAME_WIDTH = 50,
	/* Beside the bits of enum event_kind. */
	SHOW_PATHS = BIT(NR_EVENT_KINDS),
};

static const struct list_topic {
	const char *name;
	const char *other_name;
	const char *label;
} topics[NR_EVENT_KINDS + 1] = {
	[EVENT_HARDWARE] = { "hw", "hardware", "Hardware event" },
	[EVENT_CACHE] = { "cache", "hwcache", "Hardware cache event" },
	[EVENT_SOFTWARE] = { "sw", "software", "Software event" },
	[EVENT_PMU] = { "pmu", "sysfs", "Kernel PMU event" },
	[EVENT_MODEL] = { "model", "pfm", "Model-specific event" },
	[EVENT_TRACEPOINT] = { "tracepoint", "tracepoints", "Tracepoint event" },
	[NR_EVENT_KINDS] = { "regs", "registers", NULL },
};

struct list_command {
	struct pmu_list pmus;
	const struct pmu_model *model; /* of --pmu: list what it has, not what opens here */
	struct probe probe;
	bool can_probe;
	const char *pattern; /* NULL for all */
	size_t nr_listed;
	struct buffer out;
};

static void listing_deinit(struct list_command *listing)
{
	pmu_list_deinit(&listing->pmus);
	buffer_deinit(&listing->out);
}

static bool matches(const char *pattern, const char *name)
{
	return name &&
	       (!pattern || strcasestr(name, pattern) || !fnmatch(pattern, name, FNM_CASEFOLD));
}

static bool is_available(struct list_command *listing, const struct catalog_entry *entry)
{
	const struct pmu *core = listing->pmus.nr_core ? listing->pmus.items : NULL;
	struct event event = { .name = (char *)entry->name, .pmu = core };
	struct error *err;

	if (entry->kind != EVENT_HARDWARE && entry->kind != EVENT_CACHE)
		return entry->kind != EVENT_MODEL || core;
	event.attr.perf = *entry->attr;
	event.attr.perf.exclude_kernel = true;
	if (!listing->model)
		return listing->can_probe && probe_attr(&listing->probe, &event);
	err = pmu_model_check(&event, 1);
	error_destroy(err);
	return !err;
}

static void list_entry(const struct catalog_entry *entry, void *context)
{
	struct list_command *listing = context;
	struct buffer *out = &listing->out;
	size_t start = out->size;

	if (!(matches(listing->pattern, entry->name) || matches(listing->pattern, entry->alias)) ||
	    !is_available(listing, entry))
		return;
	buffer_printf(out, "  %s", entry->name);
	if (entry->alias)
		buffer_printf(out, " OR %s", entry->alias);
	buffer_printf(out, "%*s [%s]\n", max(NAME_WIDTH + 2 - (int)(out->size - start), 0), "",
		      topics[entry->kind].label);
	if (entry->description && listing->pattern)
		buffer_printf(out, "      %s\n", entry->description);
	listing->nr_listed++;
}

static void list_syntax(struct list_command *listing)
{
	static const char *const forms[][2] = {
		{ "rNNN", "Raw hardware event" },
		{ "PMU/TERM=VALUE[,...]/", "Event of a PMU in sysfs" },
		{ "mem:ADDRESS[/LENGTH][:ACCESS]", "Hardware breakpoint" },
	};

	array_for_each(form, forms)
		buffer_printf(&listing->out, "  %-*s [%s]\n", NAME_WIDTH, (*form)[0], (*form)[1]);
}

/* @word is a topic, a part of a name, a glob, or NULL for everything. */
static struct error *list_word(struct list_command *listing, const char *word)
{
	u64 shown = word ? ALL_EVENT_KINDS : ALL_EVENT_KINDS | SHOW_PATHS;
	struct error *err;

	listing->pattern = word;
	listing->nr_listed = 0;
	array_for_each(topic, topics) {
		if (word &&
		    (!strcasecmp(word, topic->name) || !strcasecmp(word, topic->other_name))) {
			shown = BIT(topic - topics);
			listing->pattern = NULL;
		}
	}
	if (listing->model)
		shown &= ~(BIT(EVENT_TRACEPOINT) | BIT(EVENT_SOFTWARE) | SHOW_PATHS);

	err = catalog_for_each(&listing->pmus, shown, list_entry, listing);
	if (err && (shown == BIT(EVENT_TRACEPOINT) || !listing->nr_listed))
		return error_wrap(err, "cannot list all events for '%s'", word ?: "*");
	if (err && !word)
		buffer_printf(&listing->out, "  (no tracepoints: %s)\n", err->message);
	error_destroy(err);
	if (!word)
		list_syntax(listing);
	if (shown & SHOW_PATHS) {
		buffer_printf(&listing->out, "%sRegisters by capture path\n", word ? "" : "\n");
		return paths_describe(&listing->out);
	}
	if (!listing->nr_listed)
		return error_new(ERROR_OTHER, "no event of this %s matches '%s'; see 'xperf list'",
				 listing->model ? "PMU" : "machine", word ?: "*");
	return NULL;
}

static struct error *list(struct list_command *listing, char **words)
{
	struct error *err = listing->model ? NULL : probe_init(&listing->probe, false);

	listing->can_probe = !err;
	error_destroy(err);
	TRY(pmu_list_load(&listing->pmus));
	if (!*words && listing->model) {
		explain_model(listing->model, &listing->out);
		return NULL;
	}
	do {
		TRY(list_word(listing, *words));
	} while (*words && *++words);
	return NULL;
}

static struct error *explain(struct list_command *listing, char **texts)
{
	__cleanup_event_list struct event_list events = {};

	if (!*texts)
		return error_new(ERROR_USAGE,
				 "--explain needs an event, as in --explain cycles:pp");
	for (; *texts; texts++)
		TRY(event_list_parse(&events, &listing->pmus, *texts));
	return explain_events(&events, &listing->out);
}

static struct error *imitate(struct list_command *listing, const char *name)
{
	__cleanup_buffer struct buffer names = {};

	listing->model = pmu_model_find(name);
	if (listing->model) {
		pfm_imitate(listing->model->pfm_name);
		return pmu_list_imitate(&listing->pmus, listing->model);
	}
	pmu_model_names(", ", &names);
	return error_new(ERROR_USAGE, "unknown PMU model '%s'; xperf can explain %s", name,
			 buffer_string(&names));
}

static const char *pmu_help(struct buffer *text)
{
	buffer_add_string(text, "act as if the CPU had this PMU: ");
	pmu_model_names(" or ", text);
	return buffer_string(text);
}

int cmd_list(int argc, char **argv)
{
	__cleanup(listing_deinit) struct list_command listing = {};
	__cleanup_buffer struct buffer help = {};
	const char *pmu = NULL, *explained = NULL;
	const struct option_spec options[] = {
		OPT_STRING(0, "pmu", "NAME", &pmu, pmu_help(&help)),
		OPT_OPTIONAL(0, "explain", "EVENT", option_set_string, &explained,
			     "show the attr that EVENT becomes, field by field"),
		OPT_CALLBACK(0, "no-pager", NULL, option_no_pager, NULL, "do not use a pager"),
		OPT_VERBOSITY,
		{},
	};
	const struct usage usage = {
		"xperf list [--pmu=NAME] [hw|cache|sw|pmu|model|tracepoint|regs|PATTERN]...\n"
		"       xperf list [--pmu=NAME] --explain EVENT...",
		options, argc, false
	};
	char **operands = parse_options(argc, argv, &usage);
	struct error *err = pmu ? imitate(&listing, pmu) : NULL;

	/* --explain=EVENT joins the operands, in the place of the option that held it. */
	if (explained && *explained)
		*--operands = (char *)explained;
	output_begin();
	if (!err)
		err = explained ? explain(&listing, operands) : list(&listing, operands);
	return exit_status(output_end(err ?: output_write(&listing.out)));
}
