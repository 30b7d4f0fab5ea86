#include "lib/analysis/findings/finding.h"

#include "lib/base/number.h"
#include "lib/base/text.h"

static const struct {
	const char *name;
	const char *remedy;
} texts[NR_FINDING_KINDS] = {
	[FINDING_DENORMAL] = { "denormal",
			       "Keep tiny values out of the data or, if they may be lost, run this thread "
			       "with both FTZ and DAZ on." },
	[FINDING_NAN] = { "nan",
			  "Record with --trap=invalid to find the instruction that makes the "
			  "first NaN; if none does, it came with the input." },
	[FINDING_INF] = { "inf", "Record with --trap=overflow,divzero to find the instruction that "
				 "makes the first infinity." },
	[FINDING_SCALAR] = { "scalar",
			     "If the iterations are independent, let the compiler vectorize "
			     "them: -O3, restrict, and #pragma omp simd for a reduction." },
	[FINDING_NARROW] = { "narrow", "Build for this CPU (-march=x86-64-v3 or native), or check "
				       "which kernels the library chose at run time." },
	[FINDING_DIRTY_UPPER] = { "dirty-upper", "End the AVX code that runs before this with "
						 "vzeroupper, or build this code with -mavx too." },
	[FINDING_MASK_WASTE] = { "mask-waste",
				 "Pack the active elements together, pad short rows, or "
				 "use narrower vectors here." },
	[FINDING_FP_MODE] = { "fp-mode",
			      "If that is not intended, link the library without "
			      "-ffast-math or -Ofast, or restore the mode with fesetenv()." },
	[FINDING_FP_TRAP] = { "fp-trap", "Guard or rescale the operands of this instruction." },
};

const char *finding_kind_name(enum finding_kind kind)
{
	return texts[kind].name;
}

const char *finding_remedy(enum finding_kind kind)
{
	return texts[kind].remedy;
}

void finding_kinds_format(u32 kinds, struct buffer *out)
{
	for_each_bit(kind, kinds) {
		unsigned int left = count_bits(kinds >> kind) - 1;

		buffer_add_string(out, finding_kind_name(kind));
		buffer_add_string(out, left > 1 ? ", " : left ? " and " : "");
	}
}

struct error *finding_kind_parse(const char *name, enum finding_kind *ret)
{
	__cleanup_buffer struct buffer names = {};

	for (*ret = 0; *ret < NR_FINDING_KINDS; ++*ret) {
		if (!strcasecmp(name, finding_kind_name(*ret)))
			return NULL;
	}
	finding_kinds_format(low_bits(NR_FINDING_KINDS), &names);
	return error_new(ERROR_USAGE, "unknown kind of finding '%s'; the kinds are %s", name,
			 buffer_string(&names));
}

static void finding_deinit(struct finding *finding)
{
	free(finding->event);
	free(finding->sym);
	free(finding->dso);
	free(finding->srcline);
	free(finding->instruction);
	free(finding->detail);
	free(finding->command);
	free(finding->only_in);
	vector_deinit(&finding->inputs);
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
	int order = compare(a->kind, b->kind)	       ?:
			    strcmp(a->event, b->event) ?:
							 strcmp(a->dso, b->dso);

	if (order || a->kind == FINDING_FP_MODE)
		return order ?: compare(a->mode, b->mode);
	if (a->kind == FINDING_FP_TRAP)
		return compare(a->address, b->address);
	/* Code of unknown extent goes by any address in it. */
	if (!a->function || !b->function)
		return compare(a->function, b->function);
	return strcmp(a->sym, b->sym);
}

static int compare_for_display(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	bool a_traps = a->kind == FINDING_FP_TRAP, b_traps = b->kind == FINDING_FP_TRAP;

	/* The first trap is the origin; later ones may be its consequences. */
	if (a_traps || b_traps)
		return compare(b_traps, a_traps)	   ?:
			       compare(a->began, b->began) ?:
							     compare_identity(a, b);
	return compare(b->percent, a->percent) ?:
		       compare_identity(a, b)  ?:
						 compare(a->began, b->began);
}

void findings_sort(struct findings *findings)
{
	vector_sort(findings, compare_for_display);
}

u32 findings_at(const struct findings *findings, const struct location *location)
{
	u32 found = 0;

	vector_for_each(finding, findings) {
		if (finding->home == location->dso && finding->function == function_of(location))
			found |= BIT(finding->kind);
	}
	return found;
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
		sum->out_of += finding->out_of;
		sum->began = min(sum->began, finding->began);
		if (*vector_last(&sum->inputs) != finding->inputs.items[0])
			err = vector_append(&sum->inputs, finding->inputs.items[0]);
		finding_deinit(finding);
	}
	all->nr = kept;
	return err;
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
	vector_for_each(finding, ret) {
		finding->percent =
			percent_of(finding->amount, event_amount(inputs, nr, finding->event));
		if (finding->inputs.nr < nr)
			TRY(name_inputs(finding, inputs));
	}
	findings_sort(ret);
	for (size_t i = 0; i < nr; i++)
		findings_deinit(&inputs[i]);
	return NULL;
}
