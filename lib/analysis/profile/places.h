/* How a profile names what it has counted. For profile.c. */
#pragma once

#include "lib/analysis/profile/profile.h"

/* In the places that tell a stack from others, this stands before those of its woven form. */
#define WOVEN_FOLLOWS UINT32_MAX

/* The functions at @location; with their lines only if @details needs them, as those cost more. */
static inline const struct source_frames *place_frames(unsigned int details,
						       const struct location *location)
{
	return details & DETAIL_LINE ? location_frames(location) : location_functions(location);
}

/* Adds CUT_PLACE to an empty profile. */
__must_check struct error *places_init(struct profile *profile);

/*
 * Finds the functions of the places, which so far have only a location. Then adds the stacks
 * of the tables to the profile, with the functions that are inlined in them if it wants those.
 */
__must_check struct error *places_resolve(struct profile *profile);

/* Fills in the flows, once all places are there. */
__must_check struct error *places_follow_flow(struct profile *profile, const struct arch *arch);

/* Tells each place what any input has found in its function, unless noted or ignored. */
__must_check struct error *places_mark_findings(struct profile *profile);
