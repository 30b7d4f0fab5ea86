/* Which lines of Python the samples of each finding ran under. */
#pragma once

#include "lib/analysis/findings/finding.h"
#include "lib/session/session.h"

/* Without padding, as it is hashed. */
struct python_site {
	const struct location *location;
	struct python_place place;
	u64 event;
	u64 kinds; /* that its samples count towards */
};

#define python_site_hash(site) hash_bytes(&(site), sizeof(site))
#define python_sites_equal(a, b) (!memcmp(&(a), &(b), sizeof(struct python_site)))
DEFINE_HASH_MAP(python_sites, struct python_site, struct python_share, python_site_hash,
		python_sites_equal);

__must_check struct error *python_sites_add(struct python_sites *sites,
					    const struct session_sample *at, u64 kinds);
__must_check struct error *python_sites_merge(struct python_sites *into,
					      const struct python_sites *from);

/* Gives each of @findings its shares. */
__must_check struct error *python_sites_conclude(const struct python_sites *sites,
						 struct findings *findings);
