#include "lib/analysis/findings/python_shares.h"

static struct error *add_share(struct python_sites *sites, struct python_site site,
			       const struct python_share *more)
{
	struct python_share *share = python_sites_get(sites, site);

	if (!share)
		return &error_no_memory;
	python_share_add(share, more);
	return NULL;
}

struct error *python_sites_add(struct python_sites *sites, const struct session_sample *at,
			       u64 kinds)
{
	const struct python_place place = resolver_python(at->resolver, &at->sample);

	if (!place.line)
		return NULL;
	return add_share(sites,
			 (struct python_site){ at->location, place, at->event->index, kinds },
			 &(struct python_share){ place, 1, at->sample.time });
}

struct error *python_sites_merge(struct python_sites *into, const struct python_sites *from)
{
	hash_map_for_each(entry, from)
		TRY(add_share(into, entry->key, &entry->value));
	return NULL;
}

struct error *python_sites_conclude(const struct python_sites *sites, struct findings *findings)
{
	hash_map_for_each(entry, sites) {
		const struct python_site *site = &entry->key;

		vector_for_each(finding, findings) {
			if (site->event == finding->event_index &&
			    site->kinds & BIT(finding->kind) &&
			    finding_covers(finding, site->location))
				TRY(vector_append(&finding->python, entry->value));
		}
	}
	vector_for_each(finding, findings)
		finding_sum_python(finding);
	return NULL;
}
