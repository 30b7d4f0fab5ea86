#include "lib/analysis/profile/profile.h"

#include "lib/analysis/profile/ignore.h"
#include "lib/analysis/profile/places.h"
#include "lib/analysis/profile/unnamed.h"

static void tables_deinit(struct profile_tables *tables)
{
	vector_deinit(&tables->places);
	entry_numbers_deinit(&tables->entries);
	intern_table_deinit(&tables->stacks);
	disassembler_deinit(&tables->disassembler);
	*tables = (struct profile_tables){};
}

void profile_deinit(struct profile *profile)
{
	vector_for_each(input, &profile->inputs)
		session_destroy(input->session);
	vector_for_each(findings, &profile->input_findings)
		findings_deinit(findings);
	vector_deinit(&profile->inputs);
	vector_deinit(&profile->input_findings);
	findings_deinit(&profile->findings);
	vector_deinit(&profile->events);
	vector_deinit(&profile->entries);
	vector_deinit(&profile->functions);
	vector_deinit(&profile->places);
	vector_deinit(&profile->flows);
	vector_deinit(&profile->stacks);
	vector_deinit(&profile->frames);
	hot_listings_deinit(&profile->listings);
	exponent_log_deinit(&profile->exponents);
	census_deinit(&profile->census);
	timeline_deinit(&profile->timeline);
	intern_table_deinit(&profile->names);
	intern_table_deinit(&profile->function_keys);
	tables_deinit(&profile->tables);
}

struct error *profile_finish(struct profile *profile)
{
	TRY(places_resolve(profile));
	if (profile->details & DETAIL_FLOW && profile->inputs.nr)
		TRY(places_follow_flow(profile, profile->tables.disassembler.arch));
	tables_deinit(&profile->tables);
	ignore_mark_findings(profile);
	TRY(places_mark_findings(profile));
	TRY(unnamed_find_hints(profile));
	return findings_merge(profile->input_findings.items, profile->input_findings.nr,
			      &profile->findings);
}

u32 profile_main_event(const struct profile *profile)
{
	vector_for_each(event, &profile->events) {
		if (event->all.samples)
			return event - profile->events.items;
	}
	return 0;
}

u64 profile_lost_samples(const struct profile *profile)
{
	u64 lost = 0;

	vector_for_each(input, &profile->inputs)
		lost += input->recording->totals.lost;
	return lost;
}

struct note_gaps profile_gaps(const struct profile *profile)
{
	struct note_gaps gaps = {};

	vector_for_each(input, &profile->inputs)
		gaps_add(&gaps, &input->recording->totals.gaps);
	return gaps;
}
