#include "lib/render/tui/finding_ages.h"

static const u64 TIME_AS_NEW = 3 * NSEC_PER_SEC, TIME_TO_FADE = 5 * NSEC_PER_SEC;

u64 finding_id(const struct finding *finding)
{
	const bool is_of_function = finding_kinds[finding->kind]->scope == SCOPE_FUNCTION;
	const u64 parts[] = { finding->kind, hash_string(finding->event), hash_string(finding->dso),
			      is_of_function ? finding->function : finding->variant };

	return hash_bytes(parts, sizeof(parts)) ?: 1;
}

void finding_ages_deinit(struct finding_ages *ages)
{
	vector_for_each(age, ages)
		free(age->subject);
	vector_deinit(ages);
}

static struct finding_age *find_age(const struct finding_ages *ages, const struct finding *finding)
{
	const u64 id = finding_id(finding);

	vector_for_each(age, ages) {
		if (age->id == id)
			return age;
	}
	return NULL;
}

static struct error *note_seen(struct finding_ages *ages, const struct finding *finding)
{
	struct finding_age *age = find_age(ages, finding);

	if (!age) {
		TRY(vector_append(ages, (struct finding_age){ finding_id(finding), finding->kind,
							      .first_seen = ages->now }));
		age = vector_last(ages);
	}
	age->last_seen = ages->now;
	free(age->subject);
	age->subject = strdup(finding_subject(finding));
	return age->subject ? NULL : &error_no_memory;
}

struct error *finding_ages_update(struct finding_ages *ages, const struct findings *findings,
				  u64 now)
{
	size_t kept = 0;

	/* However seldom this is called, what has gone is shown as such once. */
	vector_for_each(age, ages) {
		if (!finding_age_has_faded(ages, age) || now - age->last_seen <= TIME_TO_FADE)
			ages->items[kept++] = *age;
		else
			free(age->subject);
	}
	ages->nr = kept;
	ages->now = now;
	vector_for_each(finding, findings) {
		if (!finding->is_note)
			TRY(note_seen(ages, finding));
	}
	return NULL;
}

bool finding_is_new(const struct finding_ages *ages, const struct finding *finding)
{
	const struct finding_age *age = find_age(ages, finding);

	return age && ages->now - age->first_seen < TIME_AS_NEW;
}
