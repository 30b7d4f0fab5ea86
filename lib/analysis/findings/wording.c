#include "lib/analysis/findings/wording.h"

#include <inttypes.h>
#include <stdarg.h>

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

struct error *findings_add_limit(struct findings *findings, u32 kinds, const char *format, ...)
{
	__cleanup_free char *reason = NULL;
	va_list args;
	int size;

	va_start(args, format);
	size = vasprintf(&reason, format, args);
	va_end(args);
	if (size < 0) {
		reason = NULL;
		return &error_no_memory;
	}
	TRY(vector_append(&findings->limits, (struct finding_limit){ kinds, reason }));
	reason = NULL;
	return NULL;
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

/* Appends a finding with what all kinds have, and gives it for the rest to be filled in. */
static struct error *add_finding(struct findings *findings, const struct recording *recording,
				 const struct finding *counts, u32 event,
				 const struct location *location, struct finding **ret)
{
	const struct source_line *line = author_line(location);
	__cleanup_buffer struct buffer srcline = {};
	char label[FUNCTION_LABEL_MAX];
	struct finding *finding;

	TRY(vector_append(findings, *counts));
	*ret = finding = vector_last(findings);
	finding->amount =
		recorded_event_user_amount(&recording->events.items[event], finding->samples);
	finding->percent = percent_of(finding->amount, findings->events[event].amount);
	finding->began -= min(finding->began, recording->totals.first_time);
	finding->address = location->address;
	finding->function = function_of(location);
	if (line->path)
		buffer_printf(&srcline, "%s:%u", line->name, line->line);
	TRY(buffer_to_string(&srcline, &finding->srcline));
	TRY(copy_printable(function_label(location, label), &finding->sym));
	return copy_printable(findings->events[event].name, &finding->event);
}

static void describe_flushing(struct buffer *out, const struct tally_sum *sum)
{
	bool ftz = 2 * sum->with_ftz > sum->samples, daz = 2 * sum->with_daz > sum->samples;

	if ((ftz || daz) && out->size)
		buffer_add_char(out, ' ');
	if (daz)
		buffer_add_string(out,
				  "DAZ is on, so these inputs count as zero: they cost no time, "
				  "but their values are lost.");
	else if (ftz)
		buffer_add_string(out,
				  "FTZ is on but DAZ is off: denormal results become zero, but "
				  "denormal inputs like these are still used, and may be slow.");
}

static void describe_trap(struct buffer *out, const struct arch *arch, const struct tally *tally)
{
	char label[FUNCTION_LABEL_MAX];

	buffer_add_string(out, "Exception: ");
	exceptions_format(arch, tally->trap_flags, out);
	for (unsigned int i = 0; i < TRAP_MAX_CALLERS && tally->callers[i]; i++)
		buffer_printf(out, "%s%s", i ? " < " : ". Called from ",
			      function_label(tally->callers[i], label));
	buffer_add_char(out, '.');
}

static void describe_command(struct buffer *out, const struct findings *findings,
			     const struct finding *finding, const struct location *location)
{
	bool has_lanes = finding->evidence.nr_operands || finding->kind == FINDING_FP_TRAP;

	begin_command(out, findings, has_lanes ? "regs" : "annotate");
	if (!location_symbol(location))
		add_option(out, "--dso", finding->dso);
	if (location_symbol(location) || finding->function)
		add_option(out, "--sym", finding->sym);
	if (BIT(finding->kind) & FINDINGS_OF_VALUES)
		add_option(out, "--where", finding_kind_name(finding->kind));
	if (finding->kind == FINDING_FP_TRAP)
		add_option(out, "--where", "trap");
}

/* As add_finding(), with the instruction of the evidence, which a sample at @location gave. */
static struct error *add_evident_finding(struct findings *findings,
					 const struct recording *recording,
					 const struct finding *counts, u32 event,
					 const struct location *location, struct finding **ret)
{
	const struct arch *arch = arch_by_name(recording->arch_name);
	u64 address = location->address + counts->evidence.offset;
	__cleanup_buffer struct buffer text = {};

	/* Without its file, an address tells nothing of the offsets near it. */
	if (code_view_of(arch, location, NULL).bytes.size)
		location = location_at(location, address);
	TRY(add_finding(findings, recording, counts, event, location, ret));
	(*ret)->address = address;
	if (counts->evidence.insn.length)
		arch->insns->format(&counts->evidence.insn, address, &text);
	return buffer_to_string(&text, &(*ret)->instruction);
}

struct error *findings_add_symptom(struct findings *findings, const struct recording *recording,
				   enum finding_kind kind, const struct tally_sum *sum)
{
	const struct arch *arch = arch_by_name(recording->arch_name);
	const struct location *location = sum->example->location;
	const struct finding counts = { .kind = kind,
					.samples = sum->samples,
					.out_of = sum->out_of,
					.began = sum->began,
					.evidence = sum->example->first,
					.home = location->dso };
	__cleanup_buffer struct buffer text = {};
	struct finding *finding;

	TRY(add_evident_finding(findings, recording, &counts, sum->event, location, &finding));
	TRY(copy_printable(location->dso->name, &finding->dso));
	if (sum->estimate > sum->samples)
		buffer_printf(&text,
			      "The value is soon overwritten; about %" PRIu64
			      " samples are of passes that had it.",
			      sum->estimate);
	if (kind == FINDING_DENORMAL)
		describe_flushing(&text, sum);
	if (kind == FINDING_FP_TRAP)
		describe_trap(&text, arch, sum->example);
	TRY(buffer_to_string(&text, &finding->detail));
	describe_command(&text, findings, finding, location);
	return buffer_to_string(&text, &finding->command);
}

static void describe_mode(struct buffer *out, const struct arch *arch,
			  const struct mode_change *change)
{
	const struct thread_view *thread = change->first.thread;

	buffer_printf(out, "Thread %d (%s) %s ", thread->tid, thread->comm,
		      change->seen_before ? "changed to" : "ran from its first sample with");
	fp_mode_format(change->first.mode, out);
	buffer_printf(out, " (%s 0x%x)", arch->fp_control_name, change->first.control);
	if (change->nr_threads > 1)
		buffer_printf(out, "; so did %u more", change->nr_threads - 1);
	if (change->nr_other_threads)
		buffer_printf(out, "; %u other%s in its process did not", change->nr_other_threads,
			      change->nr_other_threads > 1 ? "s" : "");
	buffer_printf(out, ". The likely cause is %s, which ", change->cause->name);
	if (!change->cause_was_mapped)
		buffer_add_string(out, "was running then.");
	else if (change->hint == HINT_FAST_MATH)
		buffer_add_string(out, "was mapped before and has code that sets FTZ and DAZ, as "
				       "-ffast-math adds.");
	else if (change->hint == HINT_WRITES_CONTROL)
		buffer_add_string(out, "was mapped before and has code that sets the mode.");
	else
		buffer_add_string(out, "was mapped just before.");
}

struct error *findings_add_mode(struct findings *findings, const struct recording *recording,
				const struct mode_change *change)
{
	const struct arch *arch = arch_by_name(recording->arch_name);
	const struct mode_span *span = &change->first;
	struct finding counts = {
		.kind = FINDING_FP_MODE,
		.samples = span->samples,
		.out_of = change->out_of,
		.began = span->first_time,
		.evidence = span->evidence,
		.mode = span->mode,
	};
	__cleanup_buffer struct buffer text = {};
	struct finding *finding;

	if (!span->work)
		counts.evidence = (struct evidence){ .insn = insn_at(arch, span->location, NULL),
						     .tid = span->thread->tid,
						     .time = span->first_time };
	TRY(add_evident_finding(findings, recording, &counts, span->event,
				span->work ?: span->location, &finding));
	TRY(copy_printable(change->cause->name, &finding->dso));
	describe_mode(&text, arch, change);
	TRY(buffer_to_string(&text, &finding->detail));
	begin_command(&text, findings, "regs");
	buffer_printf(&text, " --tid %d --time %" PRIu64 ".%06" PRIu64 ",", span->thread->tid,
		      span->first_time / NSEC_PER_SEC,
		      span->first_time % NSEC_PER_SEC / NSEC_PER_USEC);
	return buffer_to_string(&text, &finding->command);
}
