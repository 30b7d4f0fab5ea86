#include "lib/analysis/findings/finding.h"

#include <math.h>

#include "lib/base/number.h"
#include "lib/base/text.h"

static void finding_deinit(struct finding *finding)
{
	free(finding->event);
	free(finding->sym);
	free(finding->dso);
	free(finding->srcline);
	free(finding->instruction);
	free(finding->detail);
	free(finding->remedy);
	free(finding->saving.basis);
	free(finding->command);
	free(finding->only_in);
	vector_deinit(&finding->inputs);
	vector_deinit(&finding->python);
	vector_deinit(&finding->sampled);
	vector_deinit(&finding->tids);
	vector_deinit(&finding->moments);
}

bool finding_covers(const struct finding *finding, const struct location *location)
{
	if (location->dso != finding->home)
		return false;
	vector_for_each(sampled, &finding->sampled) {
		if (*sampled == location)
			return true;
	}
	return !finding->sampled.nr && function_of(location) == finding->function;
}

void findings_deinit(struct findings *findings)
{
	vector_for_each(finding, findings)
		finding_deinit(finding);
	vector_deinit(findings);
	vector_for_each(limit, &findings->limits)
		free(limit->reason);
	vector_deinit(&findings->limits);
	for (size_t i = 0; i < findings->nr_events; i++)
		free(findings->events[i].name);
	free(findings->events);
	free(findings->input);
	*findings = (struct findings){};
}

/* Findings that compare equal here are the same finding in different inputs. */
static int compare_identity(const struct finding *a, const struct finding *b)
{
	enum finding_scope scope = finding_kinds[a->kind]->scope;
	int order = compare(a->kind, b->kind)			  ?:
			    compare(a->is_note, b->is_note)	  ?:
			    compare(a->is_ignored, b->is_ignored) ?:
			    strcmp(a->event, b->event)		  ?:
								    strcmp(a->dso, b->dso);

	if (order || scope == SCOPE_THREADS || scope == SCOPE_BINARY)
		return order ?: compare(a->variant, b->variant);
	/* Code of unknown extent goes by any address in it. */
	if (!a->function || !b->function)
		return compare(a->function, b->function);
	return strcmp(a->sym, b->sym);
}

/* A wrong result comes before any saving. Without an estimate, all of the time is at stake. */
static double urgency_of(const struct finding *finding)
{
	if (finding->saving.basis)
		return finding->saving.percent;
	return finding_kinds[finding->kind]->tone == TONE_WRONG ? INFINITY : finding->percent;
}

static int compare_for_display(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	bool a_traps = finding_kind_is_trap(a->kind), b_traps = finding_kind_is_trap(b->kind);

	if (a->is_note != b->is_note)
		return compare(a->is_note, b->is_note);
	/* The first trap is the origin; later ones may be its consequences. */
	if (a_traps || b_traps)
		return compare(b_traps, a_traps)	   ?:
			       compare(a->began, b->began) ?:
							     compare_identity(a, b);
	return compare(urgency_of(b), urgency_of(a))   ?:
		       compare(b->percent, a->percent) ?:
		       compare_identity(a, b)	       ?:
							 compare(a->began, b->began);
}

void findings_sort(struct findings *findings)
{
	vector_sort(findings, compare_for_display);
}

static int compare_lines(const struct python_line *a, const struct python_line *b)
{
	return strcmp(a->source.path, b->source.path)	       ?:
		       compare(a->source.line, b->source.line) ?:
								 strcmp(a->function, b->function);
}

static int compare_by_place(const void *left, const void *right)
{
	const struct python_share *a = left, *b = right;

	return compare_lines(a->place.line, b->place.line) ?:
		       compare_lines(a->place.innermost, b->place.innermost);
}

static int compare_by_samples(const void *left, const void *right)
{
	const struct python_share *a = left, *b = right;

	return compare(b->samples, a->samples) ?: compare_by_place(a, b);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct python_share *a = left, *b = right;

	return compare(a->first_time, b->first_time) ?: compare_by_place(a, b);
}

void finding_sum_python(struct finding *finding)
{
	struct python_share *shares = finding->python.items;
	size_t kept = 0;

	vector_sort(&finding->python, compare_by_place);
	vector_for_each(share, &finding->python) {
		if (kept && !compare_by_place(&shares[kept - 1], share))
			python_share_add(&shares[kept - 1], share);
		else
			shares[kept++] = *share;
	}
	finding->python.nr = kept;
	vector_sort(&finding->python,
		    finding_kind_is_trap(finding->kind) ? compare_by_time : compare_by_samples);
}

u64 finding_python_whole(const struct finding *finding)
{
	u64 samples = 0;

	vector_for_each(share, &finding->python)
		samples += share->samples;
	return max(samples, finding->samples);
}

size_t findings_count(const struct findings *findings)
{
	size_t nr = 0;

	vector_for_each(finding, findings)
		nr += !finding->is_note;
	return nr;
}

static int compare_for_merging(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return compare_identity(a, b) ?: compare(a->inputs.items[0], b->inputs.items[0]);
}

static struct error *move_findings(struct findings *from, size_t index, struct findings *to)
{
	for (; from->nr; from->nr--) {
		TRY(vector_append(&vector_last(from)->inputs, index));
		TRY(vector_append(to, *vector_last(from)));
	}
	to->lacks_code |= from->lacks_code;
	vector_for_each(limit, &from->limits) {
		bool known = false;

		vector_for_each(other, &to->limits)
			known |= other->kinds == limit->kinds;
		if (known)
			continue;
		TRY(vector_append(&to->limits, *limit));
		limit->reason = NULL;
	}
	return NULL;
}

/* Keeps the evidence of the first input that has each finding. */
static struct error *add_up_equals(struct findings *all)
{
	struct error *err = NULL;
	size_t kept = 0;

	vector_sort(all, compare_for_merging);
	vector_for_each(finding, all) {
		struct finding *sum = kept ? &all->items[kept - 1] : NULL;

		if (err || !sum || compare_identity(sum, finding)) {
			all->items[kept++] = *finding;
			continue;
		}
		sum->samples += finding->samples;
		sum->amount += finding->amount;
		sum->saving.amount += finding->saving.amount;
		sum->out_of += finding->out_of;
		if (finding->began < sum->began) {
			sum->began = finding->began;
			sum->began_tid = finding->began_tid;
		}
		if (*vector_last(&sum->inputs) != finding->inputs.items[0])
			err = vector_append(&sum->inputs, finding->inputs.items[0]);
		vector_for_each(share, &finding->python)
			err = err ?: vector_append(&sum->python, *share);
		vector_for_each(moment, &finding->moments)
			err = err ?: vector_append(&sum->moments, *moment);
		finding_sum_python(sum);
		finding_deinit(finding);
	}
	all->nr = kept;
	return err;
}

static void drop_ignored(struct findings *all)
{
	size_t kept = 0;

	vector_for_each(finding, all) {
		if (finding->is_ignored)
			finding_deinit(finding);
		else
			all->items[kept++] = *finding;
	}
	all->nr_ignored = all->nr - kept;
	all->nr = kept;
}

static u64 event_amount(const struct findings *inputs, size_t nr, const char *name)
{
	u64 amount = 0;

	for (const struct findings *input = inputs; input < inputs + nr; input++) {
		for (size_t i = 0; i < input->nr_events; i++)
			amount += strcmp(input->events[i].name, name) ? 0 : input->events[i].amount;
	}
	return amount;
}

static struct error *name_inputs(struct finding *finding, const struct findings *inputs)
{
	__cleanup_buffer struct buffer text = {};
	bool by_rank = true;

	vector_for_each(index, &finding->inputs)
		by_rank &= inputs[*index].rank >= 0;
	if (by_rank)
		buffer_add_string(&text, finding->inputs.nr > 1 ? "ranks " : "rank ");
	vector_for_each(index, &finding->inputs) {
		buffer_add_string(&text, index > finding->inputs.items ? ", " : "");
		if (by_rank)
			buffer_add_signed(&text, inputs[*index].rank, 0);
		else
			buffer_add_printable(&text, inputs[*index].input);
	}
	return buffer_to_string(&text, &finding->only_in);
}

struct error *findings_merge(struct findings *inputs, size_t nr, struct findings *ret)
{
	*ret = (struct findings){ .rank = -1 };
	for (size_t i = 0; i < nr; i++)
		TRY(move_findings(&inputs[i], i, ret));
	TRY(add_up_equals(ret));
	drop_ignored(ret);
	vector_for_each(finding, ret) {
		u64 whole = event_amount(inputs, nr, finding->event);

		finding->percent = percent_of(finding->amount, whole);
		finding->saving.percent = percent_of(finding->saving.amount, whole);
		if (finding->inputs.nr < nr)
			TRY(name_inputs(finding, inputs));
	}
	findings_sort(ret);
	for (size_t i = 0; i < nr; i++)
		findings_deinit(&inputs[i]);
	return NULL;
}
