/*
 * Model-specific event names, through libpfm4. The library starts when it is
 * first needed, for the host's CPU or for the model that pfm_imitate() named.
 */
#pragma once

#include "lib/base/error.h"

struct pfm_encoding {
	u32 type;
	u64 config;
	u64 config1;
};

/* @pfm_pmu is libpfm4's name for a PMU. */
void pfm_imitate(const char *pfm_pmu);

/* Takes EVENT:UMASK and EVENT.UMASK. An unknown EVENT is no error: *@ret_known says. */
__must_check struct error *pfm_encode(const char *name, bool *ret_known, struct pfm_encoding *ret);

typedef void pfm_event_fn(const char *name, const char *description, void *context);

/* Visits the events of the core PMUs, one for each unit mask. */
void pfm_for_each_event(pfm_event_fn *visit, void *context);
