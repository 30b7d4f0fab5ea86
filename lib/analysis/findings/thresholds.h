/* Which of the things that samples show are frequent enough to be findings. */
#pragma once

#include "lib/analysis/findings/collect.h"

/* Call once, after the last merge. *@ret needs findings_deinit() even if this fails. */
__must_check struct error *collector_conclude(struct collector *collector, struct session *session,
					      struct findings *ret);
