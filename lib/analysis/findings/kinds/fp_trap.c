/* Each instruction that trapped under record --trap is a finding by itself. */
#include "lib/analysis/code/fp_control.h"
#include "lib/analysis/findings/kinds/kind.h"

enum {
	MAX_CALLERS = 4
};

struct trap_site {
	const struct location *location;
	u32 event;
	u32 flags;
	u64 traps;
	struct first_trap {
		const struct location *callers[MAX_CALLERS];
		struct evidence evidence;
	} first;
};

DEFINE_INTEGER_MAP(trap_sites, struct trap_site);

static struct error *add(void *sites, const struct session_sample *at,
			 const struct sample_facts *facts)
{
	const struct sample *sample = &at->sample;
	struct trap_site *site;
	struct stack stack;

	if (!sample->trap_flags)
		return NULL;
	site = trap_sites_get(sites, (u64)at->location->id << 32 | at->event->index);
	if (!site)
		return &error_no_memory;
	site->flags |= sample->trap_flags;
	if (site->traps++)
		return NULL;

	site->location = at->location;
	site->event = at->event->index;
	site->first.evidence = (struct evidence){ .tid = sample->tid, .time = sample->time };
	insn_window_for_each(nearby, facts->window) {
		if (!nearby->offset)
			evidence_take(facts->arch, nearby, sample, &site->first.evidence);
	}
	stack = resolver_stack(at->resolver, at->thread, &at->event->attr, sample);
	for (size_t i = 1; i < stack.nr && i <= MAX_CALLERS; i++)
		site->first.callers[i - 1] = stack.frames[i].location;
	return NULL;
}

static struct error *merge(void *into, void *from)
{
	hash_map_for_each(entry, (struct trap_sites *)from) {
		struct trap_site *site = trap_sites_get(into, entry->key), sum = entry->value;

		if (!site)
			return &error_no_memory;
		if (site->traps && site->first.evidence.time <= sum.first.evidence.time)
			sum.first = site->first;
		sum.traps += site->traps;
		sum.flags |= site->flags;
		*site = sum;
	}
	return NULL;
}

static void describe(struct buffer *out, const struct arch *arch, const struct trap_site *site)
{
	char label[FUNCTION_LABEL_MAX];

	buffer_add_string(out, "Exception: ");
	exceptions_format(arch, site->flags, out);
	for (unsigned int i = 0; i < MAX_CALLERS && site->first.callers[i]; i++)
		buffer_printf(out, "%s%s", i ? " < " : ". Called from ",
			      function_label(site->first.callers[i], label));
	buffer_add_char(out, '.');
}

static struct error *conclude(void *sites, struct session *session, struct findings *findings)
{
	hash_map_for_each(entry, (struct trap_sites *)sites) {
		const struct trap_site *site = &entry->value;
		struct finding_draft draft = {
			.kind = FINDING_FP_TRAP,
			.event = site->event,
			.location = site->location,
			.samples = site->traps,
			.out_of = site->traps,
			.began = site->first.evidence.time,
			.evidence = site->first.evidence,
		};

		describe(&draft.advice.detail, session_arch(session), site);
		TRY(findings_add(findings, session, &draft));
	}
	return NULL;
}

static void deinit(void *sites)
{
	trap_sites_deinit(sites);
}

static const struct kind_tracker tracker = { sizeof(struct trap_sites), add, merge, conclude,
					     deinit };

DEFINE_FINDING_KIND(FINDING_FP_TRAP) = {
	.name = "fp-trap",
	.seen = "This instruction raised an exception",
	.remedy = "Guard or rescale the operands of this instruction.",
	.where = "trap",
	.tone = TONE_WRONG,
	.scope = SCOPE_INSTRUCTION,
	.needs = NEEDS_TRAPS,
	.tracker = &tracker,
};
