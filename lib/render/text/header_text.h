#pragma once

#include "lib/data/recording.h"

/* Appends what --header shows, as comment lines; with the totals if the samples have been read. */
void header_print(struct buffer *out, const struct recording *recording);
