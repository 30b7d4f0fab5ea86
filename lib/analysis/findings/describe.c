#include "lib/analysis/findings/describe.h"

#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/base/text.h"

static struct error *copy_printable(const char *text, char **ret)
{
	__cleanup_buffer struct buffer copy = {};

	buffer_add_printable(&copy, text);
	return buffer_to_string(&copy, ret);
}

struct error *findings_init(struct findings *findings, const struct recording *recording)
{
	*findings = (struct findings){
		.rank = recording->rank,
		.events = calloc(recording->events.nr + 1, sizeof(*findings->events)),
	};
	if (!findings->events)
		return &error_no_memory;
	vector_for_each(event, &recording->events) {
		TRY(copy_printable(event->name, &findings->events[findings->nr_events].name));
		findings->events[findings->nr_events++].amount = recorded_event_amount(event);
	}
	return copy_printable(recording->name, &findings->input);
}

/* Appends " OPTION ARG" for a shell. */
static void add_option(struct buffer *out, const char *option, const char *arg)
{
	static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				       "0123456789_-+./:@,=%";

	buffer_printf(out, " %s ", option);
	if (*arg && !arg[strspn(arg, harmless)]) {
		buffer_add_string(out, arg);
		return;
	}
	buffer_add_char(out, '\'');
	for (; *arg; arg++) {
		if (*arg == '\'')
			buffer_add_string(out, "'\\'");
		buffer_add_char(out, *arg);
	}
	buffer_add_char(out, '\'');
}

static void begin_command(struct buffer *out, const struct findings *findings, const char *name)
{
	buffer_printf(out, "xperf %s", name);
	if (!strcmp(findings->input, "standard input"))
		add_option(out, "-i", "FILE");
	else if (strcmp(findings->input, "perf.data"))
		add_option(out, "-i", findings->input);
}

static struct error *set_command(struct finding *finding, const struct findings *findings,
				 const struct finding_draft *draft)
{
	const struct kind_descriptor *kind = finding_kinds[draft->kind];
	const struct symbol *function = location_function(draft->location);
	bool has_name = function && !function->is_unnamed;
	__cleanup_buffer struct buffer text = {};

	if (kind->scope == SCOPE_THREADS) {
		begin_command(&text, findings, "regs");
		buffer_printf(&text, " --tid %d --time %" PRIu64 ".%06" PRIu64 ",",
			      draft->began.tid, draft->began.time / NSEC_PER_SEC,
			      draft->began.time % NSEC_PER_SEC / NSEC_PER_USEC);
		return buffer_to_string(&text, &finding->command);
	}
	begin_command(&text, findings,
		      kind->where || (draft->evidence.nr_operands && kind->tone != TONE_SLOW) ?
			      "regs" :
			      "annotate");
	if (!has_name)
		add_option(&text, "--dso", finding->dso);
	if (has_name || finding->function)
		add_option(&text, "--sym", finding->sym);
	if (kind->where)
		add_option(&text, "--where", kind->where);
	return buffer_to_string(&text, &finding->command);
}

/* The place is that of the evidence's instruction, which may be a few from its sample's. */
static struct error *set_place(struct finding *finding, const struct arch *arch,
			       const struct finding_draft *draft)
{
	const struct location *location = draft->location;
	__cleanup_buffer struct buffer text = {};
	char label[FUNCTION_LABEL_MAX];
	const struct source_line *line;

	finding->address = location->address + draft->evidence.offset;
	/* Without its file, an address tells nothing of the offsets near it. */
	if (code_view_of(arch, location, NULL).bytes.size)
		location = location_at(location, finding->address);
	finding->home = draft->cause ? NULL : draft->location->dso;
	finding->function = function_of(location);
	TRY(copy_printable(function_label(location, label), &finding->sym));
	TRY(copy_printable((draft->cause ?: finding->home)->name, &finding->dso));

	line = caller_line(location);
	line = line->line ? line : draft->loop_line ?: line;
	source_line_add(&text, line);
	TRY(buffer_to_string(&text, &finding->srcline));
	if (draft->evidence.insn.length)
		arch->insns->format(&draft->evidence.insn, finding->address, &text);
	return buffer_to_string(&text, &finding->instruction);
}

static struct error *set_advice(struct finding *finding, struct finding_draft *draft)
{
	__cleanup_buffer struct buffer detail = {};
	struct advice *advice = &draft->advice;

	if (draft->estimate > draft->samples)
		buffer_printf(&detail,
			      "The value is soon overwritten; about %" PRIu64
			      " samples are of passes that had it.%s",
			      draft->estimate, advice->detail.size ? " " : "");
	TRY(buffer_error(&advice->detail));
	buffer_add_string(&detail, buffer_string(&advice->detail));
	TRY(buffer_to_string(&detail, &finding->detail));
	if (!advice->remedy.size)
		buffer_add_string(&advice->remedy, finding_kinds[draft->kind]->remedy ?: "");
	return buffer_to_string(&advice->remedy, &finding->remedy);
}

static struct error *set_saving(struct finding *finding, const struct recorded_event *event,
				struct advice *advice)
{
	struct saving *saving = &finding->saving;

	if (!advice->speedup)
		return NULL;
	saving->amount = (double)finding->amount * (1 - 1 / max(advice->speedup, 1));
	saving->percent = percent_of(saving->amount, recorded_event_amount(event));
	saving->is_time = event_attr_is_clock(&event->attr);
	return buffer_to_string(&advice->basis, &saving->basis);
}

static struct error *add_draft(struct findings *findings, const struct session *session,
			       struct finding_draft *draft)
{
	const struct recording *recording = session_recording(session);
	const struct event_total *event = &findings->events[draft->event];
	u64 amount =
		recorded_event_user_amount(&recording->events.items[draft->event], draft->samples);
	const struct finding counts = {
		.kind = draft->kind,
		.samples = draft->samples,
		.amount = amount,
		.percent = percent_of(amount, event->amount),
		.out_of = draft->out_of,
		.began = draft->began.time - min(draft->began.time, recording->totals.first_time),
		.began_tid = draft->began.tid,
		.is_note = draft->advice.is_note,
		.evidence = draft->evidence,
		.variant = draft->variant,
		.counts_all = draft->counts_all,
		.event_index = draft->event,
	};
	struct finding *finding;

	TRY(vector_append(findings, counts));
	finding = vector_last(findings);
	finding->sampled = draft->sampled;
	draft->sampled = (struct location_list){};
	finding->tids = draft->tids;
	draft->tids = (struct tid_list){};
	TRY(copy_printable(event->name, &finding->event));
	TRY(set_place(finding, session_arch(session), draft));
	TRY(set_advice(finding, draft));
	TRY(set_saving(finding, &recording->events.items[draft->event], &draft->advice));
	return set_command(finding, findings, draft);
}

struct error *findings_add(struct findings *findings, const struct session *session,
			   struct finding_draft *draft)
{
	struct error *err = add_draft(findings, session, draft);

	finding_draft_deinit(draft);
	return err;
}
