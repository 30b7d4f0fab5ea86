#include "lib/analysis/loops/witness.h"

#include "lib/analysis/code/shown_regs.h"

enum {
	MAX_WITNESSES = 4096,
	/* Each may solve equations with what the last found. */
	SOLVING_ROUNDS = 3,
};

static bool is_kept(const struct witnesses *witnesses, u64 lot)
{
	return lot <= UINT64_MAX >> witnesses->halvings;
}

static void thin_out(struct witnesses *witnesses)
{
	size_t kept = 0;

	vector_for_each(witness, witnesses) {
		if (is_kept(witnesses, witness->lot))
			witnesses->items[kept++] = *witness;
	}
	witnesses->nr = kept;
}

static struct error *keep(struct witnesses *witnesses, const struct witness *witness)
{
	TRY(vector_reserve(witnesses, MAX_WITNESSES + 1));
	TRY(vector_append(witnesses, *witness));
	while (witnesses->nr > MAX_WITNESSES && witnesses->halvings < 63) {
		witnesses->halvings++;
		thin_out(witnesses);
	}
	return NULL;
}

static void take_registers(struct witness *witness, const struct sample_regs *regs)
{
	const unaligned_u64 *value = regs->values;

	for_each_bit(reg, regs->mask & GENERAL_REGS)
		witness->gprs[reg] = *value++;
	witness->known |= regs->mask & GENERAL_REGS;
}

struct error *witnesses_add(struct witnesses *witnesses, const struct arch *arch,
			    const struct session_sample *at)
{
	const struct sample *sample = &at->sample;
	const u64 lot =
		hash_combine(hash_combine(hash_integer(sample->time), sample->tid), sample->ip);
	struct witness witness;

	if (!is_kept(witnesses, lot) || !sample_live_gpr(sample, arch->flow->sp))
		return NULL;
	witness = (struct witness){ at->location, lot, at->event->index, BIT(arch->flow->ip),
				    .has_run = sample_follows_its_ip(sample) };
	if (sample_in_user_mode(sample))
		take_registers(&witness, &sample->user_regs);
	take_registers(&witness, &sample->intr_regs);
	witness.known &= ~BIT(arch->flow->flags);
	witness.gprs[arch->flow->ip] = sample->ip - at->location->address;
	return keep(witnesses, &witness);
}

struct error *witnesses_merge(struct witnesses *into, const struct witnesses *from)
{
	into->halvings = max(into->halvings, from->halvings);
	thin_out(into);
	vector_for_each(witness, from) {
		if (is_kept(into, witness->lot))
			TRY(keep(into, witness));
	}
	return NULL;
}

static const u64 *number_of(const struct testimony *testimony, u32 value)
{
	for (size_t i = 0; i < testimony->nr; i++) {
		if (testimony->items[i].value == value)
			return &testimony->items[i].number;
	}
	return NULL;
}

/* Given that @form is @number, learns its one unknown term. */
static void solve(struct testimony *testimony, const struct form *form, u64 number)
{
	const struct form_term *unknown = NULL;
	u64 rest = number - form->constant;

	form_for_each_term(term, form) {
		const u64 *known = number_of(testimony, term->value);

		if (!known && unknown)
			return;
		if (known)
			rest -= *known * term->factor;
		else
			unknown = term;
	}
	if (!unknown || testimony->nr == ARRAY_SIZE(testimony->items) || (s64)rest == INT64_MIN ||
	    (s64)rest % unknown->factor)
		return;
	testimony->items[testimony->nr].value = unknown->value;
	testimony->items[testimony->nr++].number = (s64)rest / unknown->factor;
}

/* What the loop does not change is what it was before. */
static void solve_invariants(struct testimony *testimony, const struct dataflow *flow)
{
	vector_for_each(variable, &flow->variables) {
		struct form difference = form_of_value(variable->entry);

		if (variable->entry && variable->initial && variable->entry != variable->initial &&
		    value_motion(flow, variable->entry) == MOTION_FIXED &&
		    form_add(&difference, &flow->values.items[variable->initial].form, -1))
			solve(testimony, &difference, 0);
	}
}

void testimony_init(struct testimony *testimony, const struct dataflow *flow,
		    const struct step *step, const struct witness *witness)
{
	size_t before = SIZE_MAX;

	testimony->nr = 0;
	for (int round = 0; round < SOLVING_ROUNDS && testimony->nr != before; round++) {
		before = testimony->nr;
		for_each_bit(reg, witness ? witness->known : 0) {
			if (!witness->has_run ||
			    !(step->effects.writes & BIT(reg) || step->effects.stack_change))
				solve(testimony, &flow->values.items[step->gprs[reg]].form,
				      witness->gprs[reg]);
		}
		solve_invariants(testimony, flow);
	}
}

bool testimony_now(const struct testimony *testimony, const struct form *form, s64 *ret)
{
	u64 sum = form->constant;

	form_for_each_term(term, form) {
		const u64 *known = number_of(testimony, term->value);

		if (!known)
			return false;
		sum += *known * term->factor;
	}
	*ret = sum;
	return true;
}

/* The value that the variable had before the loop, if @entry is one's at the start of a pass. */
static u32 initial_of(const struct dataflow *flow, u32 entry)
{
	vector_for_each(variable, &flow->variables) {
		if (variable->entry == entry)
			return variable->initial;
	}
	return 0;
}

bool testimony_at_first(const struct testimony *testimony, const struct dataflow *flow,
			const struct form *form, s64 *ret)
{
	/* In the second, a pointer's start may cancel out against that in its bound. */
	struct form counters = { .constant = form->constant }, all = counters;
	bool has_counters = true, has_all = true;

	form_for_each_term(term, form) {
		const u32 initial = initial_of(flow, term->value);
		const struct form itself = form_of_value(term->value);
		const struct form *before = initial ? &flow->values.items[initial].form : &itself;
		const bool is_fixed = value_motion(flow, term->value) == MOTION_FIXED;

		if (!is_fixed && !initial)
			return false;
		has_counters &= form_add(&counters, is_fixed ? &itself : before, term->factor);
		has_all &= form_add(&all, before, term->factor);
	}
	return (has_counters && testimony_now(testimony, &counters, ret)) ||
	       (has_all && testimony_now(testimony, &all, ret));
}
