/* Follows each thread's floating-point mode. One other than the default is a finding. */
#include "lib/analysis/code/fp_control.h"
#include "lib/analysis/findings/kinds/kind.h"
#include "lib/analysis/findings/mode_cause.h"
#include "lib/base/number.h"

enum {
	MIN_UNFORCED_PERCENT = 5
};

/* The samples of one event that one thread had in one mode. */
struct mode_span {
	u32 event;
	u32 control; /* at the onset */
	struct mode_onset onset;
	u64 samples;
	u64 last_time;
	/* The first arithmetic in a mode other than the default; NULL if none was seen. */
	const struct location *work;
	struct evidence evidence;
};

DEFINE_INTEGER_MAP(mode_spans, struct mode_span);

static u64 span_key(s32 tid, u32 event, unsigned int mode)
{
	return (u64)(u32)tid << 32 | (event * NR_FP_MODES + mode);
}

static void look_for_work(struct mode_span *span, const struct location *location,
			  const struct sample_facts *facts)
{
	insn_window_for_each(nearby, facts->window) {
		if (!insn_is_float_arithmetic(&nearby->insn))
			continue;
		evidence_take(facts->arch, nearby, facts->sample, &span->evidence);
		if (span->evidence.nr_operands) {
			span->work = location;
			return;
		}
	}
}

static struct error *add(void *spans, const struct session_sample *at,
			 const struct sample_facts *facts)
{
	const struct sample *sample = &at->sample;
	struct mode_span *span;
	unsigned int mode;

	if (!sample->has_fp_state || sample->trap_flags)
		return NULL;
	mode = facts->arch->insns->fp_mode(sample->fp_control);
	/* So that a thread's first sample tells when the program itself was running. */
	if (!mode && !strncmp(at->location->dso->name, "ld-", 3))
		return NULL;
	span = mode_spans_get(spans, span_key(sample->tid, at->event->index, mode));
	if (!span)
		return &error_no_memory;
	if (!span->samples++) {
		span->event = at->event->index;
		span->control = sample->fp_control;
		span->onset =
			(struct mode_onset){ mode, at->thread, at->location, .time = sample->time };
	}
	span->last_time = sample->time;
	if (mode && !span->work)
		look_for_work(span, at->location, facts);
	return NULL;
}

static struct error *merge(void *into, void *from)
{
	hash_map_for_each(entry, (struct mode_spans *)from) {
		struct mode_span *span = mode_spans_get(into, entry->key), old;
		const struct mode_span *more = &entry->value, *first_at_work = more;

		if (!span)
			return &error_no_memory;
		old = *span;
		if (!old.samples || more->onset.time < old.onset.time)
			*span = *more;
		span->samples = old.samples + more->samples;
		span->last_time = max(old.last_time, more->last_time);
		if (old.work && (!more->work || old.evidence.time < more->evidence.time))
			first_at_work = &old;
		span->work = first_at_work->work;
		span->evidence = first_at_work->evidence;
	}
	return NULL;
}

/* One mode, in all the threads that have it from one cause. */
struct mode_change {
	struct mode_span first; /* of the thread that had it first, with the samples of all */
	u64 out_of;		/* all the samples of those threads */
	u32 nr_threads;
	u32 nr_other_threads; /* in the first one's process, that never had this mode */
	struct mode_cause cause;

	/* Only once it is among the changes. */
	struct first_sample began;
	struct tid_list tids;
};

struct mode_changes {
	VECTOR(struct mode_change);
	struct cause_search search;
	unsigned int forced_mode; /* by the recorder, so nobody is to blame for it */
};

static void mode_changes_deinit(struct mode_changes *changes)
{
	vector_for_each(change, changes)
		vector_deinit(&change->tids);
	vector_deinit(changes);
	cause_search_deinit(&changes->search);
}

/* The change as one thread saw it. */
static struct mode_change change_of(const struct mode_spans *spans, const struct mode_span *span)
{
	struct mode_change change = { .first = *span, .nr_threads = 1 };
	struct mode_onset *onset = &change.first.onset;

	onset->first_seen = onset->time;
	for (unsigned int mode = 0; mode < NR_FP_MODES; mode++) {
		const struct mode_span *other =
			mode_spans_find(spans, span_key(onset->thread->tid, span->event, mode));

		change.out_of += other ? other->samples : 0;
		if (!other || other->onset.time >= onset->time)
			continue;
		onset->seen_before = true;
		onset->first_seen = min(onset->first_seen, other->onset.time);
		onset->last_seen_before =
			max(onset->last_seen_before, min(other->last_time, onset->time));
	}
	return change;
}

static void add_threads(struct mode_change *change, const struct mode_change *more)
{
	change->first.samples += more->first.samples;
	change->out_of += more->out_of;
	change->nr_threads += more->nr_threads;
}

/* Forked children inherit the mode, as threads do. @change is the sum of some @threads. */
static struct error *add_change(struct mode_changes *changes, const struct mode_change *change,
				const struct mode_change *threads)
{
	struct mode_change *sum = NULL;

	vector_for_each(same, changes) {
		if (same->first.event == change->first.event &&
		    same->first.onset.mode == change->first.onset.mode &&
		    same->cause.dso == change->cause.dso)
			sum = same;
	}
	if (sum) {
		add_threads(sum, change);
	} else {
		TRY(vector_append(changes, *change));
		sum = vector_last(changes);
	}
	for (u32 i = 0; i < change->nr_threads; i++) {
		const struct mode_onset *onset = &threads[i].first.onset;

		first_sample_note(&sum->began, sum->tids.nr,
				  (struct first_sample){ onset->time, onset->thread->tid });
		TRY(vector_append(&sum->tids, onset->thread->tid));
	}
	return NULL;
}

/* For the sorted changes of the threads of one process, in one event. */
static struct error *add_process(struct mode_changes *changes, const struct mode_change *threads,
				 size_t nr)
{
	u32 nr_threads = 0;

	for (size_t i = 0; i < nr; i++)
		nr_threads += !threads[i].first.onset.seen_before;
	for (size_t i = 0; i < nr;) {
		struct mode_change change = threads[i];
		const struct mode_onset *onset = &change.first.onset;

		while (++i < nr && threads[i].first.onset.mode == onset->mode)
			add_threads(&change, &threads[i]);
		if (!(onset->mode & ~changes->forced_mode))
			continue;
		change.nr_other_threads = nr_threads - min(change.nr_threads, nr_threads);
		change.cause = mode_cause_find(&changes->search, onset);
		TRY(add_change(changes, &change, &threads[i - change.nr_threads]));
	}
	return NULL;
}

static int compare_processes(const struct mode_change *a, const struct mode_change *b)
{
	return compare(a->first.event, b->first.event) ?:
		       compare(a->first.onset.thread->pid, b->first.onset.thread->pid);
}

/* By event, process and mode; then the first thread first. */
static int compare_changes(const void *left, const void *right)
{
	const struct mode_onset *a = &((const struct mode_change *)left)->first.onset;
	const struct mode_onset *b = &((const struct mode_change *)right)->first.onset;

	return compare_processes(left, right)	 ?:
		       compare(a->mode, b->mode) ?:
		       compare(a->time, b->time) ?:
						   compare(a->thread->tid, b->thread->tid);
}

static struct error *find_changes(const struct mode_spans *spans, struct mode_changes *changes)
{
	__cleanup_free struct mode_change *threads = calloc(spans->nr + 1, sizeof(*threads));
	size_t nr = 0;

	if (!threads)
		return &error_no_memory;
	hash_map_for_each(entry, spans)
		threads[nr++] = change_of(spans, &entry->value);
	qsort(threads, nr, sizeof(*threads), compare_changes);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && !compare_processes(&threads[first], &threads[end]))
			end++;
		TRY(add_process(changes, threads + first, end - first));
	}
	return NULL;
}

static void describe(struct buffer *out, const struct arch *arch, const struct mode_change *change)
{
	const struct mode_onset *onset = &change->first.onset;

	buffer_printf(out, "Thread %d (%s) %s ", onset->thread->tid, onset->thread->comm,
		      onset->seen_before ? "changed to" : "ran from its first sample with");
	fp_mode_format(arch, onset->mode, out);
	buffer_printf(out, " (%s 0x%x)", arch->fp_control_name, change->first.control);
	if (change->nr_threads > 1)
		buffer_printf(out, "; so did %u more", change->nr_threads - 1);
	if (change->nr_other_threads)
		buffer_printf(out, "; %u other%s in its process did not", change->nr_other_threads,
			      change->nr_other_threads > 1 ? "s" : "");
	buffer_add_string(out, ". ");
}

static void advise(struct advice *out, const struct arch *arch, const struct mode_change *change)
{
	const char *ftz = arch->insns->ftz_name, *daz = arch->insns->daz_name;
	const struct mode_cause *cause = &change->cause;
	const char *name = cause->dso->name;

	if (cause->hint == HINT_FAST_MATH)
		buffer_printf(&out->detail,
			      "%s has the start-up code of -ffast-math, which turns on %s and %s.",
			      name, ftz, daz);
	else if (cause->hint == HINT_FLUSHES)
		buffer_printf(
			&out->detail,
			"That looks deliberate: %s has code of its own that turns on %s and %s.",
			name, ftz, daz);
	else if (cause->hint == HINT_WRITES_CONTROL)
		buffer_printf(&out->detail,
			      "That looks deliberate: %s has code of its own that sets the mode.",
			      name);
	else
		buffer_add_string(&out->detail, "No binary shows what set it; a call such as "
						"fesetround() or fesetenv() may have.");

	/* A library that does so changes the results of programs that never asked for it. */
	out->is_note = cause->hint != HINT_FAST_MATH || cause->is_program;
	if (!out->is_note)
		buffer_printf(
			&out->remedy,
			"Link %s without -ffast-math or -Ofast; it may still be compiled with "
			"them. Or call fesetenv(FE_DFL_ENV) once it is loaded.",
			name);
	else if (change->nr_other_threads)
		buffer_add_string(&out->remedy, "If all threads are to compute alike, set the mode "
						"in each, or before they are created.");
}

static int compare_tids(const void *left, const void *right)
{
	return compare(*(const s32 *)left, *(const s32 *)right);
}

static struct error *add_finding(struct findings *findings, const struct session *session,
				 struct mode_change *change)
{
	const struct arch *arch = session_arch(session);
	const struct mode_span *span = &change->first;
	const struct mode_onset *onset = &span->onset;
	struct finding_draft draft = {
		.kind = FINDING_FP_MODE,
		.event = span->event,
		.location = span->work ?: onset->location,
		.samples = span->samples,
		.out_of = change->out_of,
		.began = change->began,
		.tids = change->tids,
		.evidence = span->evidence,
		.cause = change->cause.dso,
		.variant = onset->mode,
	};

	change->tids = (struct tid_list){};
	vector_sort(&draft.tids, compare_tids);
	if (!span->work)
		draft.evidence = (struct evidence){ .insn = insn_at(arch, onset->location, NULL),
						    .tid = onset->thread->tid,
						    .time = onset->time };
	describe(&draft.advice.detail, arch, change);
	advise(&draft.advice, arch, change);
	return findings_add(findings, session, &draft);
}

/* Whether @finding is of a thread that runs beside that of @span, and never had its mode. */
static bool lacks_mode(const struct mode_spans *spans, const struct finding *finding,
		       const struct mode_span *span)
{
	const s32 tid = finding->evidence.tid;
	const struct mode_span *own = mode_spans_find(spans, span_key(tid, span->event, 0));

	return own && own->onset.thread->pid == span->onset.thread->pid &&
	       !mode_spans_find(spans, span_key(tid, span->event, span->onset.mode));
}

/* Flushing is easily turned on in the main thread alone, after the workers have started. */
static struct error *explain_denormals(struct findings *findings, const struct arch *arch,
				       const struct mode_spans *spans, const struct mode_span *span)
{
	vector_for_each(finding, findings) {
		__cleanup_buffer struct buffer text = {};

		if (finding->kind != FINDING_DENORMAL || *finding->detail ||
		    !(span->onset.mode & (FP_MODE_FTZ | FP_MODE_DAZ)) ||
		    !lacks_mode(spans, finding, span))
			continue;
		buffer_printf(&text, "Thread %d lacks the ", finding->evidence.tid);
		fp_mode_format(arch, span->onset.mode, &text);
		buffer_printf(
			&text,
			" that thread %d has: each thread has a mode of its own, and inherits "
			"it only when it is created.",
			span->onset.thread->tid);
		free(take(finding->detail));
		TRY(buffer_to_string(&text, &finding->detail));
	}
	return NULL;
}

/* A program may set another mode, and some are beyond the recorder's reach. */
static struct error *check_forced_mode(struct findings *findings, const struct arch *arch,
				       const struct mode_spans *spans, unsigned int forced)
{
	__cleanup_buffer struct buffer text = {};
	u64 samples = 0, lacking = 0;

	hash_map_for_each(entry, spans) {
		samples += entry->value.samples;
		lacking += forced & ~entry->value.onset.mode ? entry->value.samples : 0;
	}
	if (lacking < MIN_FINDING_SAMPLES || percent_of(lacking, samples) < MIN_UNFORCED_PERCENT)
		return NULL;
	buffer_printf(&text, "%.0f%% of the samples lack the ", percent_of(lacking, samples));
	fp_mode_format(arch, forced, &text);
	buffer_add_string(&text,
			  " that --fp-mode was to force; the program may have set another mode");
	TRY(vector_append(&findings->limits, (struct finding_limit){ BIT(FINDING_FP_MODE), NULL }));
	return buffer_to_string(&text, &vector_last(&findings->limits)->reason);
}

static struct error *conclude(void *spans, struct session *session, struct findings *findings)
{
	__cleanup(mode_changes_deinit) struct mode_changes changes = {};

	changes.forced_mode = session_recording(session)->fp_setup.forced_mode;
	changes.search.arch = session_arch(session);
	TRY(resolver_create(session_machine(session), &changes.search.resolver));
	TRY(find_changes(spans, &changes));
	vector_for_each(change, &changes) {
		TRY(explain_denormals(findings, session_arch(session), spans, &change->first));
		if (change->first.samples >= MIN_FINDING_SAMPLES)
			TRY(add_finding(findings, session, change));
	}
	return check_forced_mode(findings, session_arch(session), spans, changes.forced_mode);
}

static void deinit(void *spans)
{
	mode_spans_deinit(spans);
}

static bool counts(const struct finding *finding, const struct arch *arch, s32 tid,
		   const struct symptoms *symptoms)
{
	return symptoms->has_fp_control &&
	       arch->insns->fp_mode(symptoms->fp_control) == finding->variant &&
	       bsearch(&tid, finding->tids.items, finding->tids.nr, sizeof(tid), compare_tids);
}

static const struct kind_tracker tracker = {
	sizeof(struct mode_spans), add, merge, conclude, deinit, counts,
};

DEFINE_FINDING_KIND(FINDING_FP_MODE) = {
	.name = "fp-mode",
	.seen = "The floating-point mode is not the default",
	.remedy = "None, if the program means to run in this mode.",
	.tone = TONE_NOTICE,
	.scope = SCOPE_THREADS,
	.needs = NEEDS_FP_CONTROL,
	.tracker = &tracker,
};
